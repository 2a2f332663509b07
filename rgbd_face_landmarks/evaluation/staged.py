"""Scores on staged frames. The right face is the one that `detect` finds in the untouched frame."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ..base.arrays import Array
from ..base.geometry.rotations import from_vector, to_vector
from ..face import Face
from ..sources.folders.frame_files import KINECT_RATE
from ..sources.frame import Frame
from . import staging
from .running import SAME_HEAD
from .scenes import still_frames
from .scores import Score, Tracker, mean, percentile, progress

SWING = math.radians(12)  # each way
SPEEDS = (60, 120)  # degrees a second, at the middle of a swing
AXES = {"pan": (0, 1, 0), "tilt": (1, 0, 0), "roll": (0, 0, 1)}
SECONDS_TO_FIND_THE_ROLL = 1
PRINT_DISTANCES = (0.7, 1.0, 1.4, 2.0)
INNER_LIPS = [62, 66]


def score_panning(tracker: Tracker, frame: Frame) -> Score:
    """The 95th percentile of the pose's error in degrees, while the camera swings with no `camera_pose`."""
    truth, errors, found = _truth(tracker, frame), {}, []
    for (name, axis), speed in progress([*product(AXES.items(), SPEEDS)], "swinging"):
        turns = _swing(axis, speed, KINECT_RATE)
        frames = (replace(staging.turned(frame, turn), camera_pose=None) for turn in turns)
        misses = []
        for turn, faces in zip(turns, _play(tracker, frames), strict=True):
            if face := _at(faces, truth.position @ turn):
                misses.append(degrees_between(turn @ face.rotation, truth.rotation))
            found.append(face is not None)
        errors[f"{name} {speed}"] = percentile(misses, 95)
    return {"found": mean(found), "error_deg": errors}


def score_fixed_frame(tracker: Tracker, frame: Frame, rate: float = 15) -> Score:
    """With `camera_pose`, a still person stands still through fast pans, and through a look away and back."""
    truth, camera = _truth(tracker, frame), staging.pinhole(frame)
    away = math.atan(frame.depth.shape[1] / camera.fx) + math.radians(10)
    glance = [from_vector(np.array([0, away * math.sin(angle), 0])) for angle in np.linspace(0, math.pi, 16)]
    swing = _swing(AXES["pan"], SPEEDS[-1], rate)
    turns = [*swing, *glance, *[np.eye(3)] * 5]
    played = _play(tracker, (staging.turned(frame, turn) for turn in turns), rate)
    faces = [_at(found, truth.position @ turn) for turn, found in zip(turns, played, strict=True)]
    seen = [(turn, face) for turn, face in zip(swing, faces, strict=False) if face]
    return {
        "found": len(seen) / len(swing),
        "ids": len({face.id for _, face in seen}),
        "speed_m_per_s": percentile([np.linalg.norm(face.velocity) for _, face in seen], 95),
        "error_deg": percentile([degrees_between(turn @ f.rotation, truth.rotation) for turn, f in seen], 95),
        "same_id_after_looking_away": bool(seen and faces[-1] and faces[-1].id == seen[-1][1].id),
    }


