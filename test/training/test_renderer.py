import cv2
import numpy as np
import pytest

from rgbd_face_landmarks import Camera, FaceTracker
from rgbd_face_landmarks.training.meshes.heads import IDENTITY_MODES, load_heads, simplify
from rgbd_face_landmarks.training.meshes.raster import blank_canvas, depth_of, draw_in_perspective
from rgbd_face_landmarks.training.synthesis.scenes import random_scene
from rgbd_face_landmarks.training.synthesis.sensors import structured_light


def test_a_slanted_triangle_has_the_depth_of_its_plane_and_opencvs_outline():
    camera, canvas = Camera(100, 100, 40, 30), blank_canvas(60, 80, 0)
    corners = np.array([[-0.3, -0.2, 1.0], [0.4, -0.1, 1.6], [0.0, 0.3, 1.2]])
    draw_in_perspective(corners, np.empty((3, 0)), np.array([[0, 1, 2]], np.int32), camera.lens, canvas)
    depth, pixels = depth_of(canvas), np.indices((80, 60)).T
    normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
    plane = 1000 * (normal @ corners[0]) / (camera.rays(pixels) @ normal)
    assert depth[depth > 0] == pytest.approx(plane[depth > 0], abs=0.1)
    outline = camera.project(corners).astype(np.float32)
    inside = np.array(
        [[cv2.pointPolygonTest(outline, pixel, True) for pixel in row] for row in pixels.tolist()]
    )
    assert (depth[inside > 0.01] > 0).all() and not depth[inside < -0.01].any()


@pytest.mark.parametrize("distance", [1000, 2500])
def test_a_kinects_depth_steps_grow_with_the_square_of_the_range(distance):
    ramp = np.tile(np.linspace(0.95, 1.05, 200, dtype=np.float32) * distance, (50, 1))
    levels = np.unique(structured_light(ramp, 575, np.random.default_rng(0)))
    assert np.median(np.diff(levels[levels > 0])) == pytest.approx(distance**2 / 348_000, rel=0.05)


def test_scenes_repeat_with_their_seed_and_their_heads_are_where_the_labels_say(train_data):
    heads, tracker, misses = simplify(load_heads(train_data)), FaceTracker(), []
    expressions = np.zeros((1, len(heads.modes) - IDENTITY_MODES))
    for seed in range(80):
        scene = random_scene(heads, expressions, np.random.default_rng(seed))
        for face in tracker.detect(None, scene["depth"], Camera(*scene["lens"][:4])):
            gaps = np.linalg.norm(scene["pose"][:, :, 3] - face.position, axis=1)
            misses.append(np.nan_to_num(gaps, nan=np.inf).min() / max(face.position[2], 1))
    assert len(misses) >= 15 and np.median(misses) < 0.008
    assert (random_scene(heads, expressions, np.random.default_rng(seed))["depth"] == scene["depth"]).all()
