"""One frame as the caller gave it, checked."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Array, ReadOnly
from ..base.geometry.camera import Camera, Rig
from ..base.geometry.depth import DEPTH_KINDS, readable
from ..base.kernels import kernel
from ..base.limits import check_size

SAME_PLACE = np.eye(3, 4)
NO_DEPTH = np.zeros((0, 0), np.uint16)
_UINT8 = np.dtype(np.uint8)


class Shot(NamedTuple):
    """Where one of image and depth is missing, the other's camera stands in for its camera."""

    picture: Array | None  # the image as kernels take it: (H, W, C) uint8 and contiguous
    depth: Array  # NO_DEPTH for the image alone
    image_lens: Array
    depth_lens: Array
    depth_to_image: Array  # (3, 4)

    @property
    def image_size(self) -> tuple[int, ...]:
        return (self.depth if self.picture is None else self.picture).shape[:2]


@kernel
def _tone_mapped(linear: ReadOnly) -> Array:
    """16-bit infrared is linear and of any gain: expose for its highlights, and give it a camera's gamma."""
    flat, counts = linear.ravel(), np.zeros(257, np.int64)
    for i in range(0, len(flat), len(flat) // 2000 + 1):
        counts[int(math.sqrt(flat[i]))] += 1
        counts[256] += 1
    white, above = 255, 0
    while white > 0 and above + counts[white] <= counts[256] // 100:
        white, above = white - 1, above + counts[white]
    picture, gain = np.empty(linear.shape, np.uint8), np.float32(230 / (white + 1))
    levels = picture.ravel()
    for i in range(len(flat)):
        levels[i] = np.int32(min(math.sqrt(np.float32(flat[i])) * gain, np.float32(255)))
    return picture


def _in_memory_order(image: Array) -> Array:
    if image.strides[2] < 0 and image.shape[2] == 3:
        image = image[..., ::-1]
    if image.shape[2] == 3 and image.strides == (4 * image.shape[1], 4, 1):
        # The colours of an image with alpha. No kernel reads the last pixel's fourth channel.
        return np.lib.stride_tricks.as_strided(image, (*image.shape[:2], 4))
    return image


def picture_of(image: Array) -> Array:
    """No copy is made of the usual image, whatever the order of its colours, and with or without alpha."""
    if image.ndim == 2:
        image = image[..., None]
    if image.dtype is not _UINT8 and image.itemsize == 2:
        image = _tone_mapped(np.require(_in_memory_order(image), np.uint16, ["C", "A"]))
    elif not image.flags.c_contiguous:
        image = np.ascontiguousarray(_in_memory_order(image))
    return image


def _plain(array: Array) -> Array:
    return array if type(array) is np.ndarray else np.asarray(array)


def _described(array: object) -> str:
    return f"{array.dtype} {array.shape}" if isinstance(array, np.ndarray) else type(array).__name__


def checked_image(image: object) -> Array:
    if not (
        isinstance(image, np.ndarray)
        and (image.dtype is _UINT8 or (image.dtype.kind == "u" and image.itemsize <= 2))
        and (len(shape := image.shape) == 2 or shape[2:] in ((3,), (4,), (1,)))
    ):
        raise ValueError(
            f"the image must be a uint8 or uint16 array of 1, 3 or 4 channels, not {_described(image)}"
        )
    check_size("image", shape[1], shape[0])
    return _plain(image)


def checked_depth(depth: object) -> Array:
    if not (
        isinstance(depth, np.ndarray)
        and (depth.dtype in DEPTH_KINDS or depth.dtype.kind == "f" or depth.dtype.str[1:] == "u2")
        and (len(shape := depth.shape) == 2 or shape[2:] == (1,))
    ):
        raise ValueError(
            f"depth must be a 2-D array of uint16 millimetres or float metres, not {_described(depth)}"
        )
    check_size("depth", shape[1], shape[0])
    return readable(_plain(depth if len(shape) == 2 else depth[..., 0]))


def check_registered(image: Array, depth: Array) -> None:
    if image.shape[:2] != depth.shape:
        raise ValueError(
            f"the image is {image.shape[1]}x{image.shape[0]} "
            f"but the depth is {depth.shape[1]}x{depth.shape[0]}; "
            "depth must be registered to the image, or the camera must be a Rig"
        )


def checked_shot(image: Array | None, depth: Array | None, camera: Camera | Rig) -> Shot:
    if not isinstance(camera, (Camera, Rig)):
        raise ValueError(f"the camera must be a Camera or a Rig, not {type(camera).__name__}")
    if image is None:
        if depth is None:
            raise ValueError("the image and the depth cannot both be None")
        lens = (camera.depth_camera if isinstance(camera, Rig) else camera).lens
        return Shot(None, checked_depth(depth), lens, lens, SAME_PLACE)
    image = checked_image(image)
    lens = (camera.image_camera if isinstance(camera, Rig) else camera).lens
    if depth is None:
        return Shot(picture_of(image), NO_DEPTH, lens, lens, SAME_PLACE)
    depth = checked_depth(depth)
    if isinstance(camera, Rig):
        return Shot(picture_of(image), depth, lens, camera.depth_camera.lens, camera.depth_to_image)
    check_registered(image, depth)
    return Shot(picture_of(image), depth, lens, lens, SAME_PLACE)


@kernel
def _is_rigid(pose: Array) -> bool:
    """Whether a pose's columns are at right angles, of unit length, and right-handed."""
    miss = 0.0
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        miss += abs(pose[j, 0] * pose[k, 1] - pose[k, 0] * pose[j, 1] - pose[i, 2]) + 1e-12 * abs(pose[i, 3])
        miss += abs(pose[0, i] ** 2 + pose[1, i] ** 2 + pose[2, i] ** 2 - 1)
    return miss < 0.03


def checked_pose(camera_pose: ArrayLike) -> Array:
    """A copy, as (3, 4)."""
    matrix = np.array(camera_pose, np.float64, order="C")
    if not (matrix.shape == (4, 4) and matrix[3].tolist() == [0, 0, 0, 1] and _is_rigid(matrix[:3])):
        raise ValueError(
            f"camera_pose must be a 4x4 matrix of a rotation and a translation, not {matrix.tolist()}"
        )
    return matrix[:3]