def score_rolled(tracker: Tracker, frame: Frame) -> Score:
    """A camera on either side or upside down, with no setting: half a second, after one to find the roll."""
    truth, found, errors = _truth(tracker, frame), {}, {}
    settling = round(SECONDS_TO_FIND_THE_ROLL * KINECT_RATE)
    for quarters in (1, 2, 3):
        mounted, rotation = staging.rolled(frame, quarters)
        played = _play(tracker, [mounted] * (settling + settling // 2))[settling:]
        faces = [face for each in played if (face := _at(each, rotation @ truth.position))]
        name = f"{90 * quarters} deg"
        found[name] = len(faces) / len(played)
        errors[name] = mean(
            [1000 * np.linalg.norm(f.points @ rotation - truth.points, axis=1) for f in faces]
        )
    return {"found": found, "error_mm": errors}


def score_without_depth(tracker: Tracker, frame: Frame, count: int = 60, with_depth: int = 6) -> Score:
    """Depth fails, and the person steps back to 1.6 times their distance. Does the covariance say so?"""
    truth, factors = _truth(tracker, frame), np.linspace(1, 1.6, count)
    frames = [staging.receded(frame, truth, factor) for factor in factors]
    frames[with_depth:] = [replace(each, depth=np.zeros_like(each.depth)) for each in frames[with_depth:]]
    played = list(zip(factors, _play(tracker, frames), strict=True))[with_depth:]
    seen = [
        (faces[0], abs(faces[0].position[2] - factor * truth.position[2]))
        for factor, faces in played
        if faces
    ]
    return {
        "found": len(seen) / len(played),
        "said_to_have_depth": mean([face.has_depth for face, _ in seen]),
        "range_error_mm": percentile([1000 * miss for _, miss in seen], 95),
        "error_over_spread": percentile([miss / math.sqrt(face.covariance[2, 2]) for face, miss in seen], 95),
    }


def score_covered_mouth(tracker: Tracker, frame: Frame, count: int = 12) -> Score:
    """A spoon of 4 or 6 cm comes before the mouth of a tracked face, with depth on it and with none."""
    truth = _truth(tracker, frame)
    mouth, faces = truth.points[INNER_LIPS].mean(axis=0), []
    for radius, has_depth in product((0.02, 0.03), (True, False)):
        covered = staging.with_spoon(frame, mouth, radius, has_depth)
        faces += [_at(each, truth.position) for each in _play(tracker, [frame] * 5 + [covered] * count)[5:]]
    seen = [face for face in faces if face]
    misses = [1000 * np.linalg.norm(face.points[INNER_LIPS].mean(axis=0) - mouth) for face in seen]
    return {
        "found": len(seen) / len(faces),
        "said_to_be_visible": mean([face.visible[INNER_LIPS].any() for face in seen]),
        "given_an_opening": mean([face.mouth_opening is not None for face in seen]),
        "error_mm": percentile(misses, 95),
    }


def score_prints(tracker: Tracker, frame: Frame, count: int = 6) -> Score:
    """How many life-size prints of this face are taken for a person, in any of `count` noisy frames."""
    truth, slants, plausible = _truth(tracker, frame), (0.0, 0.35), []
    accepted: Score = {call: dict.fromkeys(staging.PRINT_KINDS, 0) for call in ("detect", "track")}
    for kind, distance, slant in progress([*product(staging.PRINT_KINDS, PRINT_DISTANCES, slants)], "prints"):
        frames = list(still_frames(staging.printed(frame, truth, kind, distance, slant), count))
        accepted["detect"][kind] += any(
            tracker.detect(each.image, each.depth, each.camera) for each in frames
        )
        accepted["track"][kind] += any(_play(tracker, frames))
        # A print proves something only if its image passes for a face.
        plausible.append(bool(tracker.detect(frames[0].image, None, frames[0].camera)))
    return {
        "prints_of_each_kind": len(PRINT_DISTANCES) * len(slants),
        "faces_to_the_image_alone": mean(plausible),
    } | {f"accepted_by_{call}": kinds for call, kinds in accepted.items()}


STAGED: dict[str, Callable[[Tracker, Frame], Score]] = {
    "panning": score_panning,
    "fixed_frame": score_fixed_frame,
    "rolled": score_rolled,
    "without_depth": score_without_depth,
    "covered_mouth": score_covered_mouth,
    "prints": score_prints,
}


def degrees_between(first: Array, second: Array) -> float:
    return math.degrees(np.linalg.norm(to_vector(first @ second.T)))


def _truth(tracker: Tracker, frame: Frame) -> Face:
    faces = tracker.detect(frame.image, frame.depth, staging.pinhole(frame))
    if not faces:
        raise ValueError("staged scores start from the face in the first frame, and none was found there")
    return faces[0]


def _swing(axis: Sequence[float], speed: float, rate: float) -> list[Array]:
    """A second and a half of the camera's rotations."""
    phases = np.arange(round(1.5 * rate)) / rate * math.radians(speed) / SWING
    return [from_vector(SWING * math.cos(phase) * np.array(axis)) for phase in phases]


def _play(tracker: Tracker, frames: Iterable[Frame], rate: float = KINECT_RATE) -> list[list[Face]]:
    tracker.reset()
    return [
        tracker.track(frame.image, frame.depth, frame.camera, index / rate, frame.camera_pose)
        for index, frame in enumerate(frames)
    ]


def _at(faces: Sequence[Face], position: Array) -> Face | None:
    return next((face for face in faces if np.linalg.norm(face.position - position) < SAME_HEAD), None)
