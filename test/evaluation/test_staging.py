"""Staged frames against plain geometry, and their scores against trackers whose faults are known."""

from itertools import repeat

import cv2
import numpy as np
import pytest
from stand_ins import Scripted, face_at

from rgbd_face_landmarks import Camera, evaluation
from rgbd_face_landmarks.base.geometry.rotations import FACING_CAMERA
from rgbd_face_landmarks.evaluation import staging
from rgbd_face_landmarks.sources.frame import Frame

CAMERA = Camera(150, 160, 83, 57, (0.1, 0, 0.02, -0.01))
SPOT = np.array([0.1, -0.05, 1.0])
FACE = face_at(SPOT)


def spot_frame():
    """A bright disc, 10 cm wide, on a wall."""
    near = np.linalg.norm(CAMERA.rays(np.indices((160, 120)).T) - SPOT, axis=2) < 0.05
    return Frame(
        0, np.repeat(255 * near[..., None], 3, 2).astype("u1"), np.full((120, 160), 1000, "u2"), CAMERA
    )


def bright_points(frame):
    rows, columns = np.nonzero(frame.image[..., 0] > 220)
    return frame.camera.rays(np.column_stack([columns, rows])) * frame.depth[rows, columns, None] / 1000


def test_a_turned_camera_sees_the_spot_where_its_pose_says():
    frame = staging.turned(spot_frame(), cv2.Rodrigues(np.array([0.1, 0.3, -0.2]))[0])
    assert frame.camera_pose[:3, :3] @ bright_points(frame).mean(0) == pytest.approx(SPOT, abs=0.003)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_rolled_camera_sees_the_same_points(quarters):
    frame, rotation = staging.rolled(spot_frame(), quarters)
    upright = bright_points(spot_frame()).mean(0)
    assert bright_points(frame).mean(0) == pytest.approx(rotation @ upright, abs=1e-5)


def test_a_receded_or_printed_face_keeps_its_true_size():
    for frame, centre in (
        (staging.receded(spot_frame(), FACE, 1.3), 1.3 * SPOT),
        (staging.printed(spot_frame(), FACE, "on a held board", 0.7, 0.35), (0, 0, 0.7)),
    ):
        points = bright_points(frame)
        assert points.mean(0) == pytest.approx(centre, abs=0.005)
        assert np.ptp(points[:, 1]) == pytest.approx(0.09, abs=0.012)


def test_a_tracker_that_never_looks_fails_each_staged_score():
    tracker, frame = Scripted(repeat([face_at(SPOT, mouth_opening=0.0)])), spot_frame()
    panning = evaluation.score_panning(tracker, frame)
    assert panning["found"] < 0.7 and panning["error_deg"]["roll 60"] == pytest.approx(12, abs=0.2)
    assert evaluation.score_rolled(tracker, frame)["found"] == {"90 deg": 0, "180 deg": 0, "270 deg": 0}
    blind = evaluation.score_without_depth(tracker, frame)
    assert blind["said_to_have_depth"] == 1 and blind["range_error_mm"] == pytest.approx(573, abs=5)
    covered = evaluation.score_covered_mouth(tracker, frame)
    assert covered["said_to_be_visible"] == covered["given_an_opening"] == 1
    assert set(evaluation.score_prints(tracker, frame, count=1)["accepted_by_track"].values()) == {8}


def test_a_tracker_that_knows_the_cameras_pose_passes_in_a_fixed_frame():
    def answer(image, depth, camera, stamp=None, pose=None):
        back = np.eye(3) if pose is None else pose[:3, :3].T
        return [face_at(back @ SPOT, back @ FACING_CAMERA)]

    score = evaluation.score_fixed_frame(Scripted(repeat(answer)), spot_frame())
    assert score["found"] == score["ids"] == 1 and score["error_deg"] < 1e-3
    assert score["same_id_after_looking_away"]
