"""Pose-conditional cascades, blended by a Gaussian kernel on yaw (Zhang IV-C)."""

import math
from typing import NamedTuple

import numpy as np

from ..kernels import Array
from .cascade import Level, mirrored, regress
from .scheme import MIRROR

NEGLIGIBLE = 0.4  # views that weigh less than this share of the nearest one are skipped


class View(NamedTuple):
    yaw: float
    levels: tuple[Level, ...]


class Landmarker(NamedTuple):
    starts: Array  # (K, N, 3) in the face frame, the most typical first; flat unless `posed`
    posed: bool  # whether it learned from faces of known rotation
    bandwidth: float  # of the kernel on yaw, in radians
    views: tuple[View, ...]  # of yaw 0 and up


def with_mirror_views(landmarker: Landmarker) -> Landmarker:
    """Faces are symmetric, so each stored view serves the opposite yaw too."""
    turned = [view for view in landmarker.views if view.yaw > 0]
    opposite = [View(-view.yaw, tuple(mirrored(level, MIRROR) for level in view.levels)) for view in turned]
    return landmarker._replace(views=(*landmarker.views, *opposite))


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
        shapes, skip = starts.copy(), skipped_stages
        for level in view.levels:
            if skip < len(level.anchors):
                regress(level, max(skip, 0), pixels, shapes)
            skip -= len(level.anchors)
        total += weight
        blend = _combine(shapes) if blend is None else blend + (_combine(shapes) - blend) * (weight / total)
    assert blend is not None
    return blend


def _combine(shapes: Array) -> Array:
    """The mean of the middle results, so that a start that went astray does not count."""
    if len(shapes) == 1:
        return shapes[0]
    trim = (len(shapes) + 1) // 4
    return np.sort(shapes, axis=0)[trim : len(shapes) - trim].mean(0)
