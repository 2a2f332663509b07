"""A face's region and pictures, framed as ROS4HRI's other nodes expect: from the forehead to the chin."""

import cv2
import numpy as np

from ..base.arrays import Array
from ..drawing import to_picture
from ..face import Face
from ..sources.frame import Frame
from .markers import EYES

_BROWS, _CHIN = slice(17, 27), 8
_FOREHEAD = 0.25  # of the way from the chin to the brows


def frame_size(frame: Frame) -> Array:
    """Width and height of the picture that the landmarks are in."""
    return np.array(np.shape(frame.depth if frame.image is None else frame.image)[1::-1])


def region(face: Face, size: Array) -> Array:
    """Two corners in whole pixels, inside the image and at least a pixel apart."""
    return _bounds(_outline(face), size)


def crop(frame: Frame, face: Face, size: tuple[int, int], level: bool) -> Array:
    """A BGR picture of `size`, with the face's region centred on black. `level` levels the eyes first."""
    outline, whole = _outline(face), frame_size(frame)
    if level:
        across = face.landmarks[EYES[1]].mean(0) - face.landmarks[EYES[0]].mean(0)
        angle = np.arctan2(across[1], across[0])
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        turned = outline @ turn.T
        first, last = np.floor(turned.min(0)), np.ceil(turned.max(0))
        corners = np.array([(x, y) for x in (first[0], last[0]) for y in (first[1], last[1])]) @ turn
        window = _bounds(corners, whole)
        warp = np.column_stack([turn, turn @ window[0] - first])
        picture = cv2.warpAffine(_picture(frame, window), warp, (last - first + 1).astype(int).tolist())
    else:
        picture = _picture(frame, _bounds(outline, whole))
    extent = np.array(picture.shape[1::-1])
    scale = (size / extent).min()
    width, height = np.maximum(1, np.rint(extent * scale)).astype(int).tolist()
    padded = np.zeros((size[1], size[0], 3), np.uint8)
    x, y = (size[0] - width) // 2, (size[1] - height) // 2
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    padded[y : y + height, x : x + width] = cv2.resize(picture, (width, height), interpolation=method)
    return padded


def _outline(face: Face) -> Array:
    """The landmarks, which end at the brows, and points on the forehead."""
    brows = face.landmarks[_BROWS]
    return np.vstack([face.landmarks, brows + _FOREHEAD * (brows.mean(0) - face.landmarks[_CHIN])])


def _bounds(pixels: Array, size: Array) -> Array:
    first = np.clip(np.floor(pixels.min(0)), 0, size - 1)
    return np.array([first, np.clip(np.ceil(pixels.max(0)) + 1, first + 1, size)], dtype=int)


def _picture(frame: Frame, corners: Array) -> Array:
    (left, top), (right, bottom) = corners
    image, depth = (
        each if each is None else each[top:bottom, left:right] for each in (frame.image, frame.depth)
    )
    return to_picture(image, depth)
