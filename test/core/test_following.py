"""Tracks through what happens in front of a robot, staged with a real person's frames."""

import cv2
import numpy as np
import pytest
from scenes import arrays, before_a_wall, moved

from rgbd_face_landmarks.sources.folders.plain import read_folder


@pytest.fixture(scope="module")
def frames(eval_data):
    return list(read_folder(eval_data / "standing"))


def play(tracker, camera, shots, rate=30):
    return [tracker.track(image, depth, camera, index / rate) for index, (image, depth) in enumerate(shots)]


def ids(results):
    return [[face.id for face in faces] for faces in results]


def test_the_lights_going_out_does_not_end_a_track(tracker, frames):
    noise = np.random.default_rng(0).poisson(4, frames[0].image.shape).astype(np.uint8)
    shots = [(noise if 5 <= i < 15 else frame.image, frame.depth) for i, frame in enumerate(frames)]
    results = play(tracker, frames[0].camera, shots)
    assert ids(results) == [[1]] * len(frames)
    assert np.abs(results[14][0].landmarks - results[15][0].landmarks).mean() < 2.5
    assert results[10][0].eye_openness is None and results[3][0].eye_openness is not None


@pytest.mark.parametrize("lost_share", [0.5, 1.0])
def test_depth_dropping_out_does_not_end_a_track(tracker, frames, lost_share):
    truth = tracker.detect(*arrays(frames[0]))[0]
    left, _, right, _ = truth.box
    shots = []
    for index in range(60):
        image, depth = moved(frames[0], across=index)
        if index >= 5:
            depth[:, : round(index + left - 8 + lost_share * (right - left + 16))] = 0
        shots.append((image, depth))
    results = play(tracker, frames[0].camera, shots)
    assert ids(results) == [[1]] * 60
    assert np.abs(results[-1][0].landmarks - (59, 0) - truth.landmarks)[17:].mean() < 2
    assert results[-1][0].position[2] == pytest.approx(truth.position[2], abs=0.08)
    assert results[-1][0].covariance[2, 2] > results[3][0].covariance[2, 2]


def test_two_people_crossing_keep_their_ids(tracker, frames):
    steps = np.linspace(-150, 150, 60)
    shots = [
        before_a_wall(moved(frames[0], across=x), moved(frames[9], across=-x, down=-15, factor=1.35))
        for x in steps
    ]
    results = ids(play(tracker, frames[0].camera, shots))
    assert results[0] == results[-1] == [1, 2]
    assert [1] in results  # the farther one was hidden
    assert all(seen in ([1], [1, 2]) for seen in results)


def test_a_hidden_face_gets_its_id_back_and_one_who_leaves_is_dropped(tracker, frames):
    there, gone = before_a_wall(moved(frames[0])), before_a_wall()
    board = (np.full_like(there[0], 90), np.full_like(there[1], 900))
    shots = [there] * 3 + [board] * 15 + [there] * 3 + [gone] * 60 + [there]
    assert ids(play(tracker, frames[0].camera, shots)) == [[1]] * 3 + [[]] * 15 + [[1]] * 3 + [[]] * 60 + [
        [2]
    ]


def test_a_face_that_enters_is_reported_within_six_frames(tracker, frames):
    one = before_a_wall(moved(frames[0], across=-170))
    two = before_a_wall(moved(frames[0], across=-170), moved(frames[0], across=120))
    for wait in range(1, 7):
        tracker.reset()
        assert len(play(tracker, frames[0].camera, [one] * wait + [two] * 6)[-1]) == 2


@pytest.mark.parametrize(("rate", "pixels"), [(30, 25), (5, 25), (1, 40)])
def test_quick_motion_and_slow_streams_keep_the_id(tracker, frames, rate, pixels):
    shots = [before_a_wall(moved(frames[0], across=pixels * step)) for step in (0, 0, 1, 2, 3, 2, 1, 0)]
    assert ids(play(tracker, frames[0].camera, shots, rate)) == [[1]] * len(shots)


def test_stamps_that_repeat_keep_tracks_and_stamps_that_go_back_restart_them(tracker, frames):
    results = [tracker.track(*arrays(frames[0]), stamp) for stamp in (5.0, 5.0, 5.0, 5.03, 1.0)]
    assert ids(results) == [[1], [1], [1], [1], [2]]


def test_a_hand_hides_the_points_behind_it(tracker, frames):
    image, depth = before_a_wall(moved(frames[0]))
    before = play(tracker, frames[0].camera, [(image, depth)] * 3)[-1][0]
    (left, top), (right, bottom) = (
        (before.landmarks[48:].min(0) - 3).astype(int),
        (before.landmarks[48:].max(0) + 4).astype(int),
    )
    image[top:bottom, left:right], depth[top:bottom, left:right] = 120, 1000 * before.position[2] - 100
    (face,) = tracker.track(image, depth, frames[0].camera, 0.1)
    assert before.visible[36:].all()
    assert face.visible[36:48].all()
    assert not face.visible[48:].any()


def test_a_printed_photograph_is_no_face_even_in_a_tracked_faces_place(tracker, frames):
    image, depth, camera = arrays(frames[0])
    real = tracker.track(image, depth, camera, 0.0)[0]
    left, top, right, bottom = np.add(real.box, (-15, -35, 15, 15)).astype(int)
    sheet = np.full_like(depth, 3000)
    sheet[top:bottom, left:right] = 1000 * real.position[2] + 15
    assert tracker.detect(image, sheet, camera) == []
    assert tracker.track(image, sheet, camera, 0.03) == []


@pytest.mark.parametrize("degrees", [-50, 50])
def test_a_rolled_head_is_found_with_its_roll(tracker, frames, degrees):
    image, depth, camera = arrays(frames[0])
    upright = tracker.detect(image, depth, camera)[0]
    warp = cv2.getRotationMatrix2D((camera.cx, camera.cy), degrees - np.degrees(upright.roll), 1)
    turned = (
        cv2.warpAffine(image, warp, (640, 480)),
        cv2.warpAffine(depth, warp, (640, 480), flags=cv2.INTER_NEAREST),
    )
    (face,) = tracker.detect(*turned, camera)
    assert np.degrees(face.roll) == pytest.approx(degrees, abs=4)
    assert np.abs(face.landmarks - upright.landmarks @ warp[:, :2].T - warp[:, 2])[17:].mean() < 1.2


def test_a_head_cut_by_the_frames_edge_is_found_and_its_cut_points_are_not_visible(tracker, frames):
    whole = tracker.detect(*arrays(frames[0]))[0]
    shift = -round(whole.landmarks[36, 0])
    (face,) = tracker.detect(*before_a_wall(moved(frames[0], across=shift)), frames[0].camera)
    assert np.abs(face.landmarks - (shift, 0) - whole.landmarks)[27:].mean() < 2
    assert face.visible[[30, 45]].all()
    assert not face.visible[:3].any()
