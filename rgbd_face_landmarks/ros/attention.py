"""Chooses one person among several, and stays with them."""

import math
from collections.abc import Mapping, Sequence

NEARER_METRES, NEARER_SHARE = 0.15, 0.1  # clearly nearer is by both
PATIENCE = 0.3  # seconds
_SAME_PLACE = 0.25  # metres


class Attention:
    """The nearest person, until another is clearly nearer. A few missed frames do not hand over."""

    def __init__(self) -> None:
        self._id = -1  # nobody
        self._position: Sequence[float] = (0.0, 0.0, math.inf)
        self._seen = -math.inf

    def choose(self, positions: Mapping[int, Sequence[float]], stamp: float) -> int | None:
        """`positions` are by id, in the camera's frame. None with nobody, or the person missed."""
        if not positions:
            return None
        chosen = min(positions, key=lambda each: math.hypot(*positions[each]))
        if self._id in positions:
            if not _clearly_nearer(positions[chosen], positions[self._id]):
                chosen = self._id
        elif abs(stamp - self._seen) < PATIENCE:
            renumbered = math.dist(positions[chosen], self._position) < _SAME_PLACE
            if not (renumbered or _clearly_nearer(positions[chosen], self._position)):
                return None
        self._id, self._position, self._seen = chosen, positions[chosen], stamp
        return chosen


def _clearly_nearer(one: Sequence[float], other: Sequence[float]) -> bool:
    far = math.hypot(*other)
    return far - math.hypot(*one) > max(NEARER_METRES, NEARER_SHARE * far)
