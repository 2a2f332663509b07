"""Frames made from real ones: heads moved away from the camera, and a still head under fresh sensor noise."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from ..base.arrays import Array
from ..base.geometry.camera import Camera
from ..base.geometry.depth import millimetres
from ..base.geometry.rotations import from_vector
from ..datasets.sample import Sample
from ..sources.folders.frame_files import KINECT_RATE
from ..sources.frame import Frame
from .running import inputs

# A Kinect v1 measures this over the millimetres, in whole numbers: steps of 3 mm at 1 m and 18 mm at 2.5 m.
DISPARITY_AT_1_MM = 348_000.0
DISPARITY_NOISE = 0.5
GREY_NOISE = 3 / 255
HEAD_REACH = 0.25  # metres from the sellion; the body and the room beyond that stay behind
AZIMUTHS = (-0.3, 0.0, 0.3)  # radians
WALL_GAP = 0.5


def kinect_steps(depth_mm: Array, noise: Array | float = 0.0) -> Array:
    """uint16 millimetres at whole disparities, after adding `noise` to the disparity."""
    disparity = np.maximum(np.rint(DISPARITY_AT_1_MM / np.maximum(depth_mm, 1) + noise), 6)
    return np.where(depth_mm > 0, np.rint(DISPARITY_AT_1_MM / disparity), 0).astype(np.uint16)


def distant_heads(samples: Sequence[Sample], distance: float) -> tuple[Array, Camera, list[Array]]:
    """Up to three heads side by side, their sellions at z = `distance`, before a wall.

    Returns the depth, its camera, and the sellions. Each head slides along its ray and then swings about the
    camera, so the side of it that was recorded is still the side that is seen.
    """
    scene, sellions = None, []
    for sample, azimuth in zip(samples, AZIMUTHS, strict=False):
        _, depth, own_camera = inputs(sample, use_image=False)
        assert sample.position is not None and isinstance(own_camera, Camera)
        if scene is None:
            scene, camera = np.full(depth.shape, 1000 * (distance + WALL_GAP), np.float32), own_camera
        x, _, z = sample.position
        swing = from_vector(np.array([0, azimuth - math.atan2(x, z), 0]))
        sellion = swing @ sample.position
        sellions.append(sellion * distance / sellion[2])
        # Enough points to each pixel that the moved surface has no gaps.
        density = math.ceil(1.5 * z / distance)
        head = _head_points(millimetres(depth) / 1000, own_camera, sample.position, density)
        _paint(scene, camera, (head - sample.position) @ swing.T + sellions[-1])
    assert scene is not None
    return kinect_steps(scene), camera, sellions


def still_frames(frame: Frame, count: int, seed: int = 0) -> Iterator[Frame]:
    """One frame again and again, each time with a Kinect v1's depth noise, ragged edges, and image noise."""
    rng = np.random.default_rng(seed)
    depth = millimetres(frame.depth).astype(np.float32)
    height, width = depth.shape
    columns, rows = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))

    def blotches() -> Array:
        """Unit noise that neighbouring pixels share, as they share the sensor's matching window."""
        coarse = rng.standard_normal((height // 4 + 1, width // 4 + 1), dtype=np.float32)
        smooth = cv2.resize(coarse, (width, height))
        return np.asarray(smooth / smooth.std())

    for index in range(count):
        across, down = columns + 0.5 * blotches(), rows + 0.5 * blotches()
        ragged = cv2.remap(depth, across, down, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        image = frame.image
        if image is not None:
            grain = GREY_NOISE * float(image.max()) * rng.standard_normal(image.shape, dtype=np.float32)
            image = np.clip(np.rint(image + grain), 0, np.iinfo(image.dtype).max).astype(image.dtype)
        yield Frame(
            index / KINECT_RATE, image, kinect_steps(ragged, DISPARITY_NOISE * blotches()), frame.camera
        )


def _head_points(metres: Array, camera: Camera, sellion: Array, density: int) -> Array:
    rows, columns = np.nonzero(abs(metres - sellion[2]) < HEAD_REACH)
    z = metres[rows, columns, None]
    near = np.linalg.norm(camera.rays(np.column_stack([columns, rows])) * z - sellion, axis=1) < HEAD_REACH
    within_pixel = (np.indices((density, density)).reshape(2, -1).T + 0.5) / density - 0.5
    pixels = np.column_stack([columns, rows])[near] + within_pixel[:, None]
    return (camera.rays(pixels) * z[near]).reshape(-1, 3)


def _paint(scene: Array, camera: Camera, points: Array) -> None:
    """Give each pixel the point nearest to its centre: a sensor samples a surface, it does not dilate it."""
    pixels = camera.project(points)
    whole = np.rint(pixels).astype(np.intp)
    order = np.argsort(np.square(pixels - whole).sum(axis=1))
    order = order[((whole[order] >= 0) & (whole[order] < scene.shape[::-1])).all(axis=1)]
    cells, first = np.unique(whole[order, 1] * scene.shape[1] + whole[order, 0], return_index=True)
    scene.flat[cells] = np.minimum(scene.flat[cells], 1000 * points[order[first], 2])
