import json

import cv2
import numpy as np
import pytest
from recordings import write_folder
from stand_ins import Scripted, face_at

from rgbd_face_landmarks import Camera, evaluation
from rgbd_face_landmarks.base.geometry.rotations import from_angles
from rgbd_face_landmarks.cli import options
from rgbd_face_landmarks.cli.main import main
from rgbd_face_landmarks.datasets import Sample
from rgbd_face_landmarks.datasets.rooms import read_rooms
from rgbd_face_landmarks.evaluation.photographs import eye_photographs
from rgbd_face_landmarks.evaluation.rooms import matches

LEFT, MIDDLE, RIGHT = (2, 10, 12, 20), (26, 10, 36, 20), (50, 10, 60, 20)


def face_in(box, **fields):
    return face_at(landmarks=np.linspace(box[:2], box[2:], 68), **fields)


def room(folder, rows):
    lines = [",".join(map(str, (frame, *box, kind))) for frame, box, kind in rows]
    (write_folder(folder) / "faces.csv").write_text("\n".join(["frame,left,top,right,bottom,kind", *lines]))
    return folder


@pytest.mark.parametrize(
    ("box", "expected"),
    [((5.9, 0, 15.9, 8), True), ((6.1, 0, 16.1, 8), False), ((3, 3, 7.1, 5), True), ((3, 3, 6.9, 5), False)],
)
def test_boxes_match_by_centre_and_size(box, expected):
    assert matches(box, (0, 0, 10, 8)) is matches((0, 0, 10, 8), box) is expected


def test_found_and_false_faces_are_counted_and_drawn(tmp_path, monkeypatch):
    rows = [(0, LEFT, "face"), (0, MIDDLE, "ignore"), (0, RIGHT, "back"), (1, LEFT, "face")]
    room(tmp_path / "rooms/hall", rows)
    tracker = Scripted([[]] * 3 + [[*map(face_in, (LEFT, MIDDLE, RIGHT))], [], [face_in(LEFT)]])
    monkeypatch.setattr(options, "make_tracker", lambda _: tracker)
    assert main(["eval", str(tmp_path / "rooms"), "--out", str(tmp_path / "out"), "--worst"]) == 0
    scores = json.loads((tmp_path / "out/scores.json").read_text())
    score = scores["rooms_with_image"]
    assert (score["found"], score["false_faces"], score["false_on_backs"]) == (0.5, 2, 1)
    assert score["found_by_room"] == {"hall": 0.5} and scores["rooms"]["found"] == 0
    assert tracker.calls[0][0] is None and tracker.max_faces == 4
    assert cv2.imread(str(tmp_path / "out/rooms_with_image_false.jpg")).shape == (256, 512, 3)


@pytest.mark.parametrize(
    ("row", "cause"),
    [((7, LEFT, "face"), "no depth file"), ((0, LEFT, "cat"), "kind"), ((0, LEFT[::-1], "face"), "empty")],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    with pytest.raises(ValueError, match=rf"faces\.csv:2: .*{cause}"):
        read_rooms(room(tmp_path, [row]))


@pytest.mark.parametrize(
    ("last_ids", "passed", "renumbered"), [((1, 2), 0, 0), ((2, 1), 2, 2), ((1, 3), 0, 1)]
)
def test_ids_that_pass_or_change_are_counted(tmp_path, last_ids, passed, renumbered):
    frames = read_rooms(room(tmp_path, [(n, box, "face") for n in range(3) for box in (LEFT, RIGHT)]))
    tracker = Scripted([face_in(LEFT, id=a), face_in(RIGHT, id=b)] for a, b in [(1, 2), (1, 2), last_ids])
    score = evaluation.score_ids(tracker, frames)
    assert (score["found"], score["passed"], score["renumbered"]) == (1, passed, renumbered)


def test_eyes_are_judged_by_the_photographs_names(tmp_path):
    answers = {"a_normal": (1, 0.9), "a_sleepy": (0.1, 0.7), "a_wink": (0.1, 0.7), "b_wink": None}
    for name in (*answers, "notes"):
        cv2.imwrite(str(tmp_path / f"{name}.png"), np.zeros((20, 20), np.uint8))
    tracker = Scripted([face_at(eye_openness=eyes and np.array(eyes))] for eyes in answers.values())
    score = evaluation.score_eyes(tracker, eye_photographs(tmp_path))
    assert score["right"] == {"open": 1, "wink": 1, "shut": 0} and score["wrong"] == ["a_sleepy", "b_wink"]


def test_a_tracker_that_lags_at_slow_rates_is_caught():
    """The head turns 2 degrees a frame, and `track` repeats the last frame that it saw."""
    blank = np.zeros((4, 4), np.uint16)
    samples = [
        Sample(str(n), "", lambda n=n: (None, blank + n), Camera(50, 50, 2, 2), stamp=n / 30)
        for n in range(30)
    ]
    tracker, seen = Scripted([]), []
    tracker.reset = seen.clear
    tracker.detect = lambda _, depth, camera: [
        face_at(rotation=from_angles(np.radians(2.0 * depth[0, 0]), 0, 0))
    ]
    tracker.track = lambda *frame: seen.append(tracker.detect(*frame[:3])) or seen[-2:][0]
    score = evaluation.score_slow_streams(tracker, samples)
    assert list(score["over_8_deg"].values()) == [0, 24, 15, 0]
    assert score["worst_deg"]["every 15"] == pytest.approx(30)
