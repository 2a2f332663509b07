"""Each kernel against a plain answer that shares no code with it."""

import cv2
import numpy as np
import pytest
from scenes import clip

from rgbd_face_landmarks import Camera
from rgbd_face_landmarks.base.geometry.rotations import from_angles
from rgbd_face_landmarks.base.geometry.window import Window
from rgbd_face_landmarks.engine.detection.forest import walk
from rgbd_face_landmarks.engine.detection.patches import NO_DEPTH, choose_patches, coarse_grid
from rgbd_face_landmarks.engine.ferns.ensemble import predict
from rgbd_face_landmarks.engine.landmarks.cascade import mirrored, regress, similarity
from rgbd_face_landmarks.engine.landmarks.crop import crop_around
from rgbd_face_landmarks.engine.landmarks.starts import rotation_of
from rgbd_face_landmarks.engine.pose.fusion import depth_weight
from rgbd_face_landmarks.engine.pose.head import FIRST_FIT, new_head
from rgbd_face_landmarks.engine.pose.head_fit import Observed
from rgbd_face_landmarks.engine.pose.image_pose import image_rotation
from rgbd_face_landmarks.engine.shot import picture_of
from rgbd_face_landmarks.model.scheme import MIRROR
from rgbd_face_landmarks.model.stages import GREY, SIZE


def test_ferns_sum_the_leaves_that_their_tests_reach(model):
    level = model.landmarker.views[0].cascades[0][-1]
    values = np.random.default_rng(0).integers(0, 300, level.anchors.shape[1]).astype(np.int16)
    pairs, thresholds, leaves, basis = (array[1] for array in level.ferns)
    bits = values[pairs[..., 0]] - values[pairs[..., 1]] > thresholds
    reached = bits @ 2 ** np.arange(bits.shape[1])[::-1]
    expected = leaves[np.arange(len(leaves)), reached].sum(0, dtype=float) @ basis[:-1] + basis[-1]
    assert predict(level.ferns, 1, values) == pytest.approx(expected, abs=1e-3)


def test_the_forest_walk_is_a_plain_descent(model):
    forest, frame = model.detector.forest, clip()[0]
    grid = coarse_grid(frame.depth, frame.camera.lens)
    patches, cells = choose_patches(grid, 4000.0), grid.depth[:-1, :-1].astype(int)

    def relief(x, y, z, scale, across, down):
        u, v = x + int(np.floor(across * scale / 256 + 0.5)), y + int(np.floor(down * scale / 256 + 0.5))
        value = cells[v, u] if 0 <= u < cells.shape[1] and 0 <= v < cells.shape[0] else NO_DEPTH
        return np.clip(value - z, -250, 250) // 2

    def passes(patch):
        belief = 0
        for nodes, gate in zip(forest.nodes, forest.gates, strict=True):
            node = nodes[0].tolist()
            while node[5] >= 0:
                right = relief(*patch, *node[:2]) - relief(*patch, *node[2:4]) > node[4]
                node = nodes[node[5] + right].tolist()
            belief += node[0]
            if belief < gate:
                return False
        return True

    expected = [i for i, patch in enumerate(patches.tolist()) if passes(patch)]
    assert 10 < len(expected) < len(patches)
    assert walk(forest, grid.depth, patches)[0].tolist() == expected


@pytest.mark.parametrize("focal", [200, 525, 1100])
def test_a_cell_is_the_mean_of_the_nearest_surface_in_its_block(focal):
    rng, stride = np.random.default_rng(0), round(focal / 290)
    depth = rng.choice([0, 900, 930, 2000], (67, 93)) * (1 + rng.random((67, 93)) / 100)
    depth = depth.astype(np.uint16)
    samples = np.where(depth > 0, depth, NO_DEPTH)[::stride, ::stride].astype(float)
    rows, columns = np.array(samples.shape) // 2
    blocks = samples[: 2 * rows, : 2 * columns].reshape(rows, 2, columns, 2)
    means = blocks.mean((1, 3), where=blocks < blocks.min((1, 3), keepdims=True) + 60)
    expected = np.pad(np.floor(means + 0.5), (0, 1), constant_values=NO_DEPTH)
    for given in (depth, np.asfortranarray(depth / 1000), (depth / 1000).astype(np.float32)):
        assert np.array_equal(coarse_grid(given, Camera(focal, focal, 46, 33).lens).depth, expected)


