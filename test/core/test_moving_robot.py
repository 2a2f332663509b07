"""Each mechanism of `track`, staged on the bundled clip so that it runs in any clone."""

import cv2
import numpy as np
import pytest
from scenes import alone, arrays, before_a_wall, clip, moved, seen_turned

from rgbd_face_landmarks import Camera, FaceTracker, Rig
from rgbd_face_landmarks.base.geometry.rotations import from_vector, to_vector
from rgbd_face_landmarks.engine import starts
from rgbd_face_landmarks.engine.landmarks import locating
from rgbd_face_landmarks.engine.looking import centred_reading
from rgbd_face_landmarks.sources.folders.plain import read_folder

CAMERA = clip()[0].camera
EMPTY = before_a_wall()


def person(across=115.0, down=0.0, factor=1.5, index=0):
    return moved(alone(index), across / factor, down, factor)


def play(tracker, shots, rate=30, camera=CAMERA, poses=None):
    return [
        tracker.track(*shot, camera, n / rate, camera_pose=None if poses is None else poses[n])
        for n, shot in enumerate(shots)
    ]


def ids(results):
    return [[face.id for face in faces] for faces in results]


def degrees_between(first, second):
    return np.degrees(np.linalg.norm(to_vector(first.T @ second)))


def about(axis, degrees):
    return from_vector(np.radians(degrees) * np.eye(3)[axis])


def as_pose(turn):
    return np.block([[turn, np.zeros((3, 1))], [np.zeros(3), 1]])


@pytest.mark.parametrize("lit", [True, False])
@pytest.mark.parametrize("axis", [0, 1])
def test_the_pose_holds_while_the_camera_swings(tracker, axis, lit):
    image, depth = before_a_wall(person())
    turns = [about(axis, 12 * np.cos(n / 4)) for n in range(20)]  # up to 90 degrees a second
    shots = [seen_turned(image, depth, CAMERA, turn) for turn in turns]
    results = play(tracker, [(shot[0] if lit else None, shot[1]) for shot in shots])
    still = tracker.detect(image if lit else None, depth, CAMERA)[0]
    assert ids(results) == [[1]] * 20
    for turn, (face,) in zip(turns, results, strict=True):
        assert degrees_between(turn @ face.rotation, still.rotation) < 4
        assert turn @ face.position == pytest.approx(still.position, abs=0.012)


@pytest.mark.parametrize("lit", [True, False])
def test_a_slow_stream_agrees_with_detect(tracker, lit):
    for n, frame in enumerate(clip()[i] for i in (0, 11, 34, 11, 22)):
        shot = frame.image if lit else None, frame.depth, frame.camera
        pairs = list(zip(tracker.track(*shot, n), tracker.detect(*shot), strict=True))
        assert [ours.id for ours, _ in pairs] == [1, 2]
        assert max(degrees_between(ours.rotation, theirs.rotation) for ours, theirs in pairs) < 3


def test_smoothing_steadies_a_still_head(model):
    image, depth = before_a_wall(person())
    rng = np.random.default_rng(0)
    shots = [
        (
            cv2.add(image, rng.integers(12, size=image.shape, dtype="u1")),
            depth + rng.integers(9, size=depth.shape, dtype="u2"),
        )
        for _ in range(20)
    ]
    raw, smooth = (
        np.diff(
            [faces[0].points for faces in play(FaceTracker(model, smoothing=on), shots)[5:]], axis=0
        ).std()
        for on in (False, True)
    )
    assert smooth < 0.5 * raw


def test_in_a_fixed_frame_still_people_stand_still_and_a_walker_has_their_speed(tracker):
    both = before_a_wall(person(-50, factor=2), person(300, factor=2))
    turns = [about(1, degrees) for degrees in (0, 8, -4, 9, -8, 3)]
    results = play(
        tracker, [seen_turned(*both, CAMERA, turn) for turn in turns], 15, poses=list(map(as_pose, turns))
    )
    assert (
        len({tuple(face.id for face in sorted(faces, key=lambda f: f.position[0])) for faces in results}) == 1
    )
    assert max(np.linalg.norm(face.velocity) for face in results[-1]) < 0.1

    tracker.reset()
    world = as_pose(about(1, 90))  # the camera's x is the world's -z
    walk = play(tracker, [before_a_wall(person(60 + 9 * n)) for n in range(12)], poses=[world] * 12)
    speed = (walk[-1][0].position[0] - walk[-6][0].position[0]) * 30 / 5
    assert speed > 0.3
    assert walk[-1][0].velocity == pytest.approx((0, 0, -speed), abs=0.06)


