"""Cascade shape regression on intensity and plane-compensated depth (Cao 2.2-2.3, Zhang IV-A and B)."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.kernels import inline, kernel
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
    return min(coordinate, F32(SIZE - 1.001)) if coordinate > 0 else F32(0)  # type: ignore[return-value]


@inline
def _bilinear(channel: Array, u: float, v: float) -> float:
    x, y = np.uint32(u), np.uint32(v)
    across, down = u - F32(x), v - F32(y)
    a, b, c, d = (
        F32(channel[y, x]),
        F32(channel[y, x + 1]),
        F32(channel[y + 1, x]),
        F32(channel[y + 1, x + 1]),
    )
    upper, lower = a + across * (b - a), c + across * (d - c)
    return upper + down * (lower - upper)  # type: ignore[return-value]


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
    a, b = F32(turn[0]), F32(turn[1])
    grey, depth = pixels[GREY], pixels[DEPTH]
    us, vs, read = np.empty(len(anchors), F32), np.empty(len(anchors), F32), np.empty(greys, F32)
    for i in range(len(anchors)):
        us[i] = _clamped(shape[anchors[i], 0] + a * offsets[i, 0] - b * offsets[i, 1])
        vs[i] = _clamped(shape[anchors[i], 1] + b * offsets[i, 0] + a * offsets[i, 1])
    for i in range(greys):
        read[i] = _bilinear(grey, us[i], vs[i])
    total = squares = F32(0)
    for i in range(greys):
        read[i] = math.sqrt(read[i] + F32(2))
        total, squares = total + read[i], squares + read[i] * read[i]
    # In units of the probes' own contrast, so that thresholds hold in any light.
    gain = F32(100 / math.sqrt(abs(squares - total * total / max(greys, 1)) / max(greys, 1) + 0.02))
    for i in range(greys):
        values[i] = np.int32(read[i] * gain)
    if greys < len(anchors):
        slope_x, slope_y = _face_slope(depth, shape)
        for i in range(greys, len(anchors)):
            plane = slope_x * us[i] + slope_y * vs[i]
            values[i] = np.int32(4 * (_bilinear(depth, us[i], vs[i]) - level.attenuation * plane))
    return a, b  # type: ignore[return-value]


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
