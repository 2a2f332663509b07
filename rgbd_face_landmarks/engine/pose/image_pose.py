"""Rotation from a crop, by boosted ferns (Zhang III-B)."""

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.geometry.rotations import nearest_rotation
from ...base.kernels import kernel
from ...model.stages import SIZE, PoseFerns
from ..ferns.ensemble import predict


@kernel
def _rectangle_means(integral: Array, rectangles: Array, gain: float) -> Array:
    values = np.empty(len(rectangles), np.int16)
    for i in range(len(rectangles)):
        left, top, right, bottom = rectangles[i, 0], rectangles[i, 1], rectangles[i, 2], rectangles[i, 3]
        total = integral[bottom, right] - integral[bottom, left] - integral[top, right] + integral[top, left]
        values[i] = np.int32(gain * total / ((right - left) * (bottom - top)))
    return values


def probe_rectangles(channel: Array, rectangles: Array) -> Array:
    """Rectangles' means, in units of the face's contrast: the paper's light normalisation."""
    contrast = cv2.meanStdDev(channel[SIZE // 4 : -SIZE // 4 : 2, SIZE // 4 : -SIZE // 4])[1][0, 0]
    return _rectangle_means(cv2.integral(channel), rectangles, 100 / (float(contrast) + 2))


def image_rotation(model: PoseFerns, pixels: Array) -> Array:
    """The rotation of the face in a crop."""
    entries = predict(model.ferns, 0, probe_rectangles(pixels[model.channel], model.rectangles))
    return nearest_rotation(entries.reshape(3, 3))