def test_someone_keeps_their_id_while_the_camera_looks_away(tracker):
    there, away = before_a_wall(person()), as_pose(about(1, 80))
    results = play(
        tracker, [there] * 2 + [EMPTY] * 20 + [there], 5, poses=[np.eye(4)] * 2 + [away] * 20 + [np.eye(4)]
    )
    assert ids(results)[-1] == [1]


@pytest.mark.parametrize(("seconds", "expected"), [(0.5, 2), (3.0, 1)])
def test_how_long_a_lost_face_is_remembered_is_a_setting(model, seconds, expected):
    there = before_a_wall(person())
    assert ids(play(FaceTracker(model, remember_for=seconds), [there] + [EMPTY] * 15 + [there], 10))[-1] == [
        expected
    ]


def test_a_head_that_shows_no_face_keeps_its_id(tracker):
    image, depth = there = before_a_wall(person())
    (x, y), hooded = tracker.detect(*there, CAMERA)[0].landmarks[28].astype(int).tolist(), image.copy()
    cv2.circle(hooded, (x, y), 48, (30, 35, 45), -1)
    assert ids(play(tracker, [there] * 2 + [(hooded, depth)] * 30 + [there], 10)) == [[1]] * 2 + [[]] * 30 + [
        [1]
    ]


def test_someone_who_looks_different_does_not_inherit_an_id(tracker):
    image, depth = there = before_a_wall(person())
    chin = int(tracker.detect(*there, CAMERA)[0].landmarks[8, 1])
    dark, light = image.copy(), image.copy()
    dark[chin + 10 :], light[chin + 10 :] = 10, (40, 60, 250)
    assert ids(play(tracker, [(dark, depth)] * 3 + [EMPTY] * 3 + [(light, depth)]))[-1] == [2]


def test_the_nearest_face_takes_a_place_and_keeps_it(tracker):
    far, near = [person(x, -60, 2.6) for x in (-400, 640)], person(factor=1.3, down=60)
    tracker.max_faces = 2
    results = play(tracker, [before_a_wall(*far)] * 2 + [before_a_wall(*far, near)] * 9)
    assert [face.position[2] < 1.3 for face in results[1]] == [False, False]
    assert [face.position[2] < 1.3 for face in results[-1]] == [True, False]
    tracker.max_faces = 1
    assert ids([tracker.track(*before_a_wall(*far, near), CAMERA, 0.37)]) == [[3]]


def rolled(quarters):
    """The shot, camera and axes of a camera that is rolled clockwise."""
    (image, depth), (cx, cy), width = before_a_wall(person()), (CAMERA.cx, CAMERA.cy), 640
    for _ in range(quarters):
        cx, cy, width = cy, width - 1 - cx, 1120 - width
    return (
        (np.rot90(image, quarters), np.rot90(depth, quarters)),
        Camera(525, 525, cx, cy),
        about(2, 90 * quarters),
    )


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_any_mounting_is_found_or_can_be_told(model, tracker, quarters):
    expected, (shot, camera, axes) = tracker.detect(*rolled(0)[0], CAMERA)[0], rolled(quarters)
    (found,) = play(tracker, [shot] * 25, camera=camera)[-1]
    assert f"rolled {90 * quarters} degrees" in tracker.notes["roll"]
    (told,) = FaceTracker(model, camera_roll=quarters * np.pi / 2).detect(*shot, camera)
    level = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
    (from_tf,) = FaceTracker(model).track(*shot, camera, 0.0, camera_pose=as_pose(level @ axes))
    for face in (found, told, from_tf):
        assert np.linalg.norm(face.points @ axes.T - expected.points, axis=1).mean() < 0.003


