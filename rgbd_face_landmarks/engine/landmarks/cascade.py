"""Cascade shape regression on intensity and plane-compensated depth (Cao 2.2-2.3, Zhang IV-A and B)."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.geometry.linear import bilinear
from ...base.kernels import inline, kernel
from ...base.vectors import WIDTH, Vector, counting, load, load_words, spread, store, total, where, whole
from ...model.stages import DEPTH, GREY, SIZE, Level
from ..ferns.ensemble import predict

F32 = np.float32


@kernel
def similarity(source: Array, target: Array) -> tuple[float, float, float, float]:
    """Procrustes: a, b, x, y such that `[[a, -b], [b, a]] @ source + (x, y)` is nearest to `target`."""
    count = len(source)
    sx = sy = tx = ty = dot = cross = norm = 0.0
    for i in range(count):
        x, y, u, v = float(source[i, 0]), float(source[i, 1]), float(target[i, 0]), float(target[i, 1])
        sx, sy, tx, ty = sx + x, sy + y, tx + u, ty + v
        dot, cross, norm = dot + x * u + y * v, cross + x * v - y * u, norm + x * x + y * y
    norm += 1e-12 - (sx * sx + sy * sy) / count
    a, b = (dot - (sx * tx + sy * ty) / count) / norm, (cross - (sx * ty - sy * tx) / count) / norm
    return a, b, (tx - a * sx + b * sy) / count, (ty - b * sx - a * sy) / count


@inline
def _clamped(coordinate: float) -> float:
    return where(coordinate > 0, min(coordinate, SIZE - 1.001), 0.0)


@inline
def _read(pixels: Array, channel: int, u: Vector, v: Vector) -> Vector:
    """Bilinear. The lower pair is read from further back, to stay in the crop."""
    x, y = whole(u), whole(v)
    at = (channel * SIZE + y) * SIZE + x
    upper, lower = load_words(pixels, at), load_words(pixels, at + (SIZE - 2))
    return bilinear((upper & 255, upper >> 8 & 255, lower >> 16 & 255, lower >> 24 & 255), u - x, v - y)


@kernel
def _face_slope(depth: Array, shape: Array) -> tuple[float, float]:
    """The gradient of the plane through the landmarks' depth (Cao's equation 4)."""
    count = 1e-9
    sx = sy = sz = xx = xy = yy = xz = yz = 0.0
    for i in range(len(shape)):
        x, y = _clamped(shape[i, 0]), _clamped(shape[i, 1])
        z = depth[np.uint32(y + 0.5), np.uint32(x + 0.5)]
        if z < 255:
            count, sx, sy, sz = count + 1, sx + x, sy + y, sz + z
            xx, xy, yy, xz, yz = xx + x * x, xy + x * y, yy + y * y, xz + x * z, yz + y * z
    xx, xy, yy = xx - sx * sx / count + 10, xy - sx * sy / count, yy - sy * sy / count + 10
    xz, yz = xz - sx * sz / count, yz - sy * sz / count
    determinant = xx * yy - xy * xy
    return (xz * yy - yz * xy) / determinant, (yz * xx - xz * xy) / determinant


@kernel
def probe(level: Level, stage: int, pixels: Array, shape: Array, values: Array) -> tuple[float, float]:
    """Read a stage's shape-indexed `values`. Returns the turn and scale from the mean shape to `shape`."""
    anchors, offsets, greys = level.anchors[stage], level.offsets[stage], level.grey_probes
    turn = similarity(level.mean, shape)
    a, b, count = turn[0], turn[1], len(anchors)
    slope_x, slope_y = _face_slope(pixels[DEPTH], shape) if greys < count else (0.0, 0.0)
    read, sums, squares = np.empty(count + WIDTH, F32), spread(0.0), spread(0.0)
    for first in range(0, count, WIDTH):
        index, anchor = min(counting(first), count - 1), load(anchors, first)
        x, y, is_grey = load(offsets, (index, 0)), load(offsets, (index, 1)), counting(first) < greys
        u = _clamped(load(shape, (anchor, 0)) + a * x - b * y)
        v = _clamped(load(shape, (anchor, 1)) + b * x + a * y)
        value = _read(pixels, where(is_grey, GREY, DEPTH), u, v)
        light = where(is_grey, math.sqrt(value + 2), 0.0)
        sums, squares = sums + light, squares + light * light
        store(read, first, where(is_grey, light, value - level.attenuation * (slope_x * u + slope_y * v)))
    # In units of the probes' own contrast, so that thresholds hold in any light.
    mean = total(sums) / max(greys, 1)
    gain = 100 / math.sqrt(abs(total(squares) / max(greys, 1) - mean * mean) + 0.02)
    for first in range(0, count, WIDTH):
        store(values, first, load(read, first) * where(counting(first) < greys, gain, 4.0))
    return a, b


@kernel
def regress(level: Level, first_stage: int, pixels: Array, shapes: Array) -> None:
    """Take `shapes` (starts, N, 2) through a level in place, stage by stage while its leaves are in cache."""
    values = np.empty(level.anchors.shape[1], np.int16)
    for stage in range(first_stage, len(level.anchors)):
        for start in range(len(shapes)):
            shape = shapes[start]
            a, b = probe(level, stage, pixels, shape, values)
            update = predict(level.ferns, stage, values)
            for i in range(len(shape)):
                shape[i, 0] += a * update[2 * i] - b * update[2 * i + 1]
                shape[i, 1] += b * update[2 * i] + a * update[2 * i + 1]


@kernel
def judge(verifier: Level, pixels: Array, shape: Array) -> float:
    """About 1 where `shape` lies on a face, about 0 where it does not."""
    values = np.empty(verifier.anchors.shape[1], np.int16)
    probe(verifier, 0, pixels, shape, values)
    return float(predict(verifier.ferns, 0, values)[0])


def mirrored(level: Level, mirror: Array) -> Level:
    """The level for faces turned the other way. It shares its leaves."""
    flip = np.array([-1, 1], F32)
    stages, rows, _ = level.ferns.basis.shape
    basis = (level.ferns.basis.reshape(stages, rows, -1, 2)[:, :, mirror] * flip).reshape(stages, rows, -1)
    return level._replace(
        mean=level.mean[mirror] * flip,
        anchors=mirror[level.anchors].astype(np.uint16),
        offsets=level.offsets * flip,
        ferns=level.ferns._replace(basis=np.ascontiguousarray(basis)),
    )
