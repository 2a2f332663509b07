"""Refit all the leaves of an ensemble together: ridge regression by conjugate gradients."""

import numpy as np

from ...base.arrays import Array
from ...base.kernels import kernel
from ..workshop import in_slices

_ROWS = 1024  # a block of samples whose outputs stay in cache


@kernel
def sum_by_leaf(leaves: Array, rows: Array, sums: Array) -> None:
    for i in range(len(leaves)):
        leaf = leaves[i]
        for k in range(rows.shape[1]):
            sums[leaf, k] += rows[i, k]


@kernel
def _normal_product(reached: Array, leaves: Array) -> Array:
    """XᵀX @ leaves, where X marks each sample's leaves. `reached` is (ferns, rows), ferns in fours."""
    ferns, _, width = leaves.shape
    product = np.zeros_like(leaves)
    for first in range(0, reached.shape[1], _ROWS):
        count = min(_ROWS, reached.shape[1] - first)
        outputs = np.zeros((count, width), np.float32)
        for fern in range(0, ferns, 4):
            ra, rb = reached[fern, first:], reached[fern + 1, first:]
            rc, rd = reached[fern + 2, first:], reached[fern + 3, first:]
            la, lb, lc, ld = leaves[fern], leaves[fern + 1], leaves[fern + 2], leaves[fern + 3]
            for i in range(count):
                a, b, c, d = ra[i], rb[i], rc[i], rd[i]
                for k in range(width):
                    outputs[i, k] += la[a, k] + lb[b, k] + lc[c, k] + ld[d, k]
        for fern in range(ferns):
            sum_by_leaf(reached[fern, first : first + count], outputs, product[fern])
    return product


def refit_leaves(reached: Array, targets: Array, leaf_count: int, ridge: float, iterations: int) -> Array:
    """Leaves (ferns, leaf_count, width) for samples that `reached` (rows, ferns) them."""
    ferns = reached.shape[1]
    by_fern = np.pad(reached.T, ((0, -ferns % 4), (0, 0)))
    halves = {
        part.start: np.ascontiguousarray(by_fern[:, part])
        for part in in_slices(lambda part: part, len(reached))
    }
    residual = np.zeros((len(by_fern), leaf_count, targets.shape[1]), np.float32)
    counts = np.stack([np.bincount(leaves, minlength=leaf_count) for leaves in by_fern])[..., None].astype(
        np.float32
    )
    for leaves, sums in zip(by_fern, residual, strict=True):
        sum_by_leaf(np.ascontiguousarray(leaves), targets, sums)

    def centred(sums: Array) -> Array:
        """Without each fern's mean, which every fern could supply and which would slow convergence."""
        return sums - counts * sums.sum(1, keepdims=True) / len(reached)

    solution, direction = np.zeros_like(residual), np.zeros_like(residual)
    agreement = np.ones(targets.shape[1], np.float32)
    for _ in range(iterations):
        scaled = residual / (counts + np.float32(ridge + 1e-3))
        previous, agreement = agreement, (residual * scaled).sum((0, 1)) + np.float32(1e-30)
        direction = scaled + direction * (agreement / previous)
        parts = in_slices(lambda part, at=direction: _normal_product(halves[part.start], at), len(reached))  # type: ignore[misc]
        product = centred(parts[0] + parts[1]) + np.float32(ridge) * direction
        step = agreement / ((direction * product).sum((0, 1)) + np.float32(1e-30))
        solution += step * direction
        residual -= step * product
    return (solution - (solution * counts).sum(1, keepdims=True) / len(reached))[:ferns]


def refit_with_margin(
    reached: Array, labels: Array, leaf_count: int, ridge: float, iterations: int, rounds: int
) -> tuple[Array, Array]:
    """Leaves of width 1 and their offset, under a squared hinge: rounds fit the samples short of it."""
    leaves, offset = np.zeros((reached.shape[1], leaf_count, 1), np.float32), np.zeros(1, np.float32)
    active = np.ones(len(labels), bool)
    for round_ in range(rounds + 1):
        aims = labels[active, None].astype(np.float32)
        share = np.float32(0.6 if round_ else 1.0)  # full Newton steps can cycle
        leaves += share * (
            refit_leaves(reached[active], aims - aims.mean(), leaf_count, ridge, iterations) - leaves
        )
        offset += share * (aims.mean() - offset)
        scores = offset + sum(fern[rows, 0] for fern, rows in zip(leaves, reached.T, strict=True))
        active = ~((labels >= 1) & (scores > 1) | (labels <= 0) & (scores < 0))
    return leaves, offset
