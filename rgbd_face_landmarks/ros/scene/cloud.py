"""A frame as coloured points."""

import math
from functools import lru_cache

import numpy as np

from ...base.arrays import Array
from ...base.geometry.camera import Camera, Rig
from ...base.geometry.depth import millimetres
from ...drawing import to_picture
from ...sources.frame import Frame

MOST_POINTS = 110_000


def image_camera(frame: Frame) -> Camera:
    return frame.camera.image_camera if isinstance(frame.camera, Rig) else frame.camera


def coloured_points(frame: Frame) -> tuple[Array, Array]:
    """A grid of points (H, W, 3) in the results' frame, and their BGR colours (H, W, 3).

    A point is NaN where there is no depth, or where the image does not show it.
    """
    rig = frame.camera if isinstance(frame.camera, Rig) else None
    step = math.ceil(math.sqrt(frame.depth.size / MOST_POINTS))
    depth = millimetres(frame.depth[::step, ::step])
    metres = np.where(depth, depth * np.float32(0.001), np.float32("nan"))
    points = _rays(rig.depth_camera if rig else frame.camera, frame.depth.shape, step) * metres[..., None]
    if frame.image is None:
        return points, to_picture(None, depth)
    if rig is None:
        return points, to_picture(frame.image[::step, ::step])

    points = points @ rig.rotation.T.astype(np.float32) + rig.translation.astype(np.float32)
    x, y = np.moveaxis(np.nan_to_num(rig.image_camera.project(points), nan=-1).round(), 2, 0)
    height, width = frame.image.shape[:2]
    shown = (depth > 0) & (x >= 0) & (x < width) & (y >= 0) & (y < height)
    points[~shown] = np.nan
    return points, to_picture(
        frame.image[np.where(shown, y, 0).astype(int), np.where(shown, x, 0).astype(int)]
    )


@lru_cache(maxsize=1)
def _rays(camera: Camera, shape: tuple[int, int], step: int) -> Array:
    pixels = np.meshgrid(np.arange(0, shape[1], step), np.arange(0, shape[0], step))
    return camera.rays(np.dstack(pixels)).astype(np.float32)