def test_someone_lying_beside_someone_upright_is_found(tracker):
    lying = [np.roll(np.rot90(layer[:, 80:560]), 0) for layer in person(factor=2)]
    lying = [np.pad(layer, [(0, 0), (160, 0)] + [(0, 0)] * (layer.ndim - 2)) for layer in lying]
    faces = play(tracker, [before_a_wall(person(-300, factor=2), lying)] * 35)[-1]
    assert sorted(round(abs(np.degrees(face.roll)) / 90) for face in faces) == [0, 1]


@pytest.mark.parametrize("depth_stream", [True, False])
def test_where_the_image_alone_carries_a_face_the_covariance_covers_its_range(tracker, depth_stream):
    shots = [before_a_wall(person(factor=factor)) for factor in np.linspace(1.2, 2, 30)]
    blind = [(image, depth * (n < 3) if depth_stream else None) for n, (image, depth) in enumerate(shots)]
    (face,), (truth,) = play(tracker, blind)[-1], tracker.detect(*shots[-1], CAMERA)
    assert truth.has_depth and not face.has_depth
    assert abs(face.position[2] - truth.position[2]) < 2.5 * face.covariance[2, 2] ** 0.5 < 0.4
    assert np.abs(face.landmarks - truth.landmarks)[17:].mean() < 1.5


def test_a_face_too_near_for_the_sensor_is_found_but_a_print_without_depth_is_not(tracker):
    for factor, count in ((0.4, 1), (1.3, 0)):
        image, depth = person(factor=factor, down=34 / factor)
        faces = tracker.detect(image, 0 * depth, CAMERA)
        assert [face.has_depth for face in faces] == [False] * count


@pytest.mark.parametrize("millimetres", [330, 0])
def test_a_covered_mouth_is_not_visible_and_comes_from_the_model(tracker, millimetres):
    image, depth = bare = before_a_wall(person(factor=1.0))
    before, covered = tracker.detect(*bare, CAMERA)[0], (image.copy(), depth.copy())
    for layer, value in zip(covered, ((60, 140, 220), millimetres), strict=True):
        cv2.circle(layer, before.landmarks[66].astype(int).tolist(), 18, value, -1)
    (face,) = play(tracker, [bare] * 3 + [covered] * 8)[-1]
    assert before.visible[66] and not face.visible[66] and face.visible[[30, 39, 42]].all()
    assert before.mouth_opening is not None and face.mouth_opening is None
    assert np.linalg.norm(face.points[66] - before.points[66]) < 0.01


def test_a_transform_that_is_a_little_wrong_is_corrected_and_reported(tracker):
    shot = before_a_wall(person())
    expected = tracker.detect(*shot, CAMERA)[0]
    play(tracker, [shot] * 12)
    assert tracker.notes == {}
    tracker.reset()
    for (face,) in play(tracker, [shot] * 12, camera=Rig(CAMERA, CAMERA, about(0, 2.5))):
        assert face.position == pytest.approx(expected.position, abs=0.008)
    assert degrees_between(face.rotation, expected.rotation) < 2
    assert "corrected by" in tracker.notes["registration"]


@pytest.mark.parametrize(
    ("camera", "unit", "kind", "cause"),
    [
        (Rig(CAMERA, CAMERA, about(0, -12)), 1, "disagreement", "transform"),
        (Rig(CAMERA, CAMERA, np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]])), 1, "disagreement", "transform"),
        (CAMERA, 4, "scale", "unit seems to be 0.25"),
        (Camera(262, 262, 160, 120), 1, "scale", "camera matrix"),
    ],
)
def test_input_that_is_wrong_at_its_source_gives_no_face_and_its_cause(tracker, camera, unit, kind, cause):
    image, depth = before_a_wall(person())
    assert ids(play(tracker, [(image, depth * np.uint16(unit))] * 3, camera=camera)) == [[]] * 3
    assert cause in tracker.notes[kind]


