"""Learn to tell landmarks that lie on a face from those that went astray or found no face."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...base.arrays import Array
from ...engine.landmarks.views import with_mirror_views
from ...model.stages import FACE_SIZE, GREY, Landmarker, Level
from ..workshop import Arrays, Random, select
from .boosting import Boosting, learn_ferns
from .cascade import Attempts, LevelSettings, mean_shape, probe_stage
from .landmarker import LandmarkSettings, importance_of, random_attempts

GOOD, BAD = 0.045, 0.1  # mean errors, in face sizes, that score 1 and 0


def _level() -> LevelSettings:
    return LevelSettings(
        intensity_share=1.0, boosting=Boosting(ferns=400, tests=6, ridge=500.0, margin_rounds=3)
    )


@dataclass
class VerifierSettings:
    faces: int = 90_000
    level: LevelSettings = field(default_factory=_level)


def learn_image_verifier(
    faces: Arrays, backdrops: Array, landmarker: Landmarker, settings: VerifierSettings, rng: Random
) -> Level:
    """`backdrops` are grey crops of no face. The cascade's own results on them are the negatives."""
    faces = select(faces, np.arange(min(settings.faces, len(faces["pixels"]))))
    count, blank = len(faces["pixels"]), min(len(backdrops), len(faces["pixels"]) // 3)
    faces["pixels"][:blank, GREY] = backdrops[:blank]
    # The last quarter gets the wrong face's start, as when a track slips.
    astray = np.arange(count) >= count * 3 // 4
    truth = faces["landmarks"].copy()
    for key in ("landmarks", "rotation"):
        faces[key][astray] = faces[key][: astray.sum()]
    faces["landmarks"][astray] += rng.normal(0, 0.15 * FACE_SIZE, (astray.sum(), 1, 2))
    rough = LandmarkSettings(attempts_per_crop=2, shift=0.04, turn=8.0)
    attempts = random_attempts(faces, landmarker.starts, rough, rng)
    attempts.truth = truth
    views = with_mirror_views(landmarker).views
    yaws = np.arcsin(np.clip(faces["rotation"][attempts.crop, 2, 1], -1, 1))
    nearest = np.abs(yaws[:, None] - [view.yaw for view in views]).argmin(1)
    for index, view in enumerate(views):
        rows = nearest == index
        part: Attempts = replace(attempts, crop=attempts.crop[rows], shapes=attempts.shapes[rows])
        for level in view.cascades[0]:
            part.advance(level)
        attempts.shapes[rows] = part.shapes
    importance = importance_of(truth.shape[1])
    errors = np.average(attempts.errors(), axis=1, weights=importance**2) / FACE_SIZE
    scores = np.interp(errors, (GOOD, BAD), (1, 0)) * (attempts.crop >= blank)
    level, pool, values, _ = probe_stage(attempts, mean_shape(truth), importance, 0.14, settings.level, rng)
    return level._replace(
        ferns=learn_ferns(values, scores[:, None], (np.eye(1), np.eye(1)), pool, settings.level.boosting, rng)
    )
