"""Landmarks in a box that the caller gives: step 4, with no detector and more patience."""

import math

import numpy as np

from ..base.arrays import Array
from ..base.geometry.camera import Camera
from ..base.geometry.depth import millimetres
from ..base.geometry.lens import FX, FY
from ..base.geometry.rotations import FACING_CAMERA, from_angles, from_vector
from ..model.network import Network
from ..model.scheme import MIRROR
from ..model.stages import DEPTH, SIZE, Model
from .features.parts import read_parts
from .landmarks.cascade import judge
from .landmarks.crop import Crop, crop_around, sample_depth
from .landmarks.locating import SURE, trust_in
from .landmarks.reader import Reading, read_face
from .landmarks.starts import aligned_starts, boxed_starts, rotation_of
from .landmarks.views import locate, view_yaw
from .looking import centred_reading
from .networks.frames import frame_at, moved_frame
from .pose.image_pose import image_rotation
from .shot import picture_of

PER_RADIAN, PER_BOX_SIDE = 0.2, 8.0  # what disagreement takes from a verifier's score
OTHER_YAWS = np.radians([0, -35, 35, -68, 68])
FROM_AFAR = 20.0  # metres; with no camera, a face is taken to be this far away
FACE_EXTENT = 0.13  # metres: the mean face's height, from brows to chin
# Sizes and rolls at which the reader starts, and those, beside its best view, that it then averages.
FIRST_VIEWS = ((1.0, 0.0), (0.95, 0.5), (0.95, -0.5))
LAST_VIEWS = ((1.0, 0.0), (1.05, 0.07), (0.95, -0.07), (1.04, -0.06), (0.96, 0.06))
PARTS_SHARE = 0.6
GAPS = np.array([(37, 41), (38, 40), (43, 47), (44, 46), (61, 67), (62, 66), (63, 65)])  # lids and lips
MIRRORED_FRAME = np.outer((-1, 1, 1), (-1, 1, 1, 1))


def crop_of(image: Array | None, depth: Array | None, points: Array) -> Crop:
    """The crop around some points of an image and its registered depth."""
    crop = crop_around(None if image is None else picture_of(image), points)
    if depth is not None:
        left, top = np.clip(crop.origin, 0, depth.shape[::-1]).astype(int).tolist()
        right, bottom = np.clip(crop.origin + SIZE * crop.step + 1, 0, depth.shape[::-1]).astype(int).tolist()
        window = millimetres(depth[top:bottom, left:right])
        sample_depth(window, crop.origin[0] - left, crop.origin[1] - top, crop.step, crop.pixels[DEPTH])
    return crop


def _by_ferns(model: Model, image: Array | None, depth: Array | None, corners: Array) -> Array:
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
    if verifier and judge(verifier, pixels, shape) < SURE:
        lean = from_vector(np.array([0, 0, np.arctan2(guess[0, 2], -guess[1, 2])]))
        shapes = [shape, *[again(from_box(lean @ from_angles(yaw, 0, 0))) for yaw in OTHER_YAWS]]

        def merit(shape: Array) -> float:
            """Where the image is unclear, the box and the first guess still say something."""
            turn = abs(view_yaw(rotation_of(landmarker.starts[0], shape)) - view_yaw(guess))
            return float(
                judge(verifier, pixels, shape) - PER_RADIAN * turn - PER_BOX_SIDE * _misfit(shape, box)
            )

        shape = max(shapes, key=merit)
    return crop.to_image(shape)


def _misfit(shape: Array, box: Array) -> float:
    return float(np.abs([shape.min(0), shape.max(0)] - box).mean() / np.ptp(box, axis=0).mean())


def _by_reader(reader: Network, picture: Array, corners: Array) -> tuple[Array, Array]:
    """The mean landmarks of several views and their mirror images, and the face's rotation."""
    lens = Camera(100, 100, *corners.mean(0)).lens.copy()
    width, height = np.ptp(corners, axis=0)
    lens[: FY + 1] = max(height, 0.9 * width) / FACE_EXTENT * FROM_AFAR

    def merit(reading: Reading) -> float:
        return (
            min(reading.odds, 3) / 10
            - math.log(reading.error)
            - PER_BOX_SIDE * _misfit(reading.landmarks, corners)
        )

    starts = [frame_at(0.0, 0.0, FROM_AFAR / size, roll) for size, roll in FIRST_VIEWS]
    best = max((centred_reading(reader, picture, lens, frame) for frame in starts), key=merit)
    mirror, shapes = lens.copy(), []
    mirror[FX] *= -1
    for size, roll in LAST_VIEWS:
        frame = moved_frame(best.frame, 0.0, 0.0, size, roll)
        shapes.append(read_face(picture, reader, lens, frame).landmarks)
        shapes.append(read_face(picture, reader, mirror, frame * MIRRORED_FRAME).landmarks[MIRROR])
    return np.mean(shapes, axis=0), best.pose[:, :3].copy()


def align_in_box(model: Model, image: Array | None, depth: Array | None, corners: Array) -> Array:
    """Landmarks (N, 2) of the face whose extent is about `corners` (2, 2)."""
    if image is None or model.sight is None or model.features is None or model.shares.landmarks == 1:
        return _by_ferns(model, image, depth, corners)
    picture = picture_of(image)
    landmarks, rotation = _by_reader(model.sight.reader, picture, corners)
    if model.shares.landmarks and model.image_verifier:
        crop = crop_of(picture, depth, landmarks)
        starts = aligned_starts(
            model.landmarker, len(model.landmarker.starts), rotation, crop.from_image(landmarks)
        )
        shape = locate(model.landmarker, crop.pixels, starts, view_yaw(rotation))
        trust = trust_in(judge(model.image_verifier, crop.pixels, shape))
        landmarks += trust * model.shares.landmarks * (crop.to_image(shape) - landmarks)
    parts = read_parts(model.features, picture, landmarks, thorough=True).landmarks
    # The two err differently, so they are averaged. But only the parts' networks see a gap close or gape.
    change = (1 - PARTS_SHARE) * (landmarks - parts)
    change[GAPS] = change[GAPS].mean(1, keepdims=True)
    return parts + change
