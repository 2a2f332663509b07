"""Learn a landmarker: k-means starts, and for each view a component level and a landmark level."""

import math
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.geometry.rotations import FACING_CAMERA, from_vector
from ...engine.landmarks.cascade import similarity
from ...engine.landmarks.starts import align_shapes, boxed_starts
from ...model import scheme
from ...model.stages import FACE_SIZE, Cascade, Landmarker, View
from ..checkpoints import Checkpoints
from ..synthesis.faces import mirrored
from ..workshop import Arrays, Random, select
from .boosting import Boosting
from .cascade import Attempts, LevelSettings, learn_level, mean_shape

_COMPONENTS = (
    scheme.RIGHT_EYE,
    scheme.LEFT_EYE,
    (*range(49, 54), *range(61, 64)),  # the lips part, so each is a component
    (*range(55, 60), *range(65, 68)),
    scheme.NOSE,
    range(7, 10),
    range(4),
    range(13, 17),
)
_ON_THE_SKULL = np.r_[0, 16, 17:48]


def _component_level() -> LevelSettings:
    return LevelSettings(stages=2, probes=400, reach=(0.35, 0.25), boosting=Boosting(ferns=300))


def _landmark_level() -> LevelSettings:
    return LevelSettings(reach=(0.12, 0.04), boosting=Boosting(local_share=0.8, ridge=2000.0))


@dataclass
class LandmarkSettings:
    starts: int = 12  # k-means shapes, all of which `align` combines
    attempts_per_crop: int = 4  # starts to learn from
    attempts: int = 200_000  # at most, in each view
    shift: float = 0.025  # the typical error of a start's place and size, in face sizes
    turn: float = 6.0  # and of its rotation, in degrees
    views: list[float] = field(default_factory=lambda: [0.0])  # yaw in degrees; more than one needs rotations
    view_range: float = 26.0  # a view learns from faces this many degrees to either side
    bandwidth: float = 6.0
    cascades: int = 2  # of each view, learned independently
    components: list[list[int]] = field(default_factory=list)  # landmark groups; derived if empty
    component_level: LevelSettings = field(default_factory=_component_level)
    landmark_level: LevelSettings = field(default_factory=_landmark_level)


def k_means(rows: Array, count: int, rng: Random) -> tuple[Array, Array]:
    """Centres, and each row's centre."""
    cv2.setRNGSeed(int(rng.integers(2**31)))
    until = (cv2.TERM_CRITERIA_MAX_ITER, 30, 0.0)
    _, labels, centres = cv2.kmeans(
        rows.astype(np.float32), count, np.empty(0), until, 3, cv2.KMEANS_PP_CENTERS
    )
    return centres, labels.ravel()


def typical_shapes(shapes: Array, count: int, rng: Random) -> Array:
    """k-means shapes, the one nearest the mean first."""
    rows = shapes.reshape(len(shapes), -1)
    centres = k_means(rows, min(count, len(rows)), rng)[0]
    order = np.argsort(np.linalg.norm(centres - rows.mean(0), axis=1))
    return centres[order].reshape(-1, *shapes.shape[1:]).astype(np.float64)


def flat_starts(landmarks: Array, count: int, rng: Random) -> Array:
    """Starts for faces of unknown rotation: shapes in a unit box, as flat faces that look at the camera."""
    shapes = typical_shapes(boxed_starts(landmarks, np.array([[-0.5, -0.5], [0.5, 0.5]]), True), count, rng)
    return shapes * np.ptp(mean_shape(landmarks), axis=0) @ FACING_CAMERA[:2]


def importance_of(count: int) -> Array:
    """The jaw has no edge to find, and would otherwise take most of the ferns."""
    importance = np.ones(count)
    if count == scheme.COUNT:
        importance[scheme.JAW] = 0.35
    return importance


def _components(settings: LandmarkSettings, mean: Array, rng: Random) -> list[list[int]]:
    if settings.components:
        if not all(group and 0 <= min(group) <= max(group) < len(mean) for group in settings.components):
            raise ValueError(f"components must be lists of landmark numbers from 0 to {len(mean) - 1}")
        return settings.components
    if len(mean) == scheme.COUNT:
        return [list(group) for group in _COMPONENTS]
    labels = k_means(mean, min(4, len(mean)), rng)[1]
    return [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]


