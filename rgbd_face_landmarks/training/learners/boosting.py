"""Learn one ensemble of boosted ferns. Each paper's learner is a setting of this one."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...base.arrays import Array
from ...base.kernels import kernel
from ...engine.ferns.ensemble import find_leaves
from ...model.stages import LANES, Ferns
from ..workshop import Random, in_slices
from .ridge import refit_leaves, refit_with_margin, sum_by_leaf


@dataclass
class Boosting:
    ferns: int = 400
    tests: int = 5  # a fern has 2**tests leaves
    width: int = 48  # leaves live in this many principal components of the targets
    # "correlation": each test is the pair that best correlates with a projection of the residual (Cao).
    # "best_subset": each fern is the least-squares best of `subsets` random draws from the pool (Zhang).
    selection: Literal["correlation", "best_subset"] = "correlation"
    subsets: int = 20
    pool: int = 20_000  # pairs of probes to choose from; 0 for all
    tries: int = 2_000  # how many of the pool each correlation looks at; 0 for all
    local_share: float = 0.0  # the share of ferns whose projections see one landmark only
    rate: float = 0.3
    shrinkage: float = 100.0  # a leaf is its residuals' sum over their count plus this
    selection_rows: int = 30_000  # tests are chosen on at most this many samples
    refit_iterations: int = 12  # of a ridge regression over all leaves at once; 0 keeps the boosted ones
    ridge: float = 1000.0
    # For a score of 0 to 1: refits in which a score beyond its label is no error, so hard cases count more.
    margin_rounds: int = 0


@kernel
def _leaves_of(columns: Array, pairs: Array, thresholds: Array) -> Array:
    leaves = np.zeros(columns.shape[1], np.uint8)
    for test in range(len(pairs)):
        first, second, threshold = columns[pairs[test, 0]], columns[pairs[test, 1]], thresholds[test]
        for i in range(len(leaves)):
            leaves[i] = 2 * leaves[i] + (np.int16(first[i] - second[i]) > threshold)
    return leaves


@kernel
def _subtract_leaves(residual: Array, leaves: Array, outputs: Array) -> None:
    for i in range(len(leaves)):
        leaf = leaves[i]
        for k in range(residual.shape[1]):
            residual[i, k] -= outputs[leaf, k]


@kernel
def _most_correlated(covariances: Array, pool: Array, spreads: Array, first: int, count: int) -> int:
    best, best_score = first, -1.0
    for i in range(first, first + count):
        score = abs(covariances[pool[i, 0]] - covariances[pool[i, 1]]) / spreads[i]
        if score > best_score:
            best, best_score = i, score
    return best


@kernel
def _all_leaves(pairs: Array, thresholds: Array, values: Array, reached: Array) -> None:
    for i in range(len(values)):
        find_leaves(pairs, thresholds, values[i], reached[i])


class _Booster:
    """Grows ferns one at a time on the residual that the earlier ones leave."""

    def __init__(self, values: Array, targets: Array, pool: Array, settings: Boosting, rng: Random) -> None:
        self.values, self.residual, self.pool, self.settings, self.rng = (
            values,
            targets.copy(),
            pool,
            settings,
            rng,
        )
        self.columns = np.ascontiguousarray(values.T)
        self.mean = values.mean(0, dtype=np.float32)
        centred = values - self.mean
        # Cao's shortcut: a pair's statistics follow from those of its two probes.
        self.covariances = centred.T @ self.residual
        between = centred[:8000].T @ centred[:8000]
        first, second = pool.T
        variances = between[first, first] + between[second, second] - 2 * between[first, second]
        self.spreads = np.sqrt(np.maximum(variances, 0) + 1.0)

    def _thresholds(self, pairs: Array) -> Array:
        """A random quantile of each test's differences, from the middle ones."""
        rows = self.rng.integers(len(self.values), size=63)
        differences = np.sort(self.columns[pairs[:, :1], rows] - self.columns[pairs[:, 1:], rows], axis=1)
        return differences[np.arange(len(pairs)), self.rng.integers(13, 50, len(pairs))]

    def _sums(self, pairs: Array, thresholds: Array) -> tuple[Array, Array, Array]:
        leaves, size = _leaves_of(self.columns, pairs, thresholds), 2**self.settings.tests
        sums = np.zeros((size, self.residual.shape[1]), np.float32)
        sum_by_leaf(leaves, self.residual, sums)
        return leaves, sums, np.bincount(leaves, minlength=size)[:, None].astype(np.float32)

    def _by_correlation(self, directions: Array) -> tuple[Array, Array]:
        tries = min(self.settings.tries or len(self.pool), len(self.pool))
        firsts = self.rng.integers(len(self.pool) - tries + 1, size=len(directions))
        chosen = [
            _most_correlated(covariances, self.pool, self.spreads, first, tries)
            for covariances, first in zip(directions @ self.covariances.T, firsts, strict=True)
        ]
        return self.pool[chosen], self._thresholds(self.pool[chosen])

    def _by_best_subset(self) -> tuple[Array, Array]:
        def explained(fern: tuple[Array, Array]) -> float:
            _, sums, counts = self._sums(*fern)
            return float((sums**2 / np.maximum(counts, 1)).sum())

        subsets = self.pool[
            self.rng.integers(len(self.pool), size=(self.settings.subsets, self.settings.tests))
        ]
        return max(((pairs, self._thresholds(pairs)) for pairs in subsets), key=explained)

    def grow(self, directions: Array) -> tuple[Array, Array, Array]:
        correlate = self.settings.selection == "correlation"
        pairs, thresholds = self._by_correlation(directions) if correlate else self._by_best_subset()
        leaves, sums, counts = self._sums(pairs, thresholds)
        outputs = (
            np.float32(self.settings.rate)
            * sums
            / np.maximum(counts + np.float32(self.settings.shrinkage), 1)
        )
        _subtract_leaves(self.residual, leaves, outputs)
        if correlate:
            value_sums = np.zeros((len(sums), len(self.mean)), np.int32)
            sum_by_leaf(leaves, self.values, value_sums)
            self.covariances -= (value_sums.astype(np.float32) - counts * self.mean).T @ outputs
        return pairs, thresholds, outputs


