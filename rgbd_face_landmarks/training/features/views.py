"""Batches for the networks: views of tiles as rough landmarks would frame them, through poor cameras."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from ...base.arrays import Array
from ...engine.features.parts import part_frames
from ...engine.networks.sampling import standardise
from ...model.features import EYE_ORDER, EYE_VIEW, MOUTH_PART, MOUTH_VIEW
from ...model.scheme import MIRROR, MOUTH
from ..synthesis.sensors import noise
from ..workshop import Arrays, Random
from . import covers
from .labels import lid_gaps

ROUGHNESS, ROUGHNESS_SHARES = (0.0011, 0.002, 0.0045), (0.4, 0.45, 0.15)  # metres, of a view's centre
COARSEST = 0.006  # metres in a pixel
COVERED_SHARE, EMPTY_SHARE = 0.16, 0.015
CAMERAS = 256


class Examples(NamedTuple):
    """Each eye, or each mouth and its mirror image, of some tiles."""

    tile: Array  # (n,) indices
    frame: Array  # (n, 2, 3) as `part_frames` gives
    points: Array  # (n, P, 2) in the tile
    weights: Array  # (n, P) the trust in each point
    seen: Array  # (n,) NaN if in doubt
    vital: list[int]  # the points that a cover must hide for the part to be unseen
    width: float  # of the view, in metres


def eye_examples(tiles: Arrays) -> Examples:
    frames = np.array([part_frames(landmarks, 1 + 0j, 1.0)[:2] for landmarks in tiles["landmarks"]])
    points = np.concatenate([tiles["landmarks"][:, EYE_ORDER], tiles["pupils"][:, :, None]], axis=2)
    weights = np.ones(points.shape[:3]) * np.where(tiles["seen"][:, :2, None] == 0, 0.3, 1.0)
    # The teacher's pupils hardly rise or sink, so painted ones weigh more, and come twice.
    painted = np.isfinite(tiles["gaze"][:, 0])
    weights[..., -1] *= np.where(painted, 3.0, 0.7)[:, None] * np.clip(
        lid_gaps(tiles["points"]) / 0.002 - 1, 0, 1
    )
    chosen = np.concatenate([np.arange(len(frames)), np.flatnonzero(painted)])
    tile, eye = chosen.repeat(2), np.tile([0, 1], len(chosen))
    labels = frames[tile, eye], points[tile, eye], weights[tile, eye], tiles["seen"][tile, eye]
    return Examples(tile, *labels, [1, 2, 4, 5], EYE_VIEW)


def mouth_examples(tiles: Arrays) -> Examples:
    both = np.concatenate([tiles["landmarks"], tiles["landmarks"][:, MIRROR]])
    tile, hands = np.tile(np.arange(len(both) // 2), 2), np.repeat([1.0, -1.0], len(both) // 2)
    frames = np.array(
        [part_frames(points, 1 + 0j, hand)[MOUTH_PART] for points, hand in zip(both, hands, strict=True)]
    )
    weights = tiles["trust"][tile, MOUTH_PART, None] * np.ones(len(MOUTH))
    vital = [point - MOUTH.start for point in (61, 62, 62, 63, 65, 66, 66, 67)]
    return Examples(tile, frames, both[:, MOUTH], weights, tiles["seen"][tile, MOUTH_PART], vital, MOUTH_VIEW)


def _cameras(size: int, steps: Array, blurs: Array, rng: Random) -> tuple[Array, Array]:
    """Along one side of a view: matrices that take it to each camera's pixels, `steps` apart, and back."""
    places = np.arange(size)
    pixels = (places - rng.random((len(steps), 1)) * (steps[:, None] > 1)) * steps[:, None]
    apart = np.clip(pixels, 0, size - 1)[..., None] - places
    down = np.exp(-0.5 * (apart / blurs[:, None, None]) ** 2) + 1e-12
    up = np.maximum(1 - np.abs(pixels[:, None] - places[:, None]) / steps[:, None, None], 0)
    up[:, -1, -1] += 1e-6
    return (down / down.sum(2, keepdims=True)).astype(np.float32), (up / up.sum(2, keepdims=True)).astype(
        np.float32
    )


def _turns(angles: Array, scales: Array) -> Array:
    cos, sin = np.cos(angles) * scales, np.sin(angles) * scales
    return np.stack([cos, -sin, sin, cos], axis=1).reshape(-1, 2, 2)


