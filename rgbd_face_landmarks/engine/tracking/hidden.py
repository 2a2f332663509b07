"""Follow a head that shows no face, by its outline in depth."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.geometry.lens import FX, FY, to_ray
from ...base.geometry.linear import transform
from ...base.geometry.window import Window
from ...base.kernels import kernel
from ..pose.head import SKULL

SKULL_RADIUS, REACH, CROWN = (
    0.06,
    0.21,
    0.16,
)  # metres: behind its surface; that it is sought in; below its top
LEAST_AREA, MOST_AREA = 0.009, 0.036  # square metres of that crown; a wall or a chair's back has more


@kernel
def carry_hidden(window: Window, pose: Array, roll: float) -> bool:
    """Move `pose` in place onto the crown of a head near it, if there is one.

    Up lies at `roll` in the image.
    """
    depth, lens, (x, y, z) = window.depth, window.lens, transform(pose, *SKULL)
    stride = max(int(0.012 * lens[FX] / max(z, 0.1)), 1)
    points, count, top = np.empty((depth.size, 4)), 0, -math.inf
    for v in range(0, depth.shape[0], stride):
        for u in range(0, depth.shape[1], stride):
            far = depth[v, u] * 0.001
            if far > 0 and abs(far + SKULL_RADIUS - z) < REACH:
                across, down = to_ray(lens, float(u), float(v))
                dx, dy, dz = (
                    across * (far + SKULL_RADIUS) - x,
                    down * (far + SKULL_RADIUS) - y,
                    far + SKULL_RADIUS - z,
                )
                if dx * dx + dy * dy + dz * dz < REACH**2:
                    height = dx * math.sin(roll) - dy * math.cos(roll)
                    points[count, 0], points[count, 1], points[count, 2], points[count, 3] = (
                        dx,
                        dy,
                        dz,
                        height,
                    )
                    count, top = count + 1, max(top, height)
    mean, kept = np.zeros(3), 0
    for i in range(count):
        if points[i, 3] > top - CROWN:
            kept += 1
            for k in range(3):
                mean[k] += points[i, k]
    if not (LEAST_AREA < kept * (stride * z) ** 2 / (lens[FX] * lens[FY]) < MOST_AREA and top < 0.9 * REACH):
        return False
    for k in range(3):
        pose[k, 3] += mean[k] / kept
    return True
