"""The learners against answers that are known in advance."""

import numpy as np
import pytest

from rgbd_face_landmarks.engine.ferns.ensemble import predict
from rgbd_face_landmarks.training.learners.boosting import Boosting, learn_ferns
from rgbd_face_landmarks.training.learners.ridge import refit_leaves


@pytest.mark.parametrize("selection", ["correlation", "best_subset"])
@pytest.mark.parametrize("refit_iterations", [0, 12])
def test_ferns_learn_a_function_of_a_few_probes_among_many(selection, refit_iterations):
    rng = np.random.default_rng(0)
    values = rng.integers(0, 200, (5000, 12)).astype(np.int16)
    targets = np.column_stack([values[:, 0] - values[:, 1], 30 + values[:, 7] - values[:, 4]]) / 100
    pool = np.column_stack(np.triu_indices(12, 1)).astype(np.uint16)
    settings = Boosting(
        100, 3, selection=selection, refit_iterations=refit_iterations, ridge=10, shrinkage=10
    )
    ferns = learn_ferns(values[:4000], targets[:4000], (np.eye(2), np.eye(2)), pool, settings, rng)
    misses = np.array([predict(ferns, 0, row) for row in values[4000:]]) - targets[4000:]
    assert np.sqrt((misses**2).mean()) < 0.35 * targets.std(0).mean()


def test_the_joint_refit_is_ridge_regression():
    rng = np.random.default_rng(1)
    reached, targets = rng.integers(0, 4, (600, 5), dtype=np.uint8), rng.normal(size=(600, 2))
    targets = (targets - targets.mean(0)).astype(np.float32)
    marks = np.eye(4)[reached].reshape(600, -1)
    centred = marks - marks.mean(0)
    expected = centred @ np.linalg.solve(centred.T @ centred + 50 * np.eye(20), centred.T @ targets)
    leaves = refit_leaves(reached, targets, 4, 50, 30)
    assert marks @ leaves.reshape(20, 2) == pytest.approx(expected, abs=1e-4)
