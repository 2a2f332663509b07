"""Which way is up, for a camera whose pose nobody gives."""

from collections.abc import Sequence

import numpy as np

from ...base.arrays import Array
from ...face import Face

_QUARTER_TURNS = np.array([[0.0, -1, 0], [1, 0, 0], [0, 1, 0], [-1, 0, 0]])  # up, in the optical frame
_PATCHES_ACROSS = 40
_TOLERANCES = np.radians([40, 40, 30, 30, 20, 20, 12, 12])  # between a surface and level or plumb
_TRUST_IN_THE_CAMERA = 0.01  # as a share of the patches; it decides what a bare wall leaves open
_SHARE_OF_A_FRAME = 0.05


class Vertical:
    """The faces say which edge of the image is on top, and floors, tables and walls give the tilt."""

    def __init__(self) -> None:
        self._heads_up = np.zeros(3)
        self._top = -1
        self._up = _QUARTER_TURNS[0]

    def update(self, faces: Sequence[Face], points: Array | None) -> Array:
        """A unit vector in the optical frame. `points` is a grid (H, W, 3), with NaN for holes."""
        for face in faces:
            self._heads_up += _SHARE_OF_A_FRAME * (face.rotation[:, 2] - self._heads_up)
        votes = _QUARTER_TURNS @ self._heads_up
        top = int(votes.argmax())
        normals = np.empty((0, 3)) if points is None else _normals(points)
        if self._top < 0 or votes[top] > 2 * max(votes[self._top], 0):
            self._top = top
            self._up = _levelled(_QUARTER_TURNS[top], _QUARTER_TURNS[top], normals, _TOLERANCES)
        else:
            found = _levelled(self._up, _QUARTER_TURNS[self._top], normals, _TOLERANCES[-3:-1])
            up = self._up + _SHARE_OF_A_FRAME * (found - self._up)
            self._up = up / np.linalg.norm(up)
        return self._up


def _normals(points: Array) -> Array:
    """Of the flat patches: those whose two halves agree."""
    step = max(1, points.shape[1] // _PATCHES_ACROSS)
    grid = points[::step, ::step]
    centre = grid[1:-1, 1:-1]
    halves = np.array(
        [
            np.cross(grid[1:-1, 2:] - centre, grid[2:, 1:-1] - centre),
            np.cross(grid[1:-1, :-2] - centre, grid[:-2, 1:-1] - centre),
        ]
    ).reshape(2, -1, 3)
    first, second = halves / (np.linalg.norm(halves, axis=2, keepdims=True) + 1e-12)
    normals = (first + second)[(first * second).sum(1) > 0.8]
    return normals / np.linalg.norm(normals, axis=1, keepdims=True)


def _levelled(up: Array, guess: Array, normals: Array, tolerances: Array) -> Array:
    """The direction near `up` that is most along the floors' normals, and most across the walls'."""
    trust = (_TRUST_IN_THE_CAMERA * len(normals) + 1) * np.outer(guess, guess)
    for tolerance in tolerances:
        along = abs(normals @ up)
        floors, walls = normals[along > np.cos(tolerance)], normals[along < np.sin(tolerance)]
        best = np.linalg.eigh(floors.T @ floors - walls.T @ walls + trust)[1][:, -1]
        up = best if best @ guess > 0 else -best
    return up