def principal_basis(targets: Array, weights: Array, width: int) -> tuple[Array, Array]:
    """Matrices that encode targets into their weighted principal components, and decode them."""
    axes = np.linalg.eigh(
        np.atleast_2d(np.cov(targets[:: max(len(targets) // 20_000, 1)] * weights, rowvar=False))
    )[1]
    axes = axes[:, ::-1][:, :width]
    return axes * weights[:, None], axes.T / weights


def random_pairs(places: Array, kinds: Array, count: int, nearness: float, rng: Random) -> Array:
    """Pairs of probes of one kind, shuffled. Those `nearness` apart are e times rarer than close ones."""
    first, second = np.nonzero(np.triu(kinds[:, None] == kinds, 1))
    distances = np.linalg.norm(places[first] - places[second], axis=1)
    kept = np.argsort(distances / nearness - rng.gumbel(size=len(first)))[: count or len(first)]
    return np.column_stack([first, second])[rng.permutation(kept)].astype(np.uint16)


def learn_ferns(
    values: Array, targets: Array, basis: tuple[Array, Array], pool: Array, settings: Boosting, rng: Random
) -> Ferns:
    """One stage that predicts `targets` (rows, outputs) from int16 `values` (rows, probes)."""
    padding = -basis[0].shape[1] % LANES
    encode = np.pad(basis[0], ((0, 0), (0, padding))).astype(np.float32)
    decode = np.pad(basis[1], ((0, padding), (0, 0))).astype(np.float32)
    mean = targets.mean(0, dtype=np.float64).astype(np.float32)
    encoded = (targets.astype(np.float32) - mean) @ encode
    rows = rng.permutation(len(values))[: settings.selection_rows]
    booster = _Booster(values[rows], encoded[rows], pool, settings, rng)

    def directions() -> Array:
        if rng.random() >= settings.local_share:
            return rng.standard_normal((settings.tests, encode.shape[1]), dtype=np.float32)
        weights = (encode**2).sum(1, dtype=np.float64).reshape(-1, 2).sum(1)
        point = 2 * rng.choice(len(weights), p=weights / weights.sum())
        return rng.standard_normal((settings.tests, 2), dtype=np.float32) @ decode[:, point : point + 2].T

    pairs, thresholds, leaves = map(
        np.stack, zip(*[booster.grow(directions()) for _ in range(settings.ferns)], strict=True)
    )
    if settings.refit_iterations:
        reached = np.empty((len(values), settings.ferns), np.uint8)
        in_slices(lambda part: _all_leaves(pairs, thresholds, values[part], reached[part]), len(values))
        leaves = refit_leaves(reached, encoded, leaves.shape[1], settings.ridge, settings.refit_iterations)
    if settings.refit_iterations and settings.margin_rounds and targets.shape[1] == 1:
        leaves[..., :1], mean = refit_with_margin(
            reached,
            targets[:, 0],
            2**settings.tests,
            settings.ridge,
            settings.refit_iterations,
            settings.margin_rounds,
        )
    # The few largest leaves are clipped, so that the many small ones keep their precision.
    scales = np.percentile(np.abs(leaves), 99.98, axis=(0, 1)).astype(np.float32) / 127 + np.float32(1e-20)
    quantised = np.clip(np.rint(leaves / scales), -127, 127).astype(np.int8)
    return Ferns(
        pairs[None], thresholds[None], quantised[None], np.vstack([decode * scales[:, None], mean])[None]
    )


def join_stages(stages: list[Ferns]) -> Ferns:
    return Ferns(*map(np.concatenate, zip(*stages, strict=True)))