def test_a_print_on_a_held_board_is_no_face_and_no_fault(tracker):
    image, depth = before_a_wall(person())
    (real,), board = play(tracker, [(image, depth)])[0], np.full_like(depth, 3000)
    left, top, right, bottom = np.add(real.box, (-15, -35, 15, 15)).astype(int)
    board[top:bottom, left:right] = 1000 * real.position[2] + 15
    assert tracker.track(image, board, CAMERA, 0.03) == []
    tracker.reset()
    assert ids(play(tracker, [(image, board)] * 3)) == [[]] * 3 and tracker.notes == {}


def test_a_bad_camera_pose_is_refused(tracker):
    for pose in (np.eye(3), np.diag([2, 1, 1, 1]), np.diag([1, 1, -1, 1]), np.full((4, 4), np.nan)):
        with pytest.raises(ValueError, match="camera_pose"):
            tracker.track(*arrays(clip()[0]), 0.0, camera_pose=pose)


def test_a_long_swing_does_not_drift(tracker, eval_data):
    """A fit that restarts from the image's own pose in every frame slides 10 degrees off this man's face."""
    frame = next(iter(read_folder(eval_data / "rooms/turning")))
    still, turns = tracker.detect(*arrays(frame))[0], [about(0, 12 * np.cos(n / 3)) for n in range(45)]
    results = play(tracker, (seen_turned(*arrays(frame), turn) for turn in turns), camera=frame.camera)
    pairs = zip(turns, results, strict=True)
    assert max(degrees_between(turn @ face.rotation, still.rotation) for turn, (face,) in pairs) < 3


def test_a_calm_face_is_read_less_often_but_never_misses_a_change(tracker, monkeypatch):
    image, depth = shot = before_a_wall(person(factor=1.0))
    expected, readings = tracker.detect(*shot, CAMERA)[0], []
    monkeypatch.setattr(
        starts, "centred_reading", lambda *given: readings.append(1) or centred_reading(*given)
    )
    results = play(tracker, [shot] * 20)
    assert 4 < len(readings) < 12
    assert max(np.abs(face.landmarks - expected.landmarks)[17:].mean() for (face,) in results) < 0.7
    for wait in range(4):
        tracker.reset()
        dark = play(tracker, [shot] * (6 + wait) + [(image // 100, depth)])[-1]
        assert [(face.id, face.eye_openness) for face in dark] == [(wait + 2, None)]


def test_a_hurried_search_is_spread_over_frames_and_misses_nobody(tracker):
    places = [(across, down) for across in (-90, 110, 310) for down in (-90, 130)]
    people = [person(across, down, 2.2) for across, down in places]
    crowd, tracker.max_faces = before_a_wall(*people), 8
    assert len(tracker.detect(*crowd, CAMERA)) == 6
    play(tracker, [before_a_wall(people[0])] * 3)
    counts = [len(tracker.track(*crowd, CAMERA, n / 30)) for n in range(3, 13)]
    assert counts[-1] == 6 and max(np.diff([1, *counts])) <= 3
    tracker.reset()
    assert [len(faces) for faces in play(tracker, [before_a_wall(people[0]), crowd], rate=5)] == [1, 6]


def test_faces_take_turns_at_the_costly_steps(tracker, monkeypatch):
    shot, calls = before_a_wall(*(person(across, 0, 1.6) for across in (-130, 110, 350))), []
    locate = locating.locate
    monkeypatch.setattr(locating, "locate", lambda *arguments: calls.append(frame) or locate(*arguments))
    for frame in range(60):
        assert len(tracker.track(*shot, CAMERA, frame / 30)) == 3
    later = [frame for frame in calls if frame > 0]
    assert len(later) >= 6 and max(map(later.count, later)) == 1


def test_rotations_stay_rotations_over_a_long_run_with_rounded_calibrations(tracker):
    rounded = about(2, 0.3).round(3)
    results = play(
        tracker,
        [before_a_wall(person())] * 200,
        camera=Rig(CAMERA, CAMERA, rounded),
        poses=[as_pose(rounded)] * 200,
    )
    assert ids(results) == [[1]] * 200
    assert results[-1][0].rotation.T @ results[-1][0].rotation == pytest.approx(np.eye(3), abs=1e-3)
    assert np.abs(results[-1][0].landmarks - results[0][0].landmarks).max() < 1.5
