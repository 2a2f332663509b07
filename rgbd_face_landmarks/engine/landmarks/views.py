"""Pose-conditional cascades, blended by a Gaussian kernel on yaw (Zhang IV-C)."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.kernels import kernel
from ...model.stages import Cascade, Landmarker, View
from .cascade import mirrored, regress

NEGLIGIBLE = 0.4  # views that weigh less than this share of the nearest one are skipped


def with_mirror_views(landmarker: Landmarker) -> Landmarker:
    """Faces are symmetric, so each stored view serves the opposite yaw too, and the frontal one twice."""
    mirror = landmarker.mirror
    if mirror is None:
        return landmarker
    views = []
    for yaw, cascades in landmarker.views:
        opposite = tuple(tuple(mirrored(level, mirror) for level in levels) for levels in cascades)
        views += [View(yaw, cascades), View(-yaw, opposite)] if yaw else [View(yaw, cascades + opposite)]
    return landmarker._replace(views=tuple(views))


def view_yaw(rotation: Array) -> float:
    """Yaw that does not change when the image rolls. `rotation` is relative to the viewing ray."""
    return math.asin(min(max(rotation[2, 1], -1.0), 1.0))


def locate(
    landmarker: Landmarker, pixels: Array, starts: Array, yaw: float, skipped_stages: int = 0
) -> Array:
    """Landmarks (N, 2) in a crop, from `starts` (K, N, 2). Close starts may skip the first stages."""
    exponents = [((yaw - view.yaw) / landmarker.bandwidth) ** 2 / 2 for view in landmarker.views]
    nearest, total, blend = min(exponents), 0.0, None
    for view, exponent in zip(landmarker.views, exponents, strict=True):
        weight = math.exp(nearest - exponent)
        if weight < NEGLIGIBLE:
            continue
        shapes, share = starts.copy(), -(-len(starts) // len(view.cascades))
        for first, cascade in zip(range(0, len(starts), share), view.cascades, strict=False):
            _run(cascade, pixels, shapes[first : first + share], skipped_stages)
        total += weight
        blend = _combine(shapes) if blend is None else _towards(blend, _combine(shapes), weight / total)
    assert blend is not None
    return blend


def _run(cascade: Cascade, pixels: Array, shapes: Array, skip: int) -> None:
    for level in cascade:
        if skip < len(level.anchors):
            regress(level, max(skip, 0), pixels, shapes)
        skip -= len(level.anchors)


@kernel
def _towards(shape: Array, other: Array, share: float) -> Array:
    between = np.empty_like(shape)
    for i in range(len(shape)):
        for k in range(2):
            between[i, k] = shape[i, k] + share * (other[i, k] - shape[i, k])
    return between


def _combine(shapes: Array) -> Array:
    """The mean of the middle results, so that a start that went astray does not count."""
    if len(shapes) == 1:
        return shapes[0]
    if len(shapes) == 2:
        return _towards(shapes[0], shapes[1], 0.5)
    trim = (len(shapes) + 1) // 4
    return np.sort(shapes, axis=0)[trim : len(shapes) - trim].mean(0)
