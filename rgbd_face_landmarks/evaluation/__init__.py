"""Scores of a tracker on labelled data. Each is a function that returns a dict which JSON can hold."""

from .cases import score_all
from .counts import score_face_counts
from .following import score_ids, score_slow_streams
from .landmarks import score_300w, score_alignment, score_lidf_unseen, score_wide_angles
from .photographs import score_eyes, score_image_alone
from .points import score_points
from .pose import score_pose
from .range import score_range
from .rooms import score_rooms
from .scores import headline
from .staged import (
    score_covered_mouth,
    score_fixed_frame,
    score_panning,
    score_prints,
    score_rolled,
    score_without_depth,
)
from .steadiness import score_jitter, score_lag

__all__ = [
    "headline",
    "score_300w",
    "score_alignment",
    "score_all",
    "score_covered_mouth",
    "score_eyes",
    "score_face_counts",
    "score_fixed_frame",
    "score_ids",
    "score_image_alone",
    "score_jitter",
    "score_lag",
    "score_lidf_unseen",
    "score_panning",
    "score_points",
    "score_pose",
    "score_prints",
    "score_range",
    "score_rolled",
    "score_rooms",
    "score_slow_streams",
    "score_wide_angles",
    "score_without_depth",
]
