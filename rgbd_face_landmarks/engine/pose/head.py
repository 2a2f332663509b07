"""A head while it is being fitted, and the schedules of its fits."""

import math
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from ...base.arrays import Array
from ...base.geometry.linear import Point, origin, transform
from ...base.geometry.window import Window
from ...base.kernels import kernel
from ...model.scheme import COUNT
from ...model.stages import HeadModel
from ..features.parts import Parts
from .evidence import UNSEEN
from .head_fit import SHAPE, Observed, fit_head

ALL = 1000
ALL_SHOWN = np.ones(COUNT, bool)
BLIND = Observed(np.empty((0, 2)), ALL_SHOWN, 0.0, np.eye(3, 4), 0.0, np.zeros(13), np.eye(3, 4))
_zeros = cache(np.zeros)
SKULL = (-0.09, 0.0, 0.02)  # in the face frame: what a head turns about
MAX_MEMORY = 60.0
LEAST_COVERAGE = 0.15  # with depth on less of a face than this, its range comes from its size

# Schedules for `fit_head`: tolerance in metres, and modes set free.
FIRST_FIT = np.array([(0.015, 0), (0.010, 1), (0.008, 6), (0.006, ALL), (0.005, ALL), (0.005, ALL)])
BLIND_FIT = np.vstack([FIRST_FIT, [(0.004, ALL), (0.004, ALL)]])  # depth alone settles slowly
GUIDED_FIT = np.array([(0.015, 1), (0.009, 6), (0.006, ALL), (0.005, ALL)])  # with landmarks
RIGID_FIT = np.array([(0.012, 0), (0.006, 0)])
NEXT_FIT = np.array([(0.009, 0), (0.005, ALL)])  # a tracked head's shape settles over frames


@dataclass(eq=False, slots=True)
class Head:
    """One head in one frame, in the depth camera's frame. Its arrays are shared, and never written to."""

    pose: Array  # (3, 4)
    state: Array  # the fit's unknowns
    shape: Array  # (3, V) the head model's points for them
    window: Window
    observed: Observed = BLIND
    memory: float = 0.0  # how firmly earlier frames have settled its shape
    size: float = 1.0  # as the image shows it at depth's range, beside the mean face
    age: int = 0  # the readings of it before this one
    offsets: Array | None = None  # (68,) what the cascade adds to the reader's landmarks
    phase: int = 0  # staggers the work that is done only now and then, so that heads take turns at it
    image: tuple[float, float, float] = UNSEEN  # the last reading's scores
    parts: Parts | None = None
    coverage: float = 0.0  # the share of the face that has depth near it
    position: Point = field(init=False)  # once fitted, the pose's origin
    covariance: Array = field(init=False)  # (6, 6)
    terms: Array = field(init=False)  # what the decision weighed, and for which question
    question: int = field(init=False)
    odds: float = -math.inf  # log-odds that it is a face

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(min(-self.odds, 50.0)))

    @property
    def has_depth(self) -> bool:
        return self.coverage >= LEAST_COVERAGE

    @property
    def lit(self) -> bool:
        return self.observed is not BLIND

    @property
    def distance(self) -> float:
        return math.hypot(*self.position)

    def successor(self, window: Window, pose: Array) -> "Head":
        """The same head in the next frame, before it is fitted."""
        memory = min(self.memory + 2, MAX_MEMORY) * self.has_depth
        age = (self.age + 1) * self.lit
        return Head(pose, self.state, self.shape, window, BLIND, memory, 1.0, age, self.offsets, self.phase)

    def fit(self, model: HeadModel, schedule: Array) -> None:
        self.pose, self.state, self.shape, self.coverage, self.covariance = fit_head(
            model, self.window, self.observed, (self.pose, self.state, self.shape), self.memory, schedule
        )
        self.position = origin(self.pose)


def new_head(model: HeadModel, window: Window, pose: Array) -> Head:
    return Head(pose, _zeros(SHAPE + len(model.modes)), model.mean, window)


@kernel
def skull_gap(first: Array, second: Array) -> float:
    """The distance between the heads at two poses, however they are turned."""
    a, b = transform(first, *SKULL), transform(second, *SKULL)
    return math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2)
