"""Learn the levels of one view's cascade."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from tqdm import tqdm

from ...base.arrays import Array
from ...base.kernels import kernel
from ...engine.landmarks.cascade import probe, regress
from ...model.stages import FACE_SIZE, Ferns, Level
from ..checkpoints import Checkpoints
from ..workshop import Random, in_slices
from .boosting import Boosting, join_stages, learn_ferns, principal_basis, random_pairs


@dataclass
class LevelSettings:
    stages: int = 6
    probes: int = 600
    # How far probes lie from their landmark in the first and last stage, in face sizes.
    reach: tuple[float, float] = (0.16, 0.06)
    nearness: float = 0.5  # pairs are drawn about this many reaches apart
    intensity_share: float = 0.9  # Cao's rho; the other probes read depth
    attenuation: float = 0.2  # Cao's alpha
    # Residuals are cut to this many medians, or lost causes draw most of the loss; 0 for no cut.
    outlier_limit: float = 2.5
    boosting: Boosting = field(default_factory=Boosting)


@dataclass
class Attempts:
    """Shapes on their way to the truth; several may share a crop."""

    pixels: Array  # (crops, 2, SIZE, SIZE)
    crop: Array  # (n,)
    shapes: Array  # (n, N, 2) float32
    truth: Array  # (crops, N, 2) float32

    def errors(self) -> Array:
        return np.linalg.norm(self.shapes - self.truth[self.crop], axis=2)

    def advance(self, level: Level) -> None:
        in_slices(
            lambda part: _regress_all(level, self.pixels, self.crop[part], self.shapes[part]), len(self.crop)
        )


@kernel
def _regress_all(level: Level, pixels: Array, crop: Array, shapes: Array) -> None:
    for i in range(len(crop)):
        regress(level, 0, pixels[crop[i]], shapes[i : i + 1])


@kernel
def _probe_all(level: Level, pixels: Array, crop: Array, shapes: Array, values: Array, turns: Array) -> None:
    for i in range(len(crop)):
        a, b = probe(level, 0, pixels[crop[i]], shapes[i], values[i])
        turns[i] = complex(a, b)


_UNTRAINED = Ferns(
    np.zeros((1, 0, 1, 2), np.uint16),
    np.zeros((1, 0, 1), np.int16),
    np.zeros((1, 0, 2, 0), np.int8),
    np.zeros((1, 1, 1), np.float32),
)


def mean_shape(shapes: Array) -> Array:
    mean = shapes.mean(0, dtype=np.float64)
    return ((mean - mean.mean(0)) * FACE_SIZE / np.ptp(mean, axis=0).max()).astype(np.float32)


def probe_stage(
    attempts: Attempts, mean: Array, importance: Array, reach: float, settings: LevelSettings, rng: Random
) -> tuple[Level, Array, Array, Array]:
    """A stage with random probes and no ferns yet; its pool of pairs; each attempt's values and turn."""
    count, radius = settings.probes, reach * FACE_SIZE
    # Crowded landmarks, as on the lips, share their probes.
    crowding = np.exp(-(np.linalg.norm(mean[:, None] - mean, axis=2) ** 2) / radius**2).sum(
        1, dtype=np.float64
    )
    odds = importance / np.sqrt(crowding)
    anchors = rng.choice(len(mean), count, p=odds / odds.sum()).astype(np.uint16)
    spokes = radius * rng.random(count) ** 0.7 * np.exp(2j * np.pi * rng.random(count))
    offsets = np.column_stack([spokes.real, spokes.imag]).astype(np.float32)
    greys = round(count * settings.intensity_share)
    level = Level(mean, anchors[None], offsets[None], greys, float(settings.attenuation), _UNTRAINED)
    pool = random_pairs(
        mean[anchors] + offsets,
        np.arange(count) < greys,
        settings.boosting.pool,
        settings.nearness * radius,
        rng,
    )
    values, turns = (
        np.empty((len(attempts.crop), count), np.int16),
        np.empty(len(attempts.crop), np.complex64),
    )
    in_slices(
        lambda part: _probe_all(
            level, attempts.pixels, attempts.crop[part], attempts.shapes[part], values[part], turns[part]
        ),
        len(values),
    )
    return level, pool, values, turns


def _component_basis(residuals: Array, components: list[list[int]]) -> tuple[Array, Array]:
    """Zhang's root and displacements. Landmarks follow their components by least squares."""
    centres = np.zeros((residuals.shape[1] // 2, len(components)))
    for column, members in enumerate(components):
        centres[members, column] = 1 / len(members)
    centres[:, 1:] -= centres[:, :1]
    encode, sample = np.kron(centres, np.eye(2)), residuals[:: max(len(residuals) // 20_000, 1)]
    return encode, np.linalg.lstsq(sample @ encode, sample, rcond=None)[0]


def _learn_stage(
    attempts: Attempts,
    importance: Array,
    components: list[list[int]] | None,
    reach: float,
    settings: LevelSettings,
    rng: Random,
) -> Level:
    stage, pool, values, turns = probe_stage(
        attempts, mean_shape(attempts.truth), importance, reach, settings, rng
    )
    misses = (attempts.truth[attempts.crop] - attempts.shapes).view(np.complex64)[..., 0]
    residuals = np.ascontiguousarray(misses / turns[:, None]).view(np.float32)
    weights = np.repeat(importance, 2).astype(np.float32)
    if settings.outlier_limit:
        sizes = np.linalg.norm(residuals * weights, axis=1, keepdims=True)
        residuals *= np.minimum(settings.outlier_limit * np.median(sizes) / (sizes + 1e-9), 1)
    if components:
        basis = _component_basis(residuals, components)
    else:
        basis = principal_basis(residuals, weights, settings.boosting.width)
    return stage._replace(ferns=learn_ferns(values, residuals, basis, pool, settings.boosting, rng))


def learn_level(
    attempts: Attempts,
    importance: Array,
    components: list[list[int]] | None,
    settings: LevelSettings,
    checkpoints: Checkpoints,
    name: str,
) -> Level:
    """Learn stages and move `attempts` through them. With `components`, they regress only those."""
    stages: list[Level] = []
    progress = tqdm(np.geomspace(*settings.reach, settings.stages), name)
    for reach in progress:
        learn = partial(_learn_stage, attempts, importance, components, reach, settings)
        stages.append(checkpoints.stage(f"{name}-{len(stages)}", Level, learn))
        attempts.advance(stages[-1])
        progress.set_postfix(error=f"{attempts.errors().mean() / FACE_SIZE:.4f}", refresh=False)
    return stages[0]._replace(
        anchors=np.concatenate([stage.anchors for stage in stages]),
        offsets=np.concatenate([stage.offsets for stage in stages]),
        ferns=join_stages([stage.ferns for stage in stages]),
    )
