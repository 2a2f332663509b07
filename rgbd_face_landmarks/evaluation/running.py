"""Running a tracker over samples, and telling which of its faces is the labelled one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..base.arrays import Array
from ..base.geometry.camera import Camera, Rig
from ..datasets.sample import Box, Sample
from ..face import Face
from ..sources.calibration.files import depth_camera
from .scores import Tracker, progress

SAME_HEAD = 0.10  # metres; a face farther than this from the labels is some other face


def inputs(sample: Sample, use_image: bool) -> tuple[Array | None, Array, Camera | Rig]:
    if sample.camera is None:
        raise ValueError(f"{sample.name}: this score needs the camera's calibration")
    image, depth = sample.load()
    if depth is None:
        raise ValueError(f"{sample.name}: this score needs depth")
    if use_image and image is not None:
        return image, depth, sample.camera
    return None, depth, depth_camera(sample.camera)


def aligned(tracker: Tracker, sample: Sample, box: Box, use_depth: bool = True) -> Array:
    image, depth = sample.load()
    registered = not isinstance(sample.camera, Rig)
    return tracker.align(image, box, depth if use_depth and registered else None)


def faces_in(
    tracker: Tracker, samples: Sequence[Sample], tracked: bool, use_image: bool
) -> Iterator[tuple[Sample, list[Face]]]:
    """Each sample's faces, with their 3-D values in the depth camera's frame, as the labels are."""
    sequence = None
    for sample in progress(samples, "tracking" if tracked else "detecting"):
        image, depth, camera = inputs(sample, use_image)
        if not tracked:
            faces = tracker.detect(image, depth, camera)
        elif sample.stamp is None:
            raise ValueError(f"{sample.name}: tracking needs a stamp")
        else:
            if sample.sequence != sequence:
                tracker.reset()
            sequence = sample.sequence
            faces = tracker.track(image, depth, camera, sample.stamp)
        yield sample, [_to_depth_frame(face, camera) for face in faces] if isinstance(camera, Rig) else faces


def labelled_face(faces: Sequence[Face], sample: Sample) -> Face | None:
    """The face on the labelled head, judged by its best label: position, 3-D points, or box."""
    if sample.position is not None:
        misses = [np.linalg.norm(face.position - sample.position) / SAME_HEAD for face in faces]
    elif sample.points is not None:
        misses = [np.linalg.norm(face.points.mean(0) - sample.points.mean(0)) / SAME_HEAD for face in faces]
    elif sample.box is not None:
        low, high = np.reshape(sample.box, (2, 2))
        misses = [abs((2 * face.landmarks.mean(0) - low - high) / (high - low)).max() for face in faces]
    else:
        return faces[0] if faces else None
    return faces[int(np.argmin(misses))] if faces and min(misses) <= 1 else None


def _to_depth_frame(face: Face, rig: Rig) -> Face:
    back = np.kron(np.eye(2), rig.rotation.T)
    return replace(
        face,
        position=(face.position - rig.translation) @ rig.rotation,
        rotation=rig.rotation.T @ face.rotation,
        covariance=back @ face.covariance @ back.T,
        points=(face.points - rig.translation) @ rig.rotation,
    )
