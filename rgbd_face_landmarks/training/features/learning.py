"""Learn the stage that reads eyes and mouth."""

from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...model.features import ODDS_UNIT, Features
from ...model.network import Network
from ..checkpoints import Checkpoints
from ..corpus import Corpus
from ..learners.network import Layer, Learner, Schedule
from ..workshop import Arrays, Random, cached_rows
from .calibration import calibrated
from .covers import cover
from .tiles import TileRenderer
from .views import Examples, Viewer, eye_examples, mouth_examples

EYE_SHAPE, MOUTH_SHAPE = (27, 35), (43, 43)
EYE_LAYERS = ((5, 5, 2, 16), (3, 3, 1, 16), (4, 4, 2, 32), (3, 3, 1, 48), (2, 4, 1, 96), (1, 1, 1, 16))
MOUTH_LAYERS = ((5, 5, 2, 16), (4, 4, 2, 32), (3, 3, 1, 48), (3, 3, 2, 64), (3, 3, 1, 128), (1, 1, 1, 48))
# The signals are heights of some points over others, so those errors count once more: the gaps between
# the lids and the lips, and the pupil over the corners. Numbered as the networks' points.
Gaps = list[tuple[list[int], list[int]]]
EYE_GAPS: Gaps = [([1, 2], [5, 4]), ([6, 6], [0, 3])]
MOUTH_GAPS: Gaps = [([13, 14, 15], [19, 18, 17])]
GAP_WEIGHT, SEEN_WEIGHT = 0.4, 1.0  # beside the points' mean error in millimetres


@dataclass
class FeatureSettings:
    tiles: int = 40_000
    wrapped_share: float = 0.4  # the rest are photographs as taken
    covers: int = 3000
    portraits: int = 1500  # for the gaze's constants
    eye: Schedule = field(default_factory=lambda: Schedule(9400, 128, 0.005, 0.04))
    mouth: Schedule = field(default_factory=lambda: Schedule(9700, 96, 0.005, 0.04))


def rendered_tiles(corpus: Corpus, settings: FeatureSettings) -> Arrays:
    renderer = TileRenderer(corpus.heads, corpus.photos())

    def render(rows: range) -> Arrays:
        return renderer.tiles(
            len(rows), settings.wrapped_share, np.random.default_rng([corpus.seed, 13, rows.start])
        )

    return cached_rows(
        corpus.cache / corpus.key / f"tiles-{settings.wrapped_share}", settings.tiles, 500, render
    )


def _loss(half_width: float, gaps: Gaps, outputs: Any, batch: dict[str, Any]) -> dict[str, Any]:
    odds, truth, weights, seen = (
        ODDS_UNIT * outputs[:, 0, 0, 0],
        batch["points"],
        batch["weights"],
        batch["seen"],
    )
    misses = (outputs[:, 0, 0, 1 : 1 + truth[0].numel()].reshape(truth.shape) - truth) * 1000 * half_width
    heights = [(misses[:, a, 1] - misses[:, b, 1]).mean(1).abs() * weights[:, a[0]] for a, b in gaps]
    target = seen.nan_to_num(0.5)
    surprise = odds.logaddexp(0 * odds) - target * odds
    return {
        "points": ((misses.square().sum(2) + 0.01).sqrt() * weights).mean(),
        "gap": GAP_WEIGHT * sum(height.mean() for height in heights),
        "seen": SEEN_WEIGHT * (surprise * seen.isfinite()).mean(),
    }


def _learn_part(
    viewer: Viewer,
    layers: tuple[Layer, ...],
    gaps: Gaps,
    schedule: Schedule,
    title: str,
) -> Network:
    learner = Learner((*viewer.shape, 1), layers, int(viewer.rng.integers(2**31)))
    usual = viewer.batch(256)["points"].mean(0).ravel()
    learner.module[-1].bias.data[1 : 1 + len(usual)] = learner.torch.from_numpy(usual)
    return learner.learn(
        viewer.batches(schedule.batch), partial(_loss, viewer.examples.width / 2, gaps), schedule, title
    )


def learn_features(corpus: Corpus, settings: FeatureSettings, checkpoints: Checkpoints) -> Features:
    tiles = cache(lambda: rendered_tiles(corpus, settings))
    checkpoints = checkpoints.given(settings.tiles, settings.wrapped_share, settings.covers)

    def viewer(examples: Examples, shape: tuple[int, int], rng: Random) -> Viewer:
        things = sorted((corpus.data / "things").glob("**/*.jpg"))
        bank: Array = np.array([cover(things, rng) for _ in range(settings.covers)])
        return Viewer(tiles()["pixels"], examples, bank, shape, rng)

    def learn_eye(rng: Random) -> Network:
        return _learn_part(
            viewer(eye_examples(tiles()), EYE_SHAPE, rng), EYE_LAYERS, EYE_GAPS, settings.eye, "eye"
        )

    def learn_mouth(rng: Random) -> Network:
        views = viewer(mouth_examples(tiles()), MOUTH_SHAPE, rng)
        return _learn_part(views, MOUTH_LAYERS, MOUTH_GAPS, settings.mouth, "mouth")

    eye = checkpoints.given(settings.eye).stage("eye", Network, learn_eye)
    mouth = checkpoints.given(settings.mouth).stage("mouth", Network, learn_mouth)
    return checkpoints.given(settings).stage(
        "features", Features, lambda rng: calibrated(eye, mouth, corpus, settings.portraits, rng)
    )