def test_procrustes_recovers_a_similarity():
    source = np.random.default_rng(0).normal(size=(9, 2))
    target = source @ np.array([[1.2, 0.5], [-0.5, 1.2]]) + (3, -4)
    assert similarity(source, target) == pytest.approx((1.2, 0.5, 3, -4))


@pytest.mark.parametrize("corners", [[[100, 80], [300, 260]], [[-20, 400], [30, 490]]])
def test_a_crop_is_opencvs_warp(corners):
    image = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (480, 640), dtype=np.uint8), (0, 0), 1)
    pixels, origin, step = crop_around(image[..., None], np.array(corners, float))
    warp = np.column_stack([np.eye(2) * step, origin])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    expected = cv2.warpAffine(image, warp, (SIZE, SIZE), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    assert np.abs(pixels[GREY].astype(int) - expected).max() <= 2


def test_a_mirrored_level_does_in_a_mirror_what_the_level_does(model, tracker):
    frame, level = clip()[8], model.landmarker.views[1].cascades[0][0]
    points = tracker.detect(frame.image, frame.depth, frame.camera)[0].landmarks
    pixels, origin, step = crop_around(picture_of(frame.image), points)
    shapes = ((points - origin) / step + 4).astype(np.float32)[None]
    start = shapes.copy()
    flipped = np.ascontiguousarray(shapes[:, MIRROR] * (-1, 1) + (SIZE - 1, 0), dtype=np.float32)
    regress(level, 0, pixels, shapes)
    regress(mirrored(level, MIRROR), 0, pixels[..., ::-1].copy(), flipped)
    assert np.abs(shapes - start).mean() > 2
    assert np.abs(flipped[:, MIRROR] * (-1, 1) + (SIZE - 1, 0) - shapes).mean() < 0.3


def test_a_shape_shows_its_rotation(model):
    face, rotation = model.landmarker.starts[0], from_angles(0.9, -0.3, 0.4)
    assert rotation_of(face, 500 * face @ rotation[:2].T + 50) == pytest.approx(rotation, abs=1e-6)


def test_the_fit_finds_a_pose_from_landmarks_alone(model):
    head_model, camera = model.detector.head, clip()[0].camera
    truth = np.column_stack([from_angles(0.4, -0.2, 0.1), (0.1, -0.05, 0.9)])
    landmarks = camera.project(head_model.mean.T[:68] @ truth[:, :3].T + truth[:, 3])
    start = np.column_stack([from_angles(0.25, -0.1, 0), (0.11, -0.04, 0.94)])
    head = new_head(head_model, Window(np.zeros((8, 8), np.uint16), camera.lens), start)
    head.observed = Observed(landmarks, np.ones(68, bool), 0.001, start, 10.0, camera.lens, np.eye(3, 4))
    head.fit(head_model, FIRST_FIT)
    assert head.pose == pytest.approx(truth, abs=0.005)
    assert np.linalg.eigvalsh(head.covariance).min() > 0


def test_the_image_alone_gives_about_the_rotation_that_depth_gives(model, tracker):
    misses = []
    for frame in clip()[::5]:
        face = tracker.detect(None, frame.depth, frame.camera)[0]
        rotation = image_rotation(
            model.image_pose, crop_around(picture_of(frame.image), face.landmarks).pixels
        )
        ray = cv2.Rodrigues(np.cross((0, 0, 1), face.position / np.linalg.norm(face.position)))[0]
        misses.append(np.linalg.norm(cv2.Rodrigues(ray @ rotation @ face.rotation.T)[0]))
    assert np.degrees(np.mean(misses)) < 12


def test_depth_weighs_as_the_paper_says():
    assert depth_weight(np.radians(1) ** 2 * 900) == pytest.approx(np.exp(-1))
