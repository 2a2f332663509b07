"""Things that come before eyes and mouths: hands, spoons, food, cups, masks and hair."""

from pathlib import Path

import cv2
import numpy as np

from ...base.arrays import Array
from ..synthesis.sensors import noise
from ..workshop import Random
from .painting import softened

SIDE, PER_METRE = 96, 600.0
_SHAPE = (SIDE, SIDE)


def _rod(start: Array, end: Array, width: float) -> Array:
    """The mask of a line with round ends. Metres from the middle."""
    first, last = (np.rint(np.array([start, end]) * PER_METRE + SIDE / 2).astype(int)).tolist()
    mask = np.zeros(_SHAPE, np.uint8)
    cv2.line(mask, first, last, 255, max(round(width * PER_METRE), 1), cv2.LINE_AA)
    return mask * np.float32(1 / 255)


def _rounded(mask: Array, radius: float, lamp: Array) -> Array:
    """The shading of a mask whose edges curve away over `radius` metres."""
    inward = cv2.distanceTransform((mask > 0.5).astype(np.uint8), cv2.DIST_L2, 3) / (radius * PER_METRE)
    height = softened(np.sqrt(1 - (1 - np.minimum(inward, 1)) ** 2), 1)
    down, across = np.gradient(height * radius * PER_METRE)
    return np.clip(1 - lamp[2] * (1 - height) + lamp[0] * across + lamp[1] * down, 0.2, 1.5)


def _hand(lamp: Array, rng: Random) -> tuple[Array, Array]:
    """One finger, a flat hand or a fist, in greys relative to the skin."""
    tone, alpha = np.ones(_SHAPE, np.float32), np.zeros(_SHAPE, np.float32)
    fingers, width, spread = rng.choice([1, 2, 4, 4, 4]), rng.uniform(0.014, 0.021), rng.uniform(0, 0.35) ** 2
    knuckles = rng.uniform(-0.02, 0.08) if fingers == 4 else 0.08
    rods = []
    for place in rng.permutation(fingers) - (fingers - 1) / 2:
        length = rng.uniform(0.045, 0.085) if fingers == 4 else rng.uniform(0.085, 0.13)
        base = np.array([place * width, knuckles + 0.01])
        rods.append(_rod(base, base + length * np.array([2 * place * spread, -1]), width + 0.002))
    for rod in rods:
        tone += rod * (_rounded(rod, width / 2, lamp) - tone)
        alpha = np.maximum(alpha, rod)
    if fingers == 4:
        palm = _rod(np.array([0, knuckles + 0.035]), np.array([0, 0.2]), 4.2 * width)
        tone += softened(palm, 4) * (_rounded(palm, 0.02, lamp) - tone)
        alpha = np.maximum(alpha, palm)
    creases = cv2.resize(noise((SIDE // 2, SIDE // 8), rng), _SHAPE)
    return tone * (1 + rng.uniform(0, 0.07) * creases + 0.07 * noise(_SHAPE, rng, 12)) * rng.lognormal(
        0.05, 0.2
    ), alpha


def _surface(things: list[Path], rng: Random) -> Array:
    """Plain, mottled, or a scrap of a photograph; relative to the skin."""
    tone, kind = (
        np.full(_SHAPE, np.exp(rng.uniform(-1.8, 0.8) if rng.random() < 0.7 else rng.normal(0, 0.2))),
        rng.random(),
    )
    if kind < 0.4 and things:
        photo = np.asarray(cv2.imread(str(things[rng.integers(len(things))]), cv2.IMREAD_GRAYSCALE))
        side = int(rng.uniform(0.15, 0.7) * min(photo.shape)) + 1
        scrap = cv2.getRectSubPix(
            photo, (side, side), (rng.uniform(0.3, 0.7, 2) * photo.shape[::-1]).tolist()
        )
        return cv2.resize(scrap, _SHAPE, interpolation=cv2.INTER_AREA) / (0.5 * scrap.mean() + 60)
    return tone * np.exp(max(rng.uniform(-0.2, 0.35), 0) * noise(_SHAPE, rng, rng.uniform(2, 25)))


def cover(things: list[Path], rng: Random) -> Array:
    """(SIDE, SIDE, 3) float32: grey relative to the skin, opacity, and the shadow that it casts."""
    lamp, kind = rng.uniform((-0.3, -0.3, 0.15), (0.3, 0.3, 0.75)), rng.random()
    if kind < 0.42:
        tone, alpha = _hand(lamp, rng)
    else:
        if kind < 0.72:  # a spoon, or food on a fork
            width, length = rng.uniform(0.02, 0.055), max(rng.uniform(-0.015, 0.015), 0)
            alpha = _rod(np.array([0, -length]), np.array([0, length]), width)
            alpha = np.clip(
                3 * softened(alpha, 3) - 1 + max(rng.uniform(-0.4, 0.4), 0) * alpha * noise(_SHAPE, rng, 6),
                0,
                1,
            )
            alpha = np.maximum(alpha, _rod(np.zeros(2), np.array([0, 0.2]), rng.uniform(0.004, 0.018)))
        elif kind < 0.82:  # a cup, a microphone or a lock of hair
            width = rng.uniform(0.012, 0.08)
            alpha = _rod(np.array([0, rng.uniform(-0.05, 0.02)]), np.array([0, 0.2]), width)
        else:  # a mask, a scarf or a sheet
            width, top = 0.04, rng.uniform(0.01, 0.06)
            alpha = _rod(np.array([-0.2, 0.07 - top]), np.array([0.2, 0.07 - top]), 0.14)
        tone = _surface(things, rng) * (_rounded(alpha, width / 2, lamp) if rng.random() < 0.7 else 1)
        if kind > 0.88:
            tone = tone * (1 + 0.12 * cv2.resize(noise((int(rng.integers(8, 30)), 3), rng), _SHAPE))
    cast = np.roll(softened(alpha, rng.uniform(2, 6)), rng.integers(-4, 5, 2), (0, 1))
    return np.dstack([tone, alpha, cast * max(rng.uniform(-0.25, 0.6), 0)]).astype(np.float32)
