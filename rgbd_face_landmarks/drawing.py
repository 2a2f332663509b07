"""Faces drawn on a picture."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from .base.arrays import Array
from .base.files import replacing
from .base.geometry.camera import Camera, Rig
from .face import Face

Color = tuple[int, int, int]  # blue, green, red

# The 68 points as strokes: jaw, brows, bridge, nostrils, then the closed ones: eyes, outer and inner lips.
STROKES = (
    *([*range(first, last + 1)] for first, last in ((0, 16), (17, 21), (22, 26), (27, 30), (31, 35))),
    *([*range(first, last + 1), first] for first, last in ((36, 41), (42, 47), (48, 59), (60, 67))),
)
_SEGMENTS = np.array([pair for stroke in STROKES for pair in pairwise(stroke)])
ID_COLORS = ((80, 230, 80), (255, 200, 60), (60, 200, 255), (230, 120, 255), (200, 255, 140), (120, 140, 255))
AXIS_COLORS = ((60, 60, 255), (60, 255, 60), (255, 120, 60))  # x red, y green, z blue, as in rviz
AXIS_LENGTH = 0.08
GAZE_COLOR, GAZE_LENGTH = (0, 240, 255), 0.15
PUPIL_COLOR = (255, 255, 255)
HIDDEN = (130, 130, 130)
_SHIFT = 4  # OpenCV draws at sixteenths of a pixel


def to_picture(image: Array | None, depth: Array | None = None) -> Array:
    """A new 8-bit BGR picture to draw on: the image, tone-mapped if it has 16 bits, or else the depth."""
    if image is not None and image.dtype == np.uint8:
        return (
            np.array(image[..., :3], order="C")
            if image.ndim == 3
            else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
        )
    if image is not None:
        white = max(float(np.percentile(image[::4, ::4], 99.5)), 1.0)
        return to_picture((255 * np.sqrt(np.minimum(image / white, 1))).astype(np.uint8))
    if depth is None:
        raise ValueError("there is neither an image nor depth to show")
    metres = depth / 1000 if depth.dtype.kind in "ui" else np.nan_to_num(depth, posinf=0, neginf=0)
    # A fixed scale, so that a video does not flicker, with most of its contrast near the camera.
    nearness = np.sqrt(0.6 / np.maximum(metres, 0.6))
    # Relief, as if lit from the top left: distance alone hides a face's few centimetres.
    surface = cv2.GaussianBlur(nearness.astype(np.float32), (0, 0), 1.2)
    slope = (cv2.Sobel(surface, -1, 1, 0) + cv2.Sobel(surface, -1, 0, 1)) / np.maximum(surface, 0.01)
    light = 0.75 + 0.25 * np.tanh(80 * slope)
    picture = cv2.applyColorMap((255 * nearness * light).astype(np.uint8), cv2.COLORMAP_BONE)
    picture[metres <= 0] = 0
    return picture


def annotated(image: Array | None, depth: Array | None, faces: Iterable[Face], camera: Camera | Rig) -> Array:
    """A new picture of a frame with its faces."""
    if image is None and isinstance(camera, Rig):
        camera = camera.depth_camera
    return draw_faces(to_picture(image, depth), faces, camera)


def save_picture(bgr: Array, path: Path) -> None:
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise ValueError(f"{path}: a picture must end in .png or .jpg")
    with replacing(path) as temporary:
        # Python reports a failed write, and takes any file name; cv2.imwrite does neither.
        temporary.write_bytes(cv2.imencode(path.suffix, bgr)[1].tobytes())


def draw_faces(bgr: Array, faces: Iterable[Face], camera: Camera | Rig) -> Array:
    """Draw each face's landmarks, axes, pupils, gaze and id in place, and return the picture.

    The picture is the image's. To draw faces found without one, pass the depth camera.
    """
    lens = camera.image_camera if isinstance(camera, Rig) else camera
    for face in faces:
        color = ID_COLORS[face.id % len(ID_COLORS)]
        left, top, right, bottom = face.box
        weight = int(np.clip(round(max(right - left, bottom - top) / 130), 1, 8))
        if len(face.landmarks) == 68:
            segments = _fixed(face.landmarks)[_SEGMENTS[face.visible[_SEGMENTS].all(axis=1)]]
            cv2.polylines(bgr, list(segments), False, color, weight, cv2.LINE_AA, _SHIFT)
        draw_points(bgr, face.landmarks[~face.visible], HIDDEN, 0.8 * weight)
        draw_points(bgr, face.landmarks[face.visible], color, weight)
        origin = lens.project(face.position)
        tips = lens.project(face.position + AXIS_LENGTH * face.rotation.T)
        for tip, axis_color in reversed([*zip(tips, AXIS_COLORS, strict=True)]):
            _line(bgr, origin, tip, axis_color, weight + 1)
        _draw_eyes(bgr, face, lens, weight)
        label = f"{face.id}: {'' if face.has_depth else '~'}{np.linalg.norm(face.position):.2f} m"
        draw_text(bgr, label, (left, top - 0.3 * (bottom - top)), color, 0.3 + 0.15 * weight)
    return bgr


def _draw_eyes(bgr: Array, face: Face, lens: Camera, weight: int) -> None:
    if face.gaze is not None:
        eyes = np.array([face.points[36:42].mean(axis=0), face.points[42:48].mean(axis=0)])
        starts, ends = (
            lens.project(eyes),
            lens.project(eyes + min(GAZE_LENGTH, face.position[2] / 2) * face.gaze),
        )
        for start, line in zip(starts if face.pupils is None else face.pupils, ends - starts, strict=True):
            _line(bgr, start, start + line, GAZE_COLOR, weight)
    if face.pupils is not None:
        draw_points(bgr, face.pupils, PUPIL_COLOR, 1.2 * weight)


def draw_points(bgr: Array, pixels: Array, color: Color, radius: float = 1.0) -> None:
    for pixel in _fixed(pixels).tolist():
        cv2.circle(bgr, pixel, round(radius * 2**_SHIFT), color, cv2.FILLED, cv2.LINE_AA, _SHIFT)


def draw_text(bgr: Array, text: str, corner: tuple[float, float], color: Color, scale: float = 0.4) -> None:
    """Text on a dark strip whose bottom left is `corner`, moved inside the picture."""
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    x = int(max(0, min(corner[0], bgr.shape[1] - width)))
    y = int(max(height + 1, min(corner[1], bgr.shape[0] - below)))
    cv2.rectangle(bgr, (x - 1, y - height - 1), (x + width, y + below), (0, 0, 0), cv2.FILLED)
    cv2.putText(bgr, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, scale, color, 1, cv2.LINE_AA)


def _line(bgr: Array, start: Array, end: Array, color: Color, weight: int) -> None:
    cv2.line(bgr, *_fixed(np.array([start, end])).tolist(), color, weight, cv2.LINE_AA, _SHIFT)


def _fixed(pixels: Array) -> Array:
    return np.rint(np.clip(np.nan_to_num(pixels), -30_000, 30_000) * 2**_SHIFT).astype(np.int32)
