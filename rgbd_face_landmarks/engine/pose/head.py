"""A head while it is being fitted, and the schedules of its fits."""

from dataclasses import dataclass, field

import numpy as np

from ...base.arrays import Array
from ...base.geometry.depth import Window
from ...model.stages import HeadModel
from .head_fit import SHAPE, Sight, fit_head

ALL = 1000
NO_LANDMARKS = np.empty((0, 2))
BLIND = Sight(NO_LANDMARKS, np.zeros(13), np.eye(3, 4))
VOTES_COVARIANCE = np.diag(np.repeat([0.02, np.radians(20)], 3) ** 2)  # of the forest's rough pose

# Schedules for `fit_head`: tolerance in metres, and modes set free.
FIRST_FIT = np.array([(0.015, 0), (0.010, 1), (0.008, 6), (0.006, ALL), (0.005, ALL), (0.005, ALL)])
CATCH_UP = np.array([(0.015, 0), (0.008, 0)], dtype=np.float64)
SETTLE = np.array([(0.005, ALL), (0.005, ALL)])
KEEP_UP = SETTLE[:1]  # a tracked head's shape goes on settling from frame to frame


@dataclass
class Head:
    """One head in one frame, in the depth camera's frame."""

    pose: Array
    state: Array  # the fit's unknowns
    window: Window
    sight: Sight = BLIND
    memory: float = 0.0  # how firmly earlier frames have settled its shape
    coverage: float = 0.0
    covariance: Array = field(default_factory=lambda: VOTES_COVARIANCE)
    confidence: float = 0.0

    def fit(self, model: HeadModel, schedule: Array) -> None:
        self.coverage, self.covariance = fit_head(
            model, self.window, self.sight, self.pose, self.state, self.memory, schedule
        )


def new_head(model: HeadModel, window: Window, pose: Array) -> Head:
    return Head(pose, np.zeros(SHAPE + len(model.modes)), window)
