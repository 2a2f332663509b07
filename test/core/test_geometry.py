import cv2
import numpy as np
import pytest

from rgbd_face_landmarks import Camera, Rig
from rgbd_face_landmarks.base.geometry import linear, rotations
from rgbd_face_landmarks.base.geometry.depth import millimetres

MATRIX = np.array([[500.0, 0, 320], [0, 510, 240], [0, 0, 1]])
POINTS = np.random.default_rng(0).uniform((-0.6, -0.45, 1), (0.6, 0.45, 2), (50, 3))
TURNS = np.random.default_rng(1).normal(0, 0.9, (30, 3))


@pytest.mark.parametrize(
    "distortion", [(), (0.103, -0.186, 0.001, -0.002, 0.01), (0.5, -2.6, 0.001, 0, 1.5, 0.4, -2.4, 1.4)]
)
def test_projection_is_opencvs_and_rays_undo_it(distortion):
    camera = Camera(500, 510, 320, 240, distortion)
    coefficients = np.array([*distortion, *[0.0] * 8][:8])
    expected = cv2.projectPoints(POINTS, np.zeros(3), np.zeros(3), MATRIX, coefficients)[0][:, 0]
    assert camera.project(POINTS) == pytest.approx(expected, abs=1e-6)
    assert camera.rays(expected) == pytest.approx(POINTS / POINTS[:, 2:], abs=1e-5)


def test_fisheye_projection_is_opencvs():
    distortion = np.array([-0.01, 0.04, -0.04, 0.008])
    camera = Camera(500, 510, 320, 240, distortion, fisheye=True)
    expected = cv2.fisheye.projectPoints(POINTS[None], np.zeros(3), np.zeros(3), MATRIX, distortion)[0]
    assert camera.project(POINTS) == pytest.approx(expected.reshape(-1, 2), abs=1e-6)
    assert camera.rays(expected.reshape(-1, 2)) == pytest.approx(POINTS / POINTS[:, 2:], abs=1e-5)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Camera(0, 0, 0, 0), "calibrated"),
        (lambda: Camera(500, np.nan, 0, 0), "focal"),
        (lambda: Camera(500, 500, np.inf, 0), "principal point"),
        (lambda: Camera(500, 500, 0, 0, [np.nan]), "distortion"),
        (lambda: Rig(*[Camera(500, 500, 0, 0)] * 2, np.diag([1, 1, -1])), "rotation"),
        (lambda: Rig(*[Camera(500, 500, 0, 0)] * 2, np.eye(3), [25, 0, 0]), "metres"),
    ],
)
def test_absurd_calibrations_are_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


def test_angles_have_the_documented_signs():
    forward, _, up = rotations.from_angles(0, 0, 0).T
    assert (forward.tolist(), up.tolist()) == ([0, 0, -1], [0, -1, 0])
    assert rotations.from_angles(0.3, 0, 0)[0, 0] > 0  # the person's left is the image's right
    assert rotations.from_angles(0, 0.3, 0)[1, 0] > 0  # down
    assert rotations.from_angles(0, 0, 0.3)[0, 2] < 0  # the crown goes to their right


def test_angles_and_quaternions_agree_with_rotation_vectors():
    for turn in TURNS:
        rotation, angle = cv2.Rodrigues(turn)[0], np.linalg.norm(turn)
        assert rotations.from_angles(*rotations.angles(rotation)) == pytest.approx(rotation, abs=1e-9)
        expected = np.array([*np.sin(angle / 2) * turn / angle, np.cos(angle / 2)])
        assert rotations.quaternion(rotation) == pytest.approx(expected * np.sign(expected[3]))


def test_blending_goes_the_short_way_round():
    first, second = rotations.from_angles(3.0, 0, 0), rotations.from_angles(-3.0, 0, 0)
    assert rotations.blend(first, second, 0.5) == pytest.approx(rotations.from_angles(np.pi, 0, 0), abs=1e-6)


def test_a_nudge_is_a_step_in_the_poses_own_frame():
    for turn, step in zip(TURNS, np.hstack([POINTS[:30], TURNS[::-1] / 2]), strict=True):
        start = np.column_stack([cv2.Rodrigues(turn)[0], (1, 2, 3)])
        end = start.copy()
        linear.nudge(end, step)
        assert end[:, :3] == pytest.approx(start[:, :3] @ cv2.Rodrigues(step[3:])[0])
        assert end[:, 3] == pytest.approx(start @ (*step[:3], 1))
        assert linear.step_between(start, end) == pytest.approx(step)


def test_cholesky_solves_as_numpy_does():
    matrix, vector = POINTS.T @ POINTS, np.array([1.0, -2, 3])
    expected = np.linalg.solve(matrix, vector)
    linear.factor(matrix, 3)
    linear.solve(matrix, 3, vector)
    assert vector == pytest.approx(expected)


def test_unusable_metres_become_no_depth():
    metres = np.array([[np.nan, np.inf, -np.inf, -1, 0, 1e30, 0.5, 1.2346]])
    assert millimetres(metres).tolist() == [[0, 0, 0, 0, 0, 0, 500, 1235]]


@pytest.mark.parametrize("distortion", [(0, 0, 0, 0), (-0.01, 0.04, -0.04, 0.008), (0.2, 0.05, 0.01, 0)])
def test_fisheye_rays_hold_to_the_rim(distortion):
    angles = np.radians([0, 30, 60, 75, 85])
    points = np.column_stack([0.6 * np.tan(angles), -0.8 * np.tan(angles), np.ones(5)])
    pixels = cv2.fisheye.projectPoints(
        points[None], np.zeros(3), np.zeros(3), MATRIX, np.array(distortion, float)
    )[0]
    camera = Camera(500, 510, 320, 240, distortion, fisheye=True)
    assert camera.rays(pixels.reshape(-1, 2)) == pytest.approx(points, abs=1e-6)
    assert np.isfinite(camera.rays([(1e5, -1e5)])).all()
