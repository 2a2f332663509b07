"""How someone looks, in a few numbers: enough to tell that a returning face is another's, not to know who."""

import math

import numpy as np

from ...base.arrays import Array, ReadOnly
from ...base.kernels import kernel
from ..networks.frames import view_warp
from ..networks.sampling import COLOUR_CHANNELS, GREENNESS, LIGHT, WARMTH, sample

PIXEL, SIDE = 0.02, 32  # of a view around the face
# Left, top, right and bottom in that view.
ZONES = np.array([(14, 14, 18, 18), (13, 10, 19, 12), (11, 26, 21, 31)])
FACE, HAIR, CHEST = range(3)
WEIGHTS = (0.4, 0.4, 1.0)
UNLIKE = 1.0  # the distance from which two looks are different people's


@kernel
def look_of(image: ReadOnly, lens: Array, frame: Array) -> Array:
    """(3, 3): for each zone, the log of its light and its two colours. NaN where it is outside the image."""
    warp, view = view_warp(lens, frame, PIXEL, SIDE), np.empty((SIDE, SIDE, COLOUR_CHANNELS), np.float32)
    sample(image, warp, view)
    look = np.zeros((len(ZONES), COLOUR_CHANNELS))
    for zone in range(len(ZONES)):
        left, top, right, bottom = ZONES[zone, 0], ZONES[zone, 1], ZONES[zone, 2], ZONES[zone, 3]
        for y in range(top, bottom):
            for x in range(left, right):
                for k in range(COLOUR_CHANNELS):
                    look[zone, k] += view[y, x, k] / ((right - left) * (bottom - top))
        x, y = (left + right) / 2, (top + bottom) / 2
        u, v = warp[0, 0] * x + warp[0, 1] * y + warp[0, 2], warp[1, 0] * x + warp[1, 1] * y + warp[1, 2]
        light = look[zone, LIGHT] + 25 if 0 <= u < image.shape[1] and 0 <= v < image.shape[0] else math.nan
        look[zone, LIGHT] = math.log(light)
        look[zone, WARMTH], look[zone, GREENNESS] = (
            look[zone, WARMTH] / light,
            2 * look[zone, GREENNESS] / light,
        )
    return look


def unlikeness(first: Array | None, second: Array | None) -> float:
    """0 for the same look in any exposure, and for what is not known."""
    if first is None or second is None:
        return 0.0
    change = (first - second).tolist()
    exposure, apart = change[FACE][LIGHT] / 2, 0.0
    for weight, zone in zip(WEIGHTS, change, strict=True):
        zone[LIGHT] -= exposure
        apart += weight * math.hypot(*[value for value in zone if not math.isnan(value)])
    return apart
