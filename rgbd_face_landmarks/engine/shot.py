"""One frame as the caller gave it, checked. Nothing is copied or converted here."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.geometry.camera import Camera, Rig
from ..base.limits import MAX_IMAGE_PIXELS, MAX_IMAGE_SIDE

SAME_PLACE = np.eye(3, 4)


class Shot(NamedTuple):
    """Without an image, the depth camera stands in for the image camera."""

    image: Array | None
    depth: Array
    image_lens: Array
    depth_lens: Array
    depth_to_image: Array

    @property
    def image_size(self) -> tuple[int, ...]:
        return (self.depth if self.image is None else self.image).shape[:2]


def _check_size(name: str, array: Array) -> None:
    height, width = array.shape[:2]
    if not (
        0 < height <= MAX_IMAGE_SIDE and 0 < width <= MAX_IMAGE_SIDE and height * width <= MAX_IMAGE_PIXELS
    ):
        raise ValueError(
            f"the {name} is {width}x{height}; sides must be 1 to {MAX_IMAGE_SIDE}, "
            f"with at most {MAX_IMAGE_PIXELS} pixels"
        )


def _described(array: object) -> str:
    return f"{array.dtype} {array.shape}" if isinstance(array, np.ndarray) else type(array).__name__


def checked_image(image: object) -> Array:
    if not (
        isinstance(image, np.ndarray)
        and image.dtype.kind == "u"
        and image.itemsize <= 2
        and (image.ndim == 2 or (image.ndim == 3 and image.shape[2] in (1, 3, 4)))
    ):
        raise ValueError(
            f"the image must be a uint8 or uint16 array of 1, 3 or 4 channels, not {_described(image)}"
        )
    _check_size("image", image)
    return np.asarray(image) if image.dtype.isnative else image.astype(np.uint16)


def checked_depth(depth: object) -> Array:
    if not (
        isinstance(depth, np.ndarray)
        and (depth.dtype.kind == "f" or (depth.dtype.kind == "u" and depth.itemsize == 2))
        and (depth.ndim == 2 or depth.shape[2:] == (1,))
    ):
        raise ValueError(
            f"depth must be a 2-D array of uint16 millimetres or float metres, not {_described(depth)}"
        )
    _check_size("depth", depth)
    return np.asarray(depth if depth.ndim == 2 else depth[..., 0])


def check_registered(image: Array, depth: Array) -> None:
    if image.shape[:2] != depth.shape:
        raise ValueError(
            f"the image is {image.shape[1]}x{image.shape[0]} "
            f"but the depth is {depth.shape[1]}x{depth.shape[0]}; "
            "depth must be registered to the image, or the camera must be a Rig"
        )


def checked_shot(image: Array | None, depth: Array, camera: Camera | Rig) -> Shot:
    image, depth = None if image is None else checked_image(image), checked_depth(depth)
    if isinstance(camera, Rig):
        if image is not None:
            return Shot(
                image, depth, camera.image_camera.lens, camera.depth_camera.lens, camera.depth_to_image
            )
        camera = camera.depth_camera
    elif not isinstance(camera, Camera):
        raise ValueError(f"the camera must be a Camera or a Rig, not {type(camera).__name__}")
    elif image is not None:
        check_registered(image, depth)
    return Shot(image, depth, camera.lens, camera.lens, SAME_PLACE)
