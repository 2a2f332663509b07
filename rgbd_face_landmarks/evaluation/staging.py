"""What a robot meets, staged on a real registered frame: a camera that turns, a spoon, a printed face."""

import math
from dataclasses import replace

import cv2
import numpy as np

from ..base.arrays import Array
from ..base.geometry.camera import Camera
from ..base.geometry.depth import millimetres
from ..base.geometry.rotations import from_vector
from ..face import Face
from ..sources.frame import Frame
from .scenes import kinect_steps

PRINT_SIZE = (0.30, 0.42)  # metres: A3
PRINT_KINDS = ("on a wall", "on a held board", "with no depth")
SPOON_GAP = 0.05  # metres before the lips
SPOON_COLOR = (70, 130, 210)
WALL_GREY = 170


def pinhole(frame: Frame) -> Camera:
    if frame.image is None or frame.depth is None or not isinstance(frame.camera, Camera):
        raise ValueError("staged scores need images, and depth that is registered to them")
    return frame.camera


def turned(frame: Frame, rotation: Array) -> Frame:
    """As seen after turning the camera about its centre, which uncovers nothing. It gains a `camera_pose`."""
    camera, pose = pinhole(frame), np.eye(4)
    pose[:3, :3] = rotation
    before = _rays(frame) @ rotation.T
    image, depth = _resampled(frame, camera.project(before))
    return replace(
        frame, image=image, depth=np.rint(depth / before[..., 2]).astype(np.uint16), camera_pose=pose
    )


def rolled(frame: Frame, quarters: int) -> tuple[Frame, Array]:
    """From a camera rolled by quarter turns, and the rotation from the upright optical frame to its own."""
    camera, image, depth = pinhole(frame), frame.image, frame.depth
    assert image is not None
    for _ in range(quarters):
        distortion = list(camera.distortion)
        if len(distortion) >= 4 and not camera.fisheye:
            distortion[2:4] = -distortion[3], distortion[2]
        centre = camera.cy, depth.shape[1] - 1 - camera.cx
        camera = Camera(camera.fy, camera.fx, *centre, distortion, camera.fisheye)
        image, depth = np.rot90(image).copy(), np.rot90(depth).copy()
    return Frame(frame.stamp, image, depth, camera), from_vector(np.array([0, 0, -quarters * math.pi / 2]))


def receded(frame: Frame, face: Face, factor: float) -> Frame:
    """With the face `factor` times as far along its ray. Its relief keeps its size."""
    centre = pinhole(frame).project(face.position)
    image, depth = _resampled(frame, centre + factor * (_pixels(frame) - centre))
    shift = round(1000 * face.position[2] * (factor - 1))
    return replace(frame, image=image, depth=np.where(depth > 0, depth + shift, 0).astype(np.uint16))


def with_spoon(frame: Frame, mouth: Array, radius: float, has_depth: bool) -> Frame:
    """A disc of `radius` metres on a handle, before the point `mouth`."""
    camera, distance = pinhole(frame), mouth[2] - SPOON_GAP
    assert frame.image is not None
    centre, size = np.rint(camera.project(mouth)).astype(int), round(radius * camera.fx / distance)
    mask = np.zeros(frame.depth.shape, np.uint8)
    cv2.circle(mask, centre.tolist(), size, 1, cv2.FILLED)
    cv2.line(mask, centre.tolist(), (centre + size * np.array([-3, 8])).tolist(), 1, max(size // 2, 1))
    image, depth = frame.image.copy(), millimetres(frame.depth)
    image[mask > 0] = SPOON_COLOR if image.ndim == 3 else np.median(image)
    depth[mask > 0] = round(1000 * distance) * has_depth
    return replace(frame, image=image, depth=depth)


def printed(frame: Frame, face: Face, kind: str, distance: float, slant: float) -> Frame:
    """A life-size print of the face, straight ahead and turned by `slant` radians, in an empty room."""
    camera, rays = pinhole(frame), _rays(frame)
    across, down, normal = from_vector(np.array([0, slant, 0])).T
    sheet = distance * normal[2] / np.maximum(rays @ normal, 0.1)
    offsets = rays * sheet[..., None] - (0, 0, distance)
    x, y = offsets @ across, offsets @ down
    on_print = (abs(x) < PRINT_SIZE[0] / 2) & (abs(y) < PRINT_SIZE[1] / 2)
    image, _ = _resampled(frame, camera.project(face.position + np.dstack([x, y, np.zeros_like(x)])))
    image[~on_print] = WALL_GREY
    metres = sheet
    if kind == "on a held board":
        # Whoever holds it before their face shows a round body below it.
        body = (abs(x) < 0.22) & (y > 0.15) & ~on_print
        metres = np.where(on_print, sheet, np.where(body, distance + 0.2 + 2 * x**2, distance + 1.2))
        image[body] = WALL_GREY // 3
    elif kind == "with no depth":
        metres = sheet * ~on_print
    return Frame(frame.stamp, image, kinect_steps(1000 * metres), camera)


def _pixels(frame: Frame) -> Array:
    return np.indices(frame.depth.shape[::-1]).T


def _rays(frame: Frame) -> Array:
    return pinhole(frame).rays(_pixels(frame))


def _resampled(frame: Frame, sources: Array) -> tuple[Array, Array]:
    """The image and the millimetres at these pixels (H, W, 2); outside the frame both are 0."""
    sources = sources.astype(np.float32)
    image = cv2.remap(np.ascontiguousarray(frame.image), sources, None, cv2.INTER_LINEAR)
    return image, cv2.remap(millimetres(frame.depth), sources, None, cv2.INTER_NEAREST)
