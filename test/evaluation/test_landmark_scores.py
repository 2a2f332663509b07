import json

import numpy as np
import pytest
from recordings import color, depth
from stand_ins import Scripted, face_at

from rgbd_face_landmarks import Camera
from rgbd_face_landmarks import evaluation as scores
from rgbd_face_landmarks.base.geometry.rotations import from_angles
from rgbd_face_landmarks.datasets import Sample
from rgbd_face_landmarks.evaluation.pictures import worst_sheet

CAMERA = Camera(50, 50, 32, 24)
SHAPE = np.random.default_rng(0).uniform(10, 90, (68, 2))
SHAPE[[0, 16, 36, 45]] = (0, 0), (100, 100), (25, 40), (75, 40)  # 100 wide and high, eyes 50 apart
QUARTER_TURN = np.array([[0, -1], [1, 0]])


def sample(landmarks, name="a", **labels):
    box = (*landmarks.min(0), *landmarks.max(0))
    return Sample(name, name, lambda: (color(0), depth(0)), CAMERA, landmarks, box, **labels)


def as_lidf(points):
    eyes = [points[list(pair)].mean(0) for pair in ((37, 38), (40, 41), (43, 44), (46, 47))]
    first = [points[36], eyes[0], points[39], eyes[1], points[42], eyes[2], points[45], eyes[3]]
    return np.array([*first, *points[[30, 31, 35, 48, 51, 54, 57]]])


def test_alignment_is_the_mean_distance_over_that_of_points_1_and_5():
    truth = SHAPE[:15].copy()
    truth[[1, 5]] = (10, 10), (40, 50)
    one_point_off = truth + np.outer(np.arange(15) == 8, (9, 12))
    tracker = Scripted([truth + np.array([3, 4]), one_point_off])
    score = scores.score_alignment(tracker, [sample(truth), sample(truth)])
    assert [row["error"] for row in score["samples"]] == pytest.approx([5 / 50, 15 / 50 / 15])
    assert score["error"] == pytest.approx(0.06) and score["success"]["0.05"] == 0.5
    assert score["per_landmark"]["8"] == pytest.approx(0.2)
    assert tracker.calls[0][1] == sample(truth).box and tracker.calls[0][2] is not None


def test_an_unknown_scheme_is_measured_by_the_face_size_or_the_given_eyes():
    truth = np.array([[0.0, 0], [40, 0], [0, 10]])
    for eyes, unit in ((None, 20), ((0, 1), 40)):
        score = scores.score_alignment(Scripted([truth + np.array([0, 2])]), [sample(truth)], eyes=eyes)
        assert score["error"] == pytest.approx(2 / unit)
    with pytest.raises(ValueError, match="gives 68 landmarks, but the labels have 3"):
        scores.score_alignment(Scripted([SHAPE]), [sample(truth)])


def test_lidf_offsets_come_from_training_and_turn_with_the_face():
    truth = as_lidf(SHAPE)
    shifted = SHAPE + np.array([2, 1])
    train = [[face_at(landmarks=points)] for points in (shifted, shifted, SHAPE + 9)]
    elsewhere = face_at(landmarks=SHAPE + 500)
    turned = face_at(landmarks=2 * shifted @ QUARTER_TURN.T)
    test = [[elsewhere, turned], [face_at(landmarks=shifted + np.array([0, 3]))], [elsewhere]]
    labels = [sample(2 * truth @ QUARTER_TURN.T), sample(truth), sample(truth)]
    score = scores.score_lidf_unseen(Scripted(train + test), [sample(truth)] * 3, labels)
    exact, off, missed = (row["error"] for row in score["samples"])
    assert exact == pytest.approx(0) and off == pytest.approx(3 / np.linalg.norm(truth[1] - truth[5]))
    assert missed is None and score["found"] == 2 / 3 and score["success"]["0.02"] == 1 / 3
    json.dumps(score, allow_nan=False)


def test_300w_leaves_out_the_jaw_the_depth_and_a_constant_offset():
    biased = SHAPE + np.where(np.arange(68)[:, None] < 17, 30, 1)
    tracker = Scripted([biased] * 99 + [biased + np.array([6, 8])])
    score = scores.score_300w(tracker, [sample(SHAPE)] * 100)
    assert score["error"] == pytest.approx(10 / 50 / 100) and list(score["per_landmark"])[::50] == [
        "17",
        "67",
    ]
    moves = np.array([call[1] for call in tracker.calls]) - (0, 0, 100, 100)
    assert 4.5 < abs(moves).max() <= 5 and abs(np.corrcoef(moves.T)[0, 2]) < 0.3
    assert all(call[2] is None for call in tracker.calls)


def test_wide_angles_count_good_fits_by_yaw_with_no_offset_removed():
    cases = [(10, 4.9), (-20, 5.1), (-45, 4.9), (70, 5.1), (80, 0)]
    samples = [sample(SHAPE, rotation=from_angles(np.radians(yaw), 0.2, 0)) for yaw, _ in cases]
    score = scores.score_wide_angles(Scripted(SHAPE + np.array([0, miss]) for _, miss in cases), samples)
    assert score["good"] == {"0-30": 0.5, "30-60": 1.0, "60-75": 0.0}


def test_points_are_in_millimetres():
    truth = face_at().points
    found = truth + np.outer(np.arange(68) == 36, (0, 0.03, 0.04))
    score = scores.score_points(Scripted([[face_at(points=found)]]), [sample(SHAPE, points=truth)])
    assert (score["error"], score["ten_points_mm"]) == pytest.approx((50 / 68, 5))


def test_the_sheet_starts_with_the_worst_case():
    small = SHAPE * 0.3 + 10
    samples = [
        Sample("same name", "a", lambda grey=grey: (np.full((48, 64), grey, np.uint8), None), None, small)
        for grey in (50, 100, 150)
    ]
    score = scores.score_alignment(Scripted([small + 1, small + 3, small + 2]), samples)
    sheet = worst_sheet(score, samples, count=2)
    assert [np.median(tile) for tile in np.hsplit(sheet, 2)] == [100, 150]
