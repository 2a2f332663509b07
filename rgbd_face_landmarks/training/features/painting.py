"""What is painted on faces: eyeballs, lashes, facial hair and glasses. Images are float32, 0 to 1."""

from typing import NamedTuple

import cv2
import numpy as np

from ...base.arrays import Array
from ...model.features import EYE_ORDER
from ..synthesis.sensors import noise
from ..workshop import Random

_SUBPIXEL_BITS = 3


class Easel(NamedTuple):
    """An image of a head, which painting changes in place."""

    image: Array
    view: Array  # (2, 4): `pixel = view @ (point in the face frame, 1)`
    points: Array  # (68, 3) in the face frame
    skin: float  # its usual grey
    infrared: bool

    @property
    def per_metre(self) -> float:
        return float(np.linalg.norm(self.view[0, :3]))

    def pixels(self, points: Array) -> Array:
        return points @ self.view[:, :3].T + self.view[:, 3]

    def mask(self, points: Array, width: float = 0.0) -> Array:
        """A filled outline, or a line of some width in metres."""
        mask = np.zeros(self.image.shape, np.uint8)
        path = [np.rint(self.pixels(points) * 2**_SUBPIXEL_BITS).astype(np.int32)]
        if width:
            thickness = max(round(width * self.per_metre), 1)
            cv2.polylines(mask, path, False, 255, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
        else:
            cv2.fillPoly(mask, path, 255, cv2.LINE_AA, _SUBPIXEL_BITS)
        return mask * np.float32(1 / 255)

    def paint(self, alpha: Array, tone: Array | float) -> None:
        self.image[:] += alpha * (tone - self.image)


def softened(image: Array, pixels: float) -> Array:
    return cv2.blur(image, (2 * int(pixels) + 1,) * 2)


def _by(forward: float = 0.0, left: float = 0.0, up: float = 0.0) -> Array:
    return np.array([forward, left, up])


def _curve(points: Array) -> Array:
    """A smooth line through a few points."""
    knots, along = np.linspace(0, 1, len(points)), np.linspace(0, 1, 12)
    return np.vander(along, len(points)) @ np.linalg.solve(np.vander(knots), points)


def eyeballs(easel: Easel, between_lids: Array, pupils: Array, gaze: Array, rng: Random) -> None:
    """Paint over the mask `between_lids`. `pupils` (2, 3) and `gaze` are in the face frame."""
    if easel.infrared:
        white, iris, pupil = rng.uniform((0.7, 0.45, 0.15), (1.05, 0.9, 0.6))
        pupil = rng.uniform(0.9, 1.5) if rng.random() < 0.25 else pupil
    else:
        white, iris = rng.uniform(0.7, 1.35) * max(1, 0.4 / easel.skin) ** 0.5, rng.uniform(0.35, 0.85) ** 2
        pupil = iris * rng.uniform(0.2, 0.8)
    radius, opening, shade = rng.uniform((0.0052, 0.25, 0.2), (0.0063, 0.6, 0.7))
    glint, shine = rng.normal(0, 0.0015, 2), rng.uniform(-0.3, 1.2)
    x, y = easel.view[:, :3] @ gaze / easel.per_metre
    squash, reach = 1 / max(1 - x * x - y * y, 0.05), int(0.028 * easel.per_metre)
    for centre in easel.pixels(pupils):
        left, top = np.maximum(centre - reach, 0).astype(int)
        near = np.s_[top : top + 2 * reach, left : left + 2 * reach]
        inside = between_lids[near]
        if not inside.any():
            continue
        across = (np.arange(inside.shape[1], dtype=np.float32) + left - centre[0]) / easel.per_metre
        down = (np.arange(inside.shape[0], dtype=np.float32)[:, None] + top - centre[1]) / easel.per_metre
        out = np.sqrt(across**2 + down**2 + squash * (across * x + down * y) ** 2) / radius
        tone = np.interp(
            out, (opening - 0.05, opening + 0.05, 0.7, 0.92, 1.1), (pupil, iris, iris, 0.75 * iris, white)
        )
        # The upper lid and the corners shade the eyeball.
        tone *= 1 - shade * (1 - np.roll(cv2.blur(inside, (13, 7)), 2, axis=0))
        tone *= easel.skin * (1 + 0.08 * noise(inside.shape, rng, 4))
        tone += max(shine, 0) * np.exp(-((across - glint[0]) ** 2 + (down - glint[1]) ** 2) / 0.0008**2)
        easel.image[near] += inside * (tone - easel.image[near])


def lashes(easel: Easel, eye: int, shut: float, rng: Random) -> None:
    """Lashes point down as the lid drops."""
    width = rng.uniform(0.0008, 0.0016 + 0.002 * shut)
    line = _curve(easel.points[EYE_ORDER[eye, :4]]) + _by(up=width * (0.4 - 0.7 * shut))
    alpha = softened(easel.mask(line, width), rng.uniform(1, 3)) * rng.uniform(
        0.3, 0.6 if easel.infrared else 1
    )
    easel.paint(alpha, 0.15 * easel.skin)


def _hair(easel: Easel, region: Array, tone: float, density: float, rng: Random) -> None:
    height, width = region.shape
    strands = cv2.resize(noise((height // int(rng.integers(3, 12)), width // 2), rng), (width, height))
    alpha = np.clip(softened(region, rng.uniform(2, 7)) * (1.3 + 0.45 * strands) - 0.1, 0, 1) * density
    easel.paint(alpha, tone * (1 + rng.uniform(0.1, 0.35) * strands + 0.15 * noise(region.shape, rng, 14)))


def facial_hair(easel: Easel, on_head: Array, rng: Random) -> None:
    """A moustache, from a shadow to one that hangs over the upper lip, and often a beard."""
    points, faint = easel.points, easel.infrared and rng.random() < 0.7
    tone = easel.skin * (rng.uniform(0.08, 0.6) if rng.random() < 0.75 else rng.uniform(0.7, 1.4))
    density = rng.uniform(0.2, 0.5) if faint else min(rng.uniform(0.5, 1.4), 1)
    hang, wide, droop, bare = rng.uniform((-0.2, 0, -0.004, 0), (1.1, 0.014, 0.016, 0.005))
    edge = points[[53, 52, 50, 49]] + hang * (points[[63, 62, 62, 61]] - points[[53, 52, 50, 49]]) * (0, 0, 1)
    outline = [
        points[48] + (-0.004, -wide, -droop),
        points[48] + (-0.002, -0.7 * wide - 0.002, 0.008),
        *(points[[31, 33, 35]] - (0, 0, bare + 0.001)),
        points[54] + (-0.002, 0.7 * wide + 0.002, 0.008),
        points[54] + (-0.004, wide, -droop),
        points[54],
        *(edge + _by(0.003)),
        points[48],
    ]
    region = easel.mask(np.array(outline))
    if rng.random() < 0.5:
        jaw = points[3:14] if rng.random() < 0.6 else points[6:11]
        beard = easel.mask(np.vstack([jaw - (0, 0, rng.uniform(0, 0.025)), points[[54, 48]]])) * on_head
        lips = points[48:60].copy()
        lips[7:, 2] -= rng.uniform(0, 0.007)
        region = np.maximum(region, beard * (1 - easel.mask(lips)))
    _hair(easel, region, tone, density, rng)


def glasses(easel: Easel, dark: bool, rng: Random) -> None:
    """Frames with lenses that reflect a little, or `dark` ones that hide the eyes."""
    half_width, half_height, squareness, sunk = rng.uniform(
        (0.023, 0.012, 0.5, -0.002), (0.029, 0.022, 1, 0.009)
    )
    tone = easel.skin * (rng.uniform(0.05, 0.6) if rng.random() < 0.7 else rng.uniform(1, 1.8))
    turn = np.linspace(0, 2 * np.pi, 21)
    ring = np.column_stack([0 * turn, np.cos(turn), np.sin(turn)])
    ring = np.sign(ring) * np.abs(ring) ** squareness * (0, half_width, half_height + 0.006 * dark)
    rims, lenses, thickness = (
        np.zeros_like(easel.image),
        np.zeros_like(easel.image),
        rng.uniform(0.03, 0.07) ** 2,
    )
    middles = easel.points[EYE_ORDER[:, [0, 3]]].mean(1) + _by(rng.uniform(0.014, 0.024), up=-sunk)
    for side, middle in zip((-1, 1), middles, strict=True):
        lenses = np.maximum(lenses, easel.mask(middle + ring))
        hinge, inner = middle + _by(0, side * half_width, 0.006), middle + _by(0, -side * half_width, 0.005)
        lines = [middle + ring, np.array([inner, inner * (1, 0, 1)])]
        if side * easel.view[0, 0] < 0:
            lines.append(np.array([hinge, hinge + _by(-0.09, side * 0.014, 0)]))
        for line in lines:
            rims = np.maximum(rims, easel.mask(line, thickness))
    if dark:
        mirrored = (
            easel.skin
            * rng.uniform(0.2, 0.85) ** 2
            * np.exp(rng.uniform(0, 0.5) * noise(rims.shape, rng, 25))
        )
        easel.paint(lenses * rng.uniform(0.96, 1), mirrored)
    else:
        easel.image[:] *= 1 - lenses * rng.uniform(0, 0.3)
    glare = np.clip(noise(rims.shape, rng, rng.uniform(8, 30)) - rng.uniform(0.8, 2.5), 0, 0.6)
    easel.paint(lenses * glare, 1.0)
    easel.paint(rims * rng.uniform(0.6, 1), tone)