def random_attempts(faces: Arrays, starts: Array, settings: LandmarkSettings, rng: Random) -> Attempts:
    """Starts as they will come: from a box or a guide, mostly close and sometimes far off."""
    truth, posed = faces["landmarks"], "rotation" in faces
    count = min(settings.attempts, settings.attempts_per_crop * len(truth))
    crop = np.sort(rng.permutation(max(count, len(truth)))[:count] % len(truth))
    severity = rng.choice([0.4, 1.0, 1.8], count, p=(0.35, 0.45, 0.2))
    chosen = starts[(np.arange(count) + crop) % len(starts)]
    if not posed and settings.attempts_per_crop > len(starts):
        # Repeats of a start would teach nothing, so training draws on more k-means shapes than `align` runs.
        chosen = np.resize(flat_starts(truth, settings.attempts_per_crop, rng), chosen.shape)
    rotations = np.broadcast_to(FACING_CAMERA, (count, 3, 3))
    turns = rng.normal(0, np.radians(settings.turn), (count, 3)) * severity[:, None] * (1, 1, 0.7)
    if posed:
        rotations = np.stack([from_vector(turn) for turn in turns * (1, 1, 0)]) @ faces["rotation"][crop]
    corners = np.stack([truth.min(1), truth.max(1)], 1)[crop]
    shapes = boxed_starts(chosen @ rotations[:, :2].transpose(0, 2, 1), corners, stretch=not posed)
    for i in np.flatnonzero(rng.random(count) < (0.6 if posed else 0.3 * (settings.shift > 0))):
        guide = truth[crop[i]].astype(np.float64)
        shapes[i] = align_shapes(chosen[i : i + 1], np.array(rotations[i]), guide)[0]
        if posed and i % 2:
            # A guide from depth knows where the skull is, and little of the jaw.
            a, b, x, y = similarity(shapes[i, _ON_THE_SKULL], guide[_ON_THE_SKULL])
            shapes[i] = shapes[i] @ np.array([[a, b], [-b, a]]) + (x, y)
    errors = rng.normal(0, settings.shift, (3, count)) * severity
    points = shapes.view(np.complex64)[..., 0]
    centres = points.mean(1, keepdims=True)
    points[:] = (points - centres) * np.exp(errors[0] + 1j * turns[:, 2])[:, None] + centres
    points += (FACE_SIZE * (errors[1] + 1j * errors[2]))[:, None]
    return Attempts(faces["pixels"], crop, shapes, truth)


def faces_in_view(faces: Arrays, yaw: float, settings: LandmarkSettings) -> Arrays:
    """The faces that a view learns from, mirrored where they are turned the other way."""
    if len(settings.views) == 1:
        return faces
    yaws = np.degrees(np.arcsin(np.clip(faces["rotation"][:, 2, 1], -1, 1)))
    rows = np.flatnonzero(np.abs((np.abs(yaws) if yaw else yaws) - yaw) < settings.view_range)
    if not len(rows):
        raise ValueError(f"no face is within {settings.view_range} degrees of the view at {yaw}")
    in_view = select(faces, rows)
    for flipped in np.array_split(np.flatnonzero(yaws[rows] * yaw < 0), 20):
        for key, values in mirrored(select(in_view, flipped)).items():
            in_view[key][flipped] = values
    return in_view


def learn_cascade(
    faces: Arrays, starts: Array, yaw: float, settings: LandmarkSettings, checkpoints: Checkpoints
) -> Cascade:
    rng = np.random.default_rng([checkpoints.seed, round(yaw)])
    attempts = random_attempts(faces_in_view(faces, yaw, settings), starts, settings, rng)
    importance, components = (
        importance_of(starts.shape[1]),
        _components(settings, mean_shape(attempts.truth), rng),
    )
    levels = []
    checkpoints = checkpoints.given(replace(settings, cascades=1, landmark_level=LevelSettings()))
    for name, level, parts in (
        ("components", settings.component_level, components),
        ("landmarks", settings.landmark_level, None),
    ):
        checkpoints = checkpoints.given(level)
        if level.stages:
            levels.append(
                learn_level(attempts, importance, parts, level, checkpoints, f"view-{yaw:g}-{name}")
            )
    return tuple(levels)


def learn_landmarker(
    faces: Arrays, starts: Array, mirror: Array | None, settings: LandmarkSettings, checkpoints: Checkpoints
) -> Landmarker:
    """`faces` has `pixels` and `landmarks`, and `rotation` if `starts` are three-dimensional.

    `mirror` is given if they include mirror images.
    """
    posed = "rotation" in faces
    if settings.views != [0] and not (
        posed and starts.shape[1] == scheme.COUNT and min(settings.views, default=-1) >= 0
    ):
        raise ValueError("views need the 68 points with head rotations, and are given as yaws of 0 and up")
    if not (settings.component_level.stages or settings.landmark_level.stages):
        raise ValueError("a landmarker needs at least one stage")
    seeded = [replace(checkpoints, seed=checkpoints.seed + 1000 * i) for i in range(settings.cascades)]
    views = tuple(
        View(math.radians(yaw), tuple(learn_cascade(faces, starts, yaw, settings, each) for each in seeded))
        for yaw in settings.views
    )
    mirror = scheme.MIRROR if any(settings.views) else mirror
    return Landmarker(starts, posed, math.radians(settings.bandwidth), views, mirror)