class Viewer:
    def __init__(
        self, pixels: Array, examples: Examples, bank: Array, shape: tuple[int, int], rng: Random
    ) -> None:
        """`pixels` are the tiles', `bank` holds covers, and `shape` is the views' rows and columns."""
        self.pixels, self.examples, self.bank, self.shape, self.rng = pixels, examples, bank, shape, rng
        self.step, self.middle = examples.width / shape[1], (np.array(shape[::-1]) - 1) / 2
        coarseness = COARSEST / self.step
        steps = np.where(rng.random(CAMERAS) < 0.5, 1, coarseness ** (rng.random(CAMERAS) ** 1.4))
        smears = np.where(rng.random((2, CAMERAS)) < 0.1, rng.uniform(0, 0.003 / self.step, (2, CAMERAS)), 0)
        blurs = np.hypot(steps * np.where(steps > 1, rng.uniform(0.35, 0.65, CAMERAS), 0.2), smears)
        self.vertical, self.horizontal = (
            _cameras(size, steps, blur, rng) for size, blur in zip(shape, blurs, strict=True)
        )
        self.ramps = np.stack(
            np.meshgrid(*(np.linspace(-1, 1, size, dtype=np.float32) for size in shape[::-1]))
        )

    def batches(self, size: int) -> Iterator[Arrays]:
        while True:
            batch = self.batch(2 * size)  # numpy is slow on small arrays
            for start in range(0, 2 * size, size):
                yield {key: values[start : start + size] for key, values in batch.items()}

    def batch(self, count: int) -> Arrays:
        """`pixels`; `points` in the network's units, and their `weights`; `seen`, NaN if in doubt."""
        rng, examples, half = self.rng, self.examples, self.shape[1] / 2
        rows = rng.integers(len(examples.tile), size=count)
        roughness = rng.choice(ROUGHNESS, count, p=ROUGHNESS_SHARES)
        shift = rng.normal(0, 1, (count, 2, 1)) * (roughness * 2 / examples.width)[:, None, None]
        turns = _turns(rng.normal(0, 0.04 + 15 * roughness), np.exp(rng.normal(0, 0.04 + 12 * roughness)))
        turns = turns * rng.lognormal(0, 0.035, (count, 1, 2))
        linear = examples.frame[rows, :, :2] @ turns
        centres = examples.frame[rows, :, 2] + (linear @ shift)[..., 0]
        points = (examples.points[rows] - centres[:, None]) @ np.linalg.inv(linear).swapaxes(1, 2)
        warps = np.concatenate([linear / half, (centres - linear @ self.middle / half)[..., None]], axis=2)
        views = np.array(
            [
                self._cut(self.pixels[tile], warp)
                for tile, warp in zip(examples.tile[rows], warps, strict=True)
            ],
            np.float32,
        )

        weights, seen = examples.weights[rows], examples.seen[rows]
        for i in np.flatnonzero(rng.random(count) < COVERED_SHARE):
            hidden = self._cover(views[i], points[i] * half + self.middle)
            seen[i] *= np.clip((0.6 - hidden[examples.vital].mean()) / 0.4, 0, 1)
            weights[i] *= 1 - 0.8 * hidden
        empty = rng.random(count) < EMPTY_SHARE
        views[empty], weights[empty], seen[empty] = rng.uniform(0, 60), 0, 0
        views = self._photographed(views / 255)[..., None]
        for view in views:
            standardise(view)
        labels = {"points": points, "weights": weights, "seen": seen}
        return {"pixels": views} | {key: values.astype(np.float32) for key, values in labels.items()}

    def _cut(self, image: Array, warp: Array, border: int = cv2.BORDER_REPLICATE) -> Array:
        return cv2.warpAffine(
            image, warp, self.shape[::-1], None, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, border
        )

    def _cover(self, view: Array, points: Array) -> Array:
        """Put something before the part or beside it. Returns how far it hides each of `points`."""
        rng = self.rng
        place = points.mean(0) + rng.normal(0, rng.choice([0.004, 0.012, 0.025]) / self.step, 2)
        angle = rng.normal(0, 0.7, 1) if rng.random() < 0.6 else rng.uniform(0, 2 * np.pi, 1)
        linear = _turns(angle, rng.lognormal(0, 0.12, 1) * self.step * covers.PER_METRE)[0]
        warp = np.column_stack([linear, covers.SIDE / 2 - linear @ place])
        tone, alpha, shadow = np.moveaxis(self._cut(self.bank[rng.integers(len(self.bank))], warp), 2, 0)
        skin = 1.05 * view.mean()
        view *= 1 - shadow
        view += alpha * (np.minimum(tone * skin, 255) - view)
        columns, rows = np.clip(points + 0.5, 0, 2 * self.middle).astype(int).T
        return alpha[rows, columns]

    def _photographed(self, views: Array) -> Array:
        """Grey levels, of views from 0 to 1."""
        rng, count = self.rng, len(views)

        def each(values: Array) -> Array:
            return values.astype(np.float32)[:, None, None]

        slopes = (rng.normal(0, 0.3, (count, 2)) * (rng.random((count, 1)) < 0.4)).astype(np.float32)
        views = np.exp(
            np.log(views + 0.004) * each(rng.lognormal(0, 0.25, count)) + np.tensordot(slopes, self.ramps, 1)
        )
        level = np.where(rng.random(count) < 0.15, rng.uniform(10, 50, count), rng.uniform(50, 215, count))
        views *= each(level / (views.mean((1, 2)) + 1e-3))
        cameras = rng.integers(CAMERAS, size=count)
        (top, bottom), (left, right) = (
            [matrix[cameras] for matrix in side] for side in (self.vertical, self.horizontal)
        )
        views = top @ np.minimum(views, 255) @ left.swapaxes(1, 2)
        grain = noise((count, views[0].size), rng).reshape(views.shape)
        views += grain * each(np.minimum(rng.lognormal(0.3, 0.7, count), 0.1 * level))
        return bottom @ views @ right.swapaxes(1, 2)
