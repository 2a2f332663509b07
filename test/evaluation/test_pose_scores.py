from dataclasses import replace
from itertools import repeat

import cv2
import numpy as np
import pytest
from recordings import color, depth
from stand_ins import Scripted, face_at

from rgbd_face_landmarks import Camera, Rig
from rgbd_face_landmarks import evaluation as scores
from rgbd_face_landmarks.base.geometry.rotations import FACING_CAMERA
from rgbd_face_landmarks.datasets import Sample, read_dataset
from rgbd_face_landmarks.evaluation.scenes import distant_heads, kinect_steps, still_frames
from rgbd_face_landmarks.sources.frame import Frame

CAMERA = Camera(575, 575, 319.5, 239.5)
AHEAD = np.array([0.0, 0, 1])


def turn(vector):
    return cv2.Rodrigues(np.array(vector, float))[0]


def biwi_rotation(yaw, pitch, roll):
    """Intrinsic Y, X, Z in the camera's axes."""
    y, x, z = np.radians([yaw, pitch, roll])
    return turn([0, y, 0]) @ turn([x, 0, 0]) @ turn([0, 0, z]) @ FACING_CAMERA


def sample(rotation=FACING_CAMERA, number=0, camera=CAMERA):
    pictures = color(0), depth(0)
    return Sample("a", "a", lambda: pictures, camera, position=AHEAD, rotation=rotation, stamp=number / 30)


def ball(centre, radius=0.09):
    """The exact depth of a sphere, in millimetres."""
    rays = CAMERA.rays(np.indices((640, 480)).T)
    along, length = rays @ centre, np.square(rays).sum(axis=2)
    inside = along**2 - length * (centre @ centre - radius**2)
    return np.where(inside > 0, 1000 * (along - np.sqrt(abs(inside))) / length, 0)


def ball_sample(centre):
    pictures = None, ball(np.array(centre)).round().astype(np.uint16)
    return Sample("ball", "ball", lambda: pictures, CAMERA, position=np.array(centre))


def test_angle_errors_keep_their_offset_and_missed_frames_count():
    found = face_at((0.003, 0, 1.004), biwi_rotation(52, -31, 23))
    tracker = Scripted([[face_at((1, 0, 0.8)), found], [found], [], [face_at((0, 0, 1.2))]])
    score = scores.score_pose(tracker, [sample(biwi_rotation(50, -30, 20))] * 4)
    assert [score[key] for key in ("yaw_deg", "pitch_deg", "roll_deg", "error")] == pytest.approx(
        [2, 1, 3, 2]
    )
    assert (score["found"], score["success"]["5"], score["other_faces"]) == (0.5, 0.5, 2)
    assert score["position_mm"] == pytest.approx(5) and tracker.calls[0][0] is None


def test_nothing_found_is_not_a_perfect_score():
    score = scores.score_pose(Scripted([[]]), [sample()])
    assert score["error"] is None and score["found"] == 0 and score["covariance"]["rotation_ratio"] is None


def test_results_in_the_image_camera_are_compared_in_the_depth_camera():
    rig = Rig(CAMERA, CAMERA, turn([0, 0.1, 0]), np.array([0.03, 0, 0]))
    seen = face_at(rig.rotation @ AHEAD + rig.translation, rig.rotation @ FACING_CAMERA)
    score = scores.score_pose(Scripted([[seen]]), [sample(camera=rig)], use_image=True)
    assert (score["error"], score["position_mm"]) == pytest.approx((0, 0), abs=1e-6)


def test_tracking_restarts_with_each_sequence():
    samples = [replace(sample(number=number), sequence=name) for name in "ab" for number in (3, 4)]
    tracker = Scripted(repeat([face_at()]))
    assert scores.score_pose(tracker, samples, tracked=True)["ids"] == 2
    assert tracker.resets == 2 and [call[3] for call in tracker.calls] == [3 / 30, 4 / 30] * 2


def test_the_covariance_ratio_shows_overconfidence():
    rng = np.random.default_rng(0)
    covariance = np.diag([0.001**2] * 3 + [0.01**2] * 3)
    faces = [
        [
            face_at(
                AHEAD + rng.normal(0.004, 0.001, 3),
                turn(rng.normal(0, 0.03, 3)) @ FACING_CAMERA,
                covariance=covariance,
            )
        ]
        for _ in range(400)
    ]
    ratios = scores.score_pose(Scripted(faces), [sample()] * 400)["covariance"]
    assert list(ratios.values()) == pytest.approx([3, 17**0.5, 1], rel=0.06)


