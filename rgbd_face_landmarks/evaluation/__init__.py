"""Scores of a tracker on labelled data. Each is a function that returns a dict which JSON can hold."""

from .cases import score_all
from .counts import score_face_counts
from .landmarks import score_300w, score_alignment, score_lidf_unseen, score_wide_angles
from .points import score_points
from .pose import score_pose
from .range import score_range
from .rooms import score_rooms
from .scores import headline
from .steadiness import score_jitter, score_lag

__all__ = [
    "headline",
    "score_300w",
    "score_alignment",
    "score_all",
    "score_face_counts",
    "score_jitter",
    "score_lag",
    "score_lidf_unseen",
    "score_points",
    "score_pose",
    "score_range",
    "score_rooms",
    "score_wide_angles",
]
