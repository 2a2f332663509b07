"""A camera's calibration, and a pair of cameras whose depth is not registered to the image."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from . import lens

FOCAL_RANGE = (10.0, 100_000.0)


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels. `distortion` is OpenCV's k1 k2 p1 p2 k3 k4 k5 k6, or a fisheye's k1-k4."""

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: Sequence[float] = ()
    fisheye: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "distortion", tuple(float(k) for k in np.ravel(self.distortion)))
        low, high = FOCAL_RANGE
        if not (low <= self.fx <= high and low <= self.fy <= high):
            raise ValueError(
                f"focal lengths must be {low:g} to {high:g} pixels, not fx={self.fx}, fy={self.fy}; "
                "is the camera calibrated?"
            )
        if not (abs(self.cx) <= high and abs(self.cy) <= high):
            raise ValueError(f"the principal point must be in pixels, not cx={self.cx}, cy={self.cy}")
        if any(self.distortion[8:]) or not all(abs(k) < 1e4 for k in self.distortion):
            raise ValueError(f"distortion must be at most 8 finite coefficients, not {self.distortion}")

    @cached_property
    def lens(self) -> Array:
        """The calibration as kernels take it."""
        kind = lens.FISHEYE if self.fisheye else lens.RATIONAL if any(self.distortion) else lens.PINHOLE
        coefficients = (*self.distortion, *[0.0] * 8)[:8]
        return np.array([self.fx, self.fy, self.cx, self.cy, *coefficients, kind], dtype=np.float64)

    def project(self, points: ArrayLike) -> Array:
        """Pixels (..., 2) of points (..., 3) in the optical frame."""
        flat = np.array(points, dtype=np.float64, order="C")
        return lens.project(self.lens, flat.reshape(-1, 3)).reshape(*flat.shape[:-1], 2)

    def rays(self, pixels: ArrayLike) -> Array:
        """The points (..., 3) at z = 1 that project to pixels (..., 2)."""
        flat = np.array(pixels, dtype=np.float64, order="C")
        return lens.rays(self.lens, flat.reshape(-1, 2)).reshape(*flat.shape[:-1], 3)


@dataclass(frozen=True, eq=False)
class Rig:
    """Two cameras, with `X_image = rotation @ X_depth + translation` in metres."""

    image_camera: Camera
    depth_camera: Camera
    rotation: Array = field(default_factory=lambda: np.eye(3))
    translation: Array = field(default_factory=lambda: np.zeros(3))

    def __post_init__(self) -> None:
        rotation = np.array(self.rotation, dtype=np.float64, order="C")
        translation = np.array(self.translation, dtype=np.float64).ravel()
        orthonormal = rotation.shape == (3, 3) and np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-2)
        if not orthonormal or np.linalg.det(rotation) < 0:
            raise ValueError(f"rotation must be a 3x3 rotation matrix, not {rotation.tolist()}")
        if translation.shape != (3,) or not np.linalg.norm(translation) <= 2.0:
            raise ValueError(
                f"translation must be 3 values in metres, within 2 m, not {translation.tolist()}"
            )
        object.__setattr__(self, "rotation", rotation)
        object.__setattr__(self, "translation", translation)

    @cached_property
    def depth_to_image(self) -> Array:
        """The transform as a (3, 4) pose."""
        return np.column_stack([self.rotation, self.translation])

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Rig)
            and (self.image_camera, self.depth_camera) == (other.image_camera, other.depth_camera)
            and np.array_equal(self.depth_to_image, other.depth_to_image)
        )
