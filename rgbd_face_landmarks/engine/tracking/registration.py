"""Learn, from the faces seen, by how much the calibration puts depth beside the image, and correct it."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.geometry.linear import compose, undo
from ...base.geometry.rotations import from_vector
from ..pose.head import Head
from ..pose.head_fit import SHIFT

MOST_TURN, MOST_SHIFT = math.radians(3), 0.06
KEPT = 0.95  # of what is known, at each new sight of a face
WORTH_CORRECTING = 0.01  # metres, and as much again for each two metres of range
SLIP = 0.04  # seconds that may lie between an image and its depth, in which a moving head shifts


class Registration:
    """A face at range z is seen shifted by `shift + z * turn`: least squares, on each image axis."""

    def __init__(self) -> None:
        self._normal, self._sums = np.zeros((2, 2)), np.zeros((2, 2))
        self._solution = np.zeros((2, 2))  # the shift, then the turn; each across and down
        self.correction: Array | None = None  # (3, 4), to follow the given transform

    def learn(self, heads: list[Head], speeds: list[float]) -> None:
        """The heads' own shifts give up what the correction takes over."""
        for head, speed in zip(heads, speeds, strict=True):
            if head.lit and head.coverage > 0.6:
                terms = np.array([1, z := head.pose.item(2, 3)])
                weighted = terms / (0.003 + 0.004 * z * z + SLIP * speed) ** 2
                self._normal = KEPT * self._normal + weighted[:, None] * terms
                seen = head.state[SHIFT : SHIFT + 2] + terms @ self._solution
                self._sums = KEPT * self._sums + weighted[:, None] * seen
        (weight, ranges), _ = self._normal.tolist()
        worth_it = math.hypot(*self._sums[0].tolist()) > WORTH_CORRECTING * (weight + ranges / 2)
        if self.correction is None and not (worth_it and weight > 0):
            return
        limits = np.array([[MOST_SHIFT], [MOST_TURN]])
        solution = np.linalg.solve(self._normal + np.diag(np.ravel((3, 2) / limits.T) ** 2), self._sums)
        solution *= np.minimum(limits / (np.linalg.norm(solution, axis=1, keepdims=True) + 1e-12), 1)
        (right, down), (rightwards, downwards) = solution.tolist()
        correction = np.column_stack([from_vector(np.array([-downwards, rightwards, 0])), (right, down, 0)])
        for head in filter(lambda head: head.lit, heads):
            head.state = head.state.copy()
            head.state[SHIFT : SHIFT + 2] -= (1, head.pose[2, 3]) @ (solution - self._solution)
            was = head.observed.depth_to_image
            now = compose(correction, was if self.correction is None else undo(self.correction, was))
            own = undo(now, compose(was, head.observed.rotation))
            head.observed = head.observed._replace(rotation=own, depth_to_image=now)
        self._solution, self.correction = solution, correction

    def note(self) -> str | None:
        if self.correction is None:
            return None
        shift, turn = np.linalg.norm(self._solution, axis=1).tolist()
        right, down = 1000 * self._solution.sum(0)
        return (
            f"The calibration puts depth beside the image, by ({right:.0f}, {down:.0f}) mm at 1 m. "
            f"This is corrected by {math.degrees(turn):.1f} degrees and {1000 * shift:.0f} mm; "
            "check the transform between the two cameras."
        )
