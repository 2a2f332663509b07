"""The views that the networks learn from: portraits in rooms, and scraps of rooms with no face."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ...base.arrays import Array
from ...engine.networks.sampling import COLOUR_CHANNELS, sample
from ..workshop import Arrays, Random
from .exposures import expose, random_settings
from .imaging import scrap
from .portraits import MIDDLE, PIXEL


class Framing(NamedTuple):
    """How one network sees: the view's side, its metres a pixel, and the sides that cameras give it."""

    side: int
    pixel: float
    coarsest: int
    finest: int


class Spot(NamedTuple):
    """A place in a photograph: its centre, its pixels to a metre, and its roll."""

    photo: int
    x: float
    y: float
    per_metre: float
    roll: float


def placing(
    source: tuple[float, float], target: Array, zoom: float, roll: float, stretch: float = 1
) -> Array:
    """The warp (2, 3) that turns clockwise and zooms about `source`, and takes it to `target`."""
    cos, sin = zoom * math.cos(roll), zoom * math.sin(roll)
    a, b, c, d = cos * stretch, -sin / stretch, sin * stretch, cos / stretch
    x, y = source
    return np.array([[a, b, target[0] - a * x - b * y], [c, d, target[1] - c * x - d * y]])


def _warped(image: Array, warp: Array, side: int, zoom: float) -> Array:
    """With twice the pixels and then halved, where it would alias."""
    if zoom > 0.62:
        return cv2.warpAffine(image, warp, (side, side), borderMode=cv2.BORDER_REPLICATE)
    fine = 2 * warp + [[0, 0, 0.5]] * 2
    fine = cv2.warpAffine(image, fine, (2 * side, 2 * side), borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA)


class Studio:
    def __init__(self, tiles: Arrays, rooms: list[Array], framing: Framing, rng: Random) -> None:
        self.tiles, self.rooms, self.framing, self.rng = tiles, rooms, framing, rng
        self.backdrops = [
            cv2.resize(scrap(rooms, rng), (96, 96), None, 0, 0, cv2.INTER_AREA) for _ in range(6000)
        ]

    def _resolution(self, gentle: bool) -> tuple[int, Array]:
        """The side at which a camera sees the view, and the warp from the view to that."""
        side, _, coarsest, finest = self.framing
        seen = finest if gentle or self.rng.random() < 0.3 else int(self.rng.integers(coarsest, finest))
        zoom = seen / side
        return seen, np.array([[zoom, 0, (zoom - 1) / 2], [0, zoom, (zoom - 1) / 2]])

    def _backdrop(self, side: int) -> Array:
        top, left = self.rng.integers(96 - side + 1, size=2).tolist()
        return self.backdrops[self.rng.integers(len(self.backdrops))][
            top : top + side, left : left + side
        ].copy()

    def _view(self, image: Array, warp: Array) -> Array:
        view = np.empty((self.framing.side, self.framing.side, COLOUR_CHANNELS), np.float32)
        if self.rng.random() < 0.06:  # at the frame's edge
            cut, axis = int(len(image) * self.rng.uniform(0.1, 0.4)), int(self.rng.integers(4))
            edged = np.rot90(image, axis)
            edged[:cut] = edged[cut]
        sample(image, warp, view)
        return view

    def _hide(self, person: Array, centre: Array, per_metre: float) -> None:
        """Put something like a hand, an arm or a cup before a part of the face."""
        rng, mask = self.rng, np.zeros(person.shape[:2], np.uint8)
        x, y = (centre + per_metre * rng.normal((0, 0.035), 0.05)).astype(int).tolist()
        axes = (
            int(per_metre * rng.uniform(0.012, 0.04)),
            int(per_metre * rng.choice([0.035, 0.06, 0.09, 0.2])),
        )
        cv2.ellipse(mask, (x, y), axes, rng.normal(0, 50), 0, 360, 1, -1)
        thing, where = self._backdrop(len(person)), mask > 0
        if rng.random() < 0.5:
            skin = person[len(person) // 2, len(person) // 2, :3]
            thing = cv2.convertScaleAbs(skin * (0.7 + thing[..., :1] / 500))
        person[where, :3], person[where, 3] = thing[where], 255

    def portrait(
        self, tile: int, centre: Array, size: float, roll: float, gentle: bool
    ) -> tuple[Array, Array]:
        """The view of a tile with its face at `centre`, and the warp from the tile to the view."""
        rng, (seen, to_seen) = self.rng, self._resolution(gentle)
        zoom, scale = size * PIXEL / self.framing.pixel, to_seen[0, 0]
        warp = placing((MIDDLE, MIDDLE), centre, zoom, roll, math.exp(0.025 * rng.standard_normal()))
        to_camera = scale * warp
        to_camera[:, 2] += to_seen[:, 2]
        person = _warped(self.tiles["pixels"][tile], to_camera, seen, zoom * scale)
        face = scale * centre, scale * size / self.framing.pixel
        if rng.random() < 0.16:
            self._hide(person, *face)
        settings = random_settings(rng, self.tiles["infrared"][tile], gentle)
        return self._view(expose(person, self._backdrop(seen), *face, settings, rng), to_seen), warp

    def scrap(self, photo: Array, spot: Spot) -> Array:
        seen, to_seen = self._resolution(False)
        zoom = to_seen[0, 0] / (spot.per_metre * self.framing.pixel)
        room = _warped(
            photo, placing((spot.x, spot.y), np.full(2, (seen - 1) / 2), zoom, -spot.roll), seen, zoom
        )
        settings = random_settings(self.rng, self.rng.random() < 0.05, False)
        nobody, face = np.zeros((seen, seen, 4), np.uint8), (np.full(2, seen / 2), zoom * spot.per_metre)
        return self._view(expose(nobody, room, *face, settings, self.rng), to_seen)
