"""What the networks of the eyes and mouth learn from."""

import cv2
import numpy as np
import pytest

from rgbd_face_landmarks.model.storage import load_model
from rgbd_face_landmarks.training.features import views
from rgbd_face_landmarks.training.features.covers import SIDE, cover
from rgbd_face_landmarks.training.features.learning import EYE_SHAPE, MOUTH_SHAPE
from rgbd_face_landmarks.training.features.tiles import COLUMNS, PER_METRE, ROWS


def spotted_tile():
    """The mean head, black but for a spot on each pupil and on the upper lip's middle."""
    points = load_model().detector.head.mean.T[:68].astype(float)
    landmarks = points[:, 1:] * (PER_METRE, -PER_METRE) + (COLUMNS / 2, 28)
    pupils = landmarks[36:48].reshape(2, 6, 2).mean(1) + np.array([3, -1])
    places = np.indices((COLUMNS, ROWS)).T
    spots = sum(np.exp(-((places - spot) ** 2).sum(2) / 18) for spot in (*pupils, landmarks[51]))
    tile = {"pixels": (255 * spots).astype(np.uint8), "landmarks": landmarks, "pupils": pupils}
    tile |= {"points": points, "seen": np.ones(3), "trust": np.ones(3), "gaze": np.full(3, np.nan)}
    return {key: values[None] for key, values in tile.items()}


@pytest.mark.parametrize(
    ("examples", "shape", "point"),
    [(views.eye_examples, EYE_SHAPE, 6), (views.mouth_examples, MOUTH_SHAPE, 3)],
)
def test_labels_stay_on_their_pixels_through_every_disturbance(examples, shape, point):
    tiles, nothing = spotted_tile(), np.zeros((1, SIDE, SIDE, 3), np.float32)
    viewer = views.Viewer(tiles["pixels"], examples(tiles), nothing, shape, np.random.default_rng(0))
    batch = viewer.batch(200)
    spots = [cv2.moments((view > (view.max() + view.min()) / 2).astype(np.uint8)) for view in batch["pixels"]]
    found = np.array([(spot["m10"], spot["m01"]) / np.array(spot["m00"]) for spot in spots])
    misses = (found - viewer.middle - batch["points"][:, point] * shape[1] / 2)[batch["seen"] == 1]
    assert len(misses) > 180 and np.ptp(found, axis=0).min() > 5
    assert np.abs(np.median(misses, axis=0)).max() < 0.1 and np.median(np.abs(misses)) < 0.3


def test_only_a_cover_that_hides_the_lips_makes_a_mouth_unseen():
    tiles, rng = spotted_tile(), np.random.default_rng(1)
    bank = np.array([cover([], rng) for _ in range(20)])
    batch = views.Viewer(tiles["pixels"], views.mouth_examples(tiles), bank, MOUTH_SHAPE, rng).batch(300)
    inner = batch["weights"][:, [14, 18]].mean(1)
    touched = batch["weights"].min(1) < 0.5
    assert np.isfinite(batch["pixels"]).all() and 15 < (batch["seen"] == 0).sum() < 60
    assert inner[batch["seen"] == 0].max() < 0.85 and (batch["seen"][touched] == 1).any()
