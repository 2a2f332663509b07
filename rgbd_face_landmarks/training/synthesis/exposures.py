"""What a robot's camera makes of a portrait in a room: its light, its lens, its sensor and its noise."""

import math

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.kernels import kernel
from ..workshop import Random
from .sensors import noise

F32 = np.float32
# A camera's settings, as `_develop` takes them.
FRONT, BEHIND, SLOPE_X, SLOPE_Y, SATURATION, GAMMA, BLACK, LEVEL, GRAIN, TINT = range(10)


def random_settings(rng: Random, infrared: bool, gentle: bool) -> Array:
    """`gentle` leaves out the harsh light in which landmarks cannot be told well."""
    draws, spreads = rng.random(8).tolist(), rng.standard_normal(10).tolist()
    front, behind, level = 1.0, math.exp(0.4 * spreads[0]), 0.42 * math.exp(0.28 * spreads[1])
    grain, black = 0.02 * draws[0] ** 3, 0.07 * spreads[2]
    if infrared:
        behind = 0.05 + 0.5 * draws[1]
    elif not gentle and draws[2] < 0.14:  # against a window
        front, behind, level = 0.15 + 0.35 * draws[1], 1.6, 0.08 + 0.2 * draws[3]
    elif not gentle and draws[2] < 0.26:  # blown out
        level = 0.7 + 0.55 * draws[3]
    elif not gentle and draws[2] < 0.46:  # dim
        level, grain = 0.035 + 0.18 * draws[3], 0.003 + 0.012 * draws[0]
    saturation = 0.0 if infrared or draws[4] < 0.15 else math.exp(0.35 * spreads[3])
    tint = [math.exp(0.11 * spread) if saturation else 1.0 for spread in spreads[7:]]
    slopes = [0.9 * draws[5] * spread for spread in spreads[4:6]]
    gamma = math.exp(0.25 * spreads[6])
    return np.array([front, behind, *slopes, saturation, gamma, black, level, grain, *tint], F32)


@kernel
def _develop(person: Array, room: Array, settings: Array, grain: Array, face: Array) -> Array:
    """A BGR image of `person` (n, n, 4) before `room` (n, n, 3), exposed for the box `face`."""
    side = len(room)
    scene, total, count = np.empty((side, side, 3), F32), 1e-3, 0
    for y in range(side):
        for x in range(side):
            alpha = F32(person[y, x, 3]) * F32(1 / 255)
            ramp = (settings[SLOPE_X] * F32(x - side / 2) + settings[SLOPE_Y] * F32(y - side / 2)) / F32(side)
            light = max(F32(1) + ramp, F32(0.25)) * F32(1 / 255)
            front, behind = alpha * settings[FRONT] * light, (F32(1) - alpha) * settings[BEHIND] * light
            for k in range(3):
                scene[y, x, k] = front * F32(person[y, x, k]) + behind * F32(room[y, x, k])
    for y in range(face[1], face[3]):
        for x in range(face[0], face[2]):
            total, count = total + scene[y, x, 1], count + 1
    curve, mean = np.empty(1024, F32), total / count + 0.02
    for i in range(0, 1024, 8):
        value = ((i + 4) / 512 / mean) ** settings[GAMMA]
        curve[i : i + 8] = settings[LEVEL] * (value * (1 + 2 * settings[BLACK]) - 2 * settings[BLACK])
    for i in range(1016):
        curve[i] = (curve[i] * (8 - i % 8) + curve[i + 8 - i % 8] * (i % 8)) / 8
    image = np.empty((side, side, 3), np.uint8)
    for y in range(side):
        for x in range(side):
            grey = (scene[y, x, 0] + F32(2) * scene[y, x, 1] + scene[y, x, 2]) * F32(0.25)
            for k in range(3):
                value = (grey + settings[SATURATION] * (scene[y, x, k] - grey)) * settings[TINT + k]
                speck = grain[y, 4 * x + 3] + min(settings[SATURATION], F32(0.7)) * grain[y, 4 * x + k]
                value = (
                    curve[np.uint32(min(max(value * F32(512), F32(0)), F32(1023)))] + settings[GRAIN] * speck
                )
                image[y, x, k] = np.int32(min(max(value * F32(255) + F32(0.5), F32(0)), F32(255)))
    return image


def _through_the_lens(image: Array, per_metre: float, rng: Random) -> Array:
    draw, reach = rng.random(), max(int(0.018 * per_metre), 1)
    if draw < 0.14:  # in motion
        streak = np.zeros((2 * reach + 1,) * 2, F32)
        dx, dy = rng.integers(-reach, reach + 1, 2).tolist()
        cv2.line(streak, (reach - dx, reach - dy), (reach + dx, reach + dy), 1.0)
        return cv2.filter2D(image, -1, streak / streak.sum())
    if draw < 0.24:
        return cv2.GaussianBlur(image, (3, 3), rng.uniform(0.5, 1.0))
    if draw < 0.36:  # sharpened
        return cv2.addWeighted(image, 1.8, cv2.blur(image, (3, 3)), -0.8, 0)
    return image


def expose(
    person: Array, room: Array, centre: Array, per_metre: float, settings: Array, rng: Random
) -> Array:
    """`centre` and `per_metre` place the face, for which the camera exposes."""
    side, (x, y), reach = len(room), centre.tolist(), 0.04 * per_metre + 1
    left, top = (int(min(max(middle - reach, 0), side - 2 * reach)) for middle in (x, y))
    face = np.array([left, top, left + int(2 * reach), top + int(2 * reach)])
    return _through_the_lens(
        _develop(person, room, settings, noise((side, 4 * side), rng), face), per_metre, rng
    )
