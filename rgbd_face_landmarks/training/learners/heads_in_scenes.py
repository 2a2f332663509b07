"""Which of a scene's heads must be found, which must not, and which may go either way."""

import numpy as np

from ...base.arrays import Array


def _facing(pose: Array) -> float:
    return float(-pose[:, 0] @ pose[:, 3] / np.linalg.norm(pose[:, 3]))


def findable(pose: Array, exposure: float) -> bool:
    return bool(exposure > 0.6 and _facing(pose) > 0.05)


def facing_away(pose: Array) -> bool:
    return _facing(pose) < -0.25
