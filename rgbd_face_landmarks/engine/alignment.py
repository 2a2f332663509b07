"""Landmarks in a box that the caller gives: steps 2 and 4 to 6, with no detector."""

import numpy as np

from ..base.arrays import Array
from ..base.geometry.depth import millimetres
from ..base.geometry.rotations import FACING_CAMERA, from_angles, from_vector
from ..model.stages import DEPTH, SIZE, Model
from .landmarks.cascade import judge
from .landmarks.crop import Crop, crop_around, sample_depth
from .landmarks.starts import aligned_starts, boxed_starts, rotation_of
from .landmarks.views import locate, view_yaw
from .pose.evidence import SURE_IMAGE_SCORE
from .pose.image_pose import image_rotation

PER_RADIAN, PER_BOX_SIDE = 0.2, 8.0  # what disagreement takes from a verifier's score
OTHER_YAWS = np.radians([0, -35, 35, -68, 68])


def crop_of(image: Array | None, depth: Array | None, points: Array) -> Crop:
    """The crop around some points of an image and its registered depth."""
    crop = crop_around(image, points)
    if depth is not None:
        left, top = np.clip(crop.origin, 0, depth.shape[::-1]).astype(int).tolist()
        right, bottom = np.clip(crop.origin + SIZE * crop.step + 1, 0, depth.shape[::-1]).astype(int).tolist()
        window = millimetres(depth[top:bottom, left:right])
        sample_depth(window, crop.origin[0] - left, crop.origin[1] - top, crop.step, crop.pixels[DEPTH])
    return crop


def align_in_box(model: Model, image: Array | None, depth: Array | None, corners: Array) -> Array:
    """Landmarks (N, 2) of the face whose extent is about `corners` (2, 2)."""
    landmarker = model.landmarker
    crop = crop_of(image, depth, corners)
    pixels, box = crop.pixels, crop.from_image(corners)

    def from_box(rotation: Array) -> Array:
        starts = boxed_starts(landmarker.starts @ rotation[:2].T, box, not landmarker.posed)
        return locate(landmarker, pixels, starts, view_yaw(rotation))

    if not landmarker.posed:
        return crop.to_image(from_box(FACING_CAMERA))

    def again(shape: Array) -> Array:
        """The first result shows the rotation far better than the box did."""
        rotation = rotation_of(landmarker.starts[0], shape)
        starts = aligned_starts(landmarker, len(landmarker.starts), rotation, shape.astype(np.float64))
        return locate(landmarker, pixels, starts, view_yaw(rotation))

    guess = image_rotation(model.image_pose, pixels) if model.image_pose else FACING_CAMERA
    shape = again(from_box(guess))
    verifier = model.image_verifier
    if verifier and judge(verifier, pixels, shape) < SURE_IMAGE_SCORE:
        lean = from_vector(np.array([0, 0, np.arctan2(guess[0, 2], -guess[1, 2])]))
        shapes = [shape, *[again(from_box(lean @ from_angles(yaw, 0, 0))) for yaw in OTHER_YAWS]]

        def merit(shape: Array) -> float:
            """Where the image is unclear, the box and the first guess still say something."""
            turn = abs(view_yaw(rotation_of(landmarker.starts[0], shape)) - view_yaw(guess))
            misfit = np.abs([shape.min(0), shape.max(0)] - box).mean() / np.ptp(box, axis=0).mean()
            return float(judge(verifier, pixels, shape) - PER_RADIAN * turn - PER_BOX_SIDE * misfit)

        shape = max(shapes, key=merit)
    return crop.to_image(shape)
