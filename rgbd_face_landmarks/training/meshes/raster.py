"""A z-buffer rasteriser."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.kernels import kernel

EMPTY = np.float32(1e6)


@kernel
def draw(screen: Array, attributes: Array, triangles: Array, canvas: Array) -> None:
    """Draw vertices `screen` (u, v, order) into `canvas` (H, W, 1 + attributes); the least order wins."""
    height, width, channels = canvas.shape
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        ax, ay, bx, by = screen[a, 0], screen[a, 1], screen[b, 0], screen[b, 1]
        cx, cy = screen[c, 0], screen[c, 1]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if not abs(area) > 1e-9:
            continue
        left, right = max(math.ceil(min(ax, bx, cx)), 0), min(math.floor(max(ax, bx, cx)), width - 1)
        top, bottom = max(math.ceil(min(ay, by, cy)), 0), min(math.floor(max(ay, by, cy)), height - 1)
        for y in range(top, bottom + 1):
            for x in range(left, right + 1):
                wb = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
                wc = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                wa = 1 - wb - wc
                if min(wa, wb, wc) < -1e-5:
                    continue
                order = wa * screen[a, 2] + wb * screen[b, 2] + wc * screen[c, 2]
                if order < canvas[y, x, 0]:
                    canvas[y, x, 0] = order
                    for k in range(channels - 1):
                        canvas[y, x, k + 1] = (
                            wa * attributes[a, k] + wb * attributes[b, k] + wc * attributes[c, k]
                        )


@kernel
def vertex_normals(vertices: Array, triangles: Array) -> Array:
    normals = np.zeros_like(vertices)
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        for k in range(3):
            i, j = (k + 1) % 3, (k + 2) % 3
            cross = (vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j])
            cross -= (vertices[b, j] - vertices[a, j]) * (vertices[c, i] - vertices[a, i])
            normals[a, k] += cross
            normals[b, k] += cross
            normals[c, k] += cross
    for v in range(len(vertices)):
        length = math.sqrt(normals[v, 0] ** 2 + normals[v, 1] ** 2 + normals[v, 2] ** 2) + 1e-20
        for k in range(3):
            normals[v, k] /= length
    return normals


def blank_canvas(height: int, width: int, attributes: int) -> Array:
    canvas = np.zeros((height, width, 1 + attributes), np.float32)
    canvas[..., 0] = EMPTY
    return canvas


def draw_in_perspective(
    points: Array, attributes: Array, triangles: Array, lens: Array, canvas: Array
) -> None:
    """Draw points in the optical frame. Order is -1/z, which is linear across a triangle on the screen."""
    depth = points[:, 2]
    if depth.min() < 0.15:
        triangles = triangles[(depth[triangles] >= 0.15).all(1)]
    inverse = 1 / np.maximum(depth, 0.15)
    screen = np.column_stack([points[:, :2] * inverse[:, None] * lens[:2] + lens[2:4], -inverse])
    draw(screen.astype(np.float32), attributes.astype(np.float32), triangles, canvas)


def depth_of(canvas: Array) -> Array:
    """Millimetres from a canvas drawn in perspective; zero where nothing is."""
    return np.where(canvas[..., 0] < 0, -1000 / canvas[..., 0], 0).astype(np.float32)
