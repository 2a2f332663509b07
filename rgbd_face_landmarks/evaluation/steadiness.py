"""The two sides of smoothing: jitter on a still head, and lag on a quick turn."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..base.geometry.rotations import to_vector
from ..datasets.sample import Sample
from ..sources.calibration.files import depth_camera
from ..sources.folders.frame_files import KINECT_RATE
from ..sources.frame import Frame
from .running import faces_in, labelled_face
from .scenes import still_frames
from .scores import Score, Tracker, labelled, mean, progress, rms

SETTLING_FRAMES = 15
QUICK_TURN = math.radians(60)  # a second


def score_jitter(
    tracker: Tracker, frame: Frame, use_image: bool = True, count: int = 90, seed: int = 0
) -> Score:
    """Root mean square spread of the nearest face, when one real frame repeats under fresh sensor noise."""
    if not use_image:
        frame = Frame(frame.stamp, None, frame.depth, depth_camera(frame.camera))
    tracker.reset()
    faces = []
    for index, noisy in enumerate(
        progress(still_frames(frame, SETTLING_FRAMES + count, seed), "holding still")
    ):
        found = tracker.track(noisy.image, noisy.depth, noisy.camera, noisy.stamp)
        faces += found[:1] if index >= SETTLING_FRAMES else []

    def spread(values: list[np.ndarray], scale: float) -> float | None:
        """Over frames, and over points where each frame has several."""
        if len(values) < 2:
            return None
        return rms(scale * (values - np.mean(values, axis=0)).reshape(-1, values[0].shape[-1]))

    return {
        "count": count,
        "found": len(faces) / count,
        "rotation_deg": spread(
            [to_vector(face.rotation @ faces[0].rotation.T) for face in faces], 180 / math.pi
        ),
        "position_mm": spread([face.position for face in faces], 1000),
        "landmarks_px": spread([face.landmarks for face in faces], 1),
    }


def score_lag(
    tracker: Tracker, samples: Sequence[Sample], speedup: int = 3, use_image: bool = False
) -> Score:
    """By how many frames the tracked rotation trails the true one while the head turns quickly.

    Every `speedup`-th frame is played at 30 Hz. The lag is the least-squares slope of the rotation's error
    against the true turn per frame, over frames that turn at 60 degrees a second or more.
    """
    kept = labelled(samples, "rotation", "stamp")[0][::speedup]
    played = [replace(sample, stamp=(sample.stamp or 0.0) / speedup) for sample in kept]
    truth = np.array([sample.rotation for sample in played])
    misses = np.full((len(played), 3), np.nan)
    for index, (sample, faces) in enumerate(faces_in(tracker, played, tracked=True, use_image=use_image)):
        if face := labelled_face(faces, sample):
            misses[index] = to_vector(truth[index].T @ face.rotation)

    turns = np.zeros_like(misses)
    for index in range(1, len(played) - 1):
        before, after = played[index - 1], played[index + 1]
        frames = ((after.stamp or 0.0) - (before.stamp or 0.0)) * KINECT_RATE
        if before.sequence == after.sequence and frames > 0:
            turns[index] = to_vector(truth[index - 1].T @ truth[index + 1]) / frames
    speeds = np.linalg.norm(turns, axis=1) * KINECT_RATE
    quick, found = speeds >= QUICK_TURN, np.isfinite(misses[:, 0])
    used = quick & found
    # A constant offset from the labels is no lag, though it looks like one when most turns go one way.
    misses -= misses[found].mean(axis=0) if found.any() else 0
    lag = -np.sum(misses[used] * turns[used]) / np.sum(np.square(turns[used])) if used.any() else None
    return {
        "lag_frames": None if lag is None else float(lag),
        "count": int(quick.sum()),
        "found": mean(found[quick]),
        "turn_deg_per_s": mean(np.degrees(speeds[quick])),
    }