@pytest.mark.parametrize("lag", [0, 0.5, 2])
def test_lag_is_recovered_whatever_the_constant_offset(lag):
    def at(number):
        return biwi_rotation(50 * np.sin(number / 40), 0, 0)

    faces = [[face_at(rotation=at(number - 3 * lag) @ turn([0, 0, 0.03]))] for number in range(0, 690, 3)]
    score = scores.score_lag(Scripted(faces), [sample(at(number), number) for number in range(690)])
    assert score["lag_frames"] == pytest.approx(lag, abs=0.1) and score["turn_deg_per_s"] > 60


def test_jitter_is_the_spread_after_settling():
    settling = [[face_at((0.05, 0, 1))]] * 15
    shaking = [[face_at((side * 0.0004, 0, 1), biwi_rotation(20 + side * 0.3, 0, 0))] for side in (1, -1)]
    frame = Frame(0, color(0), depth(0), CAMERA)
    score = scores.score_jitter(Scripted(settling + shaking * 5), frame, count=10)
    assert (score["rotation_deg"], score["position_mm"], score["found"]) == pytest.approx((0.3, 0.4, 1))


def test_still_frames_have_fresh_noise_of_a_kinect_s_size():
    first, second = still_frames(Frame(0, color(0), np.full((48, 64), 1000, np.uint16), CAMERA), 2)
    assert 1.2 < first.depth.std() < 2.2 and (first.depth != second.depth).mean() > 0.3
    assert 2 < (first.image.astype(int) - color(0)).std() < 4


def test_depth_steps_grow_with_the_square_of_the_distance():
    for distance in (1000, 2500):
        levels = np.unique(kinect_steps(np.arange(distance - 100, distance + 100.0)))
        assert np.diff(levels).mean() == pytest.approx(distance**2 / 348_000, rel=0.03)


@pytest.mark.parametrize("distance", [0.9, 1.2, 2.5])
def test_a_moved_ball_is_where_an_exact_one_would_be(distance):
    balls = [ball_sample(centre) for centre in ((0.1, 0.05, 0.9), (-0.2, 0, 1.0), (0, -0.1, 0.8))]
    scene, _, centres = distant_heads(balls, distance)
    exact = sum(ball(centre) for centre in centres)
    painted = scene < 1000 * distance + 300
    assert [centre[2] for centre in centres] == pytest.approx([distance] * 3)
    assert (painted != (exact > 0)).sum() < 0.04 * painted.sum()
    assert np.median(abs(scene - exact)[painted]) < 1 + 0.35 * distance**2 / 0.348
    assert np.median(scene[~painted]) == pytest.approx(1000 * distance + 500, abs=15)


def test_range_counts_heads_within_five_centimetres():
    balls = [ball_sample((0, 0, 0.9))] * 3
    centres = distant_heads(balls, 2.0)[2]
    faces = [face_at(centres[0] + 0.04 * AHEAD), face_at(centres[1] + 0.06 * AHEAD), face_at(3 * AHEAD)]
    score = scores.score_range(Scripted([faces]), balls, [2.0])["2"]
    assert score == pytest.approx({"count": 3, "found": 1 / 3, "position_mm": 40, "false_faces": 1})


def test_real_heads_keep_their_sellion_on_the_surface(eval_data):
    scene, camera, sellions = distant_heads(read_dataset(eval_data / "biwi/01"), 1.8)
    for column, row in camera.project(sellions).round().astype(int):
        assert abs(int(scene[row, column]) - 1800) < 20


def test_face_counts():
    frames = [Frame(0, color(0), depth(0), CAMERA)] * 4
    tracker = Scripted([[face_at()] * count for count in (1, 0, 3, 1)])
    score = scores.score_face_counts(tracker, frames, people=1, use_image=False)
    assert score.pop("frames_with_a_face") == 3
    assert score == {"count": 4, "right": 0.5, "false_faces": 2, "missed_faces": 1, "wrong_frames": [1, 2]}
    assert tracker.calls[0][0] is None
