"""Step 4: a head's landmarks, from the reader, the cascades, and the eyes' and the mouth's own networks."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.geometry.lens import FX
from ...base.geometry.linear import compose
from ...base.kernels import kernel
from ...model.features import PART_POINTS
from ...model.scheme import COUNT
from ...model.stages import DEPTH, SIZE, WholeModel
from ..features.parts import EYES_APART, face_axis, read_parts
from ..features.signals import LEAST_FOR_MOUTH
from ..networks.frames import frame_at
from ..pose.fusion import fuse
from ..pose.head import ALL_SHOWN, Head
from ..pose.head_fit import Observed
from ..pose.image_pose import image_rotation
from ..pose.points import expected_view
from ..shot import Shot
from .cascade import judge
from .crop import Crop, crop_around, sample_depth
from .reader import Reading
from .starts import aligned_starts
from .views import locate, view_yaw

# Radians by which the reader's rotation is out: at best, and for each metre of its landmarks' error.
LEAST_TURN_ERROR, TURN_PER_METRE = 0.025, 12.0
FERNS_TURN_ERROR = 0.15
LEAST_FOR_CASCADE = 18.0  # pixels between the eyes; the reader sees all that there is of a smaller face
UNSURE, SURE = 0.3, 0.8  # the verifier's scores between which the cascade's result gains its share
SKIPPED_STAGES = 2  # of the shipped cascade: they find a face that the reader has placed already
CASCADE_EVERY = 6  # readings of a track; what the cascade adds to the reader is mostly the person's own
_NO_OFFSETS = np.zeros(COUNT, complex)
# Which points are shown, for each answer to "is the right eye, the left eye, the mouth seen?"
_SHOWN = {
    seen: ~np.isin(
        np.arange(COUNT), [i for part, yes in zip(PART_POINTS, seen, strict=True) if not yes for i in part]
    )
    for seen in np.ndindex(2, 2, 2)
} | {(1, 1, 1): ALL_SHOWN}


def trust_in(score: float) -> float:
    return min(max((score - UNSURE) / (SURE - UNSURE), 0.0), 1.0)


def crop_head(shot: Shot, head: Head, landmarks: Array | None = None) -> tuple[Crop, Array, Array]:
    """The crop around a head, its landmarks there (by default the model's), and its rotation to the ray.

    This is the only registration that depth needs: over a face, it is a shift and a scale.
    """
    guide, rotation, x, y, scale = expected_view(
        head.shape, head.state, head.pose, shot.depth_to_image, shot.image_lens, head.window.lens
    )
    guide = guide if landmarks is None else landmarks
    crop = crop_around(shot.picture, guide)
    left, top = crop.origin.tolist()
    sample_depth(head.window.depth, x + scale * left, y + scale * top, scale * crop.step, crop.pixels[DEPTH])
    return crop, crop.from_image(guide), rotation


def _turned(points: Array, quarters: int) -> Array:
    """Where `np.rot90` takes a crop's points."""
    for _ in range(quarters % 4):
        points = np.column_stack([points[:, 1], SIZE - 1 - points[:, 0]])
    return points


def _by_ferns(
    model: WholeModel, shot: Shot, head: Head, landmarks: Array, from_image: Array
) -> tuple[Array, float]:
    """The cascade's landmarks and their share. The boosted pose gets its share of `from_image`, in place."""
    crop, guide, rotation = crop_head(shot, head, landmarks)
    pixels, quarters = (
        crop.pixels,
        round(math.atan2(rotation.item(0, 2), -rotation.item(1, 2)) / (math.pi / 2)),
    )
    if quarters:  # ferns know faces that lean up to about 50 degrees
        pixels, guide = np.rot90(pixels, quarters, (1, 2)).copy(), _turned(guide, quarters)
        rotation = frame_at(0.0, 0.0, 1.0, -quarters * math.pi / 2)[:, :3] @ rotation
    if model.shares.rotation:
        upright = np.column_stack([image_rotation(model.image_pose, pixels), np.zeros(3)])
        x, y, z = from_image[:, 3].tolist()
        seen = compose(frame_at(x, y, z, quarters * math.pi / 2), upright)
        fuse(from_image, seen, model.shares.rotation)
    starts, skipped = (
        aligned_starts(model.landmarker, 1, rotation, guide),
        SKIPPED_STAGES * (model.shares.landmarks < 1),
    )
    shape = locate(model.landmarker, pixels, starts, view_yaw(rotation), skipped)
    share = model.shares.landmarks * trust_in(judge(model.image_verifier, pixels, shape))
    return crop.to_image(_turned(shape, -quarters)), share


@kernel
def _learn_offsets(offsets: Array, landmarks: Array, better: Array, share: float, rate: float) -> Array:
    """Offsets (68,) are complex metres, across and down the face, so that they turn and grow with it."""
    axis, learned = face_axis(landmarks, 1.0), offsets.copy()
    for i in range(COUNT):
        offset = complex(better[i, 0] - landmarks[i, 0], better[i, 1] - landmarks[i, 1]) * axis.conjugate()
        learned[i] += rate * (offset * (share / (abs(axis) ** 2 + 1e-9)) - offsets[i])
    return learned


@kernel
def _with_offsets(landmarks: Array, offsets: Array) -> Array:
    axis, moved = face_axis(landmarks, 1.0), np.empty((COUNT, 2))
    for i in range(COUNT):
        offset = offsets[i] * axis
        moved[i, 0], moved[i, 1] = landmarks[i, 0] + offset.real, landmarks[i, 1] + offset.imag
    return moved


def observe(model: WholeModel, shot: Shot, head: Head, reading: Reading, from_image: Array) -> None:
    """Give the head what the image shows of it.

    `from_image` is the reading's pose in the depth camera's frame.
    """
    assert shot.picture is not None
    shares, shown = model.shares, ALL_SHOWN
    own, eyes_apart = (
        max(shares) == 1,
        EYES_APART * shot.image_lens.item(FX) / max(reading.pose.item(2, 3), 0.01),
    )
    due = not head.age or (head.age + head.phase) % CASCADE_EVERY == 0
    if own or (due and eyes_apart > LEAST_FOR_CASCADE):
        better, share = _by_ferns(model, shot, head, reading.landmarks, from_image)
        rate = 1.0 if own or not head.age else 0.4
        offsets = _NO_OFFSETS if head.offsets is None else head.offsets
        head.offsets = _learn_offsets(offsets, reading.landmarks, better, share, rate)
    landmarks = reading.landmarks if head.offsets is None else _with_offsets(reading.landmarks, head.offsets)
    if eyes_apart > LEAST_FOR_MOUTH:
        head.parts = read_parts(model.features, shot.picture, landmarks)
        landmarks = landmarks if shares.landmarks == 1 else head.parts.landmarks
        shown = _SHOWN[tuple(head.parts.seen.tolist())]
    turn_error = LEAST_TURN_ERROR + TURN_PER_METRE * reading.error + FERNS_TURN_ERROR * shares.rotation
    head.observed = Observed(
        landmarks, shown, reading.error, from_image, turn_error, shot.image_lens, shot.depth_to_image
    )
