"""Boosted ferns: each compares pairs of probed values, and the leaves that they reach are summed."""

from typing import NamedTuple

import numpy as np

from ..kernels import Array, kernel

LANES = 16  # leaf widths are multiples of this, so that their sums vectorise


class Ferns(NamedTuple):
    """The ensembles of S stages, each of F ferns of B tests, with leaves in a basis of W vectors."""

    pairs: Array  # (S, F, B, 2) uint16, indices of the two values that a test subtracts
    thresholds: Array  # (S, F, B) int16
    leaves: Array  # (S, F, 2**B, W) int8
    basis: Array  # (S, W + 1, outputs) float32; the last row is the mean output


@kernel
def find_leaves(pairs: Array, thresholds: Array, values: Array, reached: Array) -> None:
    """Write into `reached` the leaf that each fern of one stage gives to `values`."""
    for fern in range(pairs.shape[0]):
        leaf = 0
        for test in range(pairs.shape[1]):
            difference = values[pairs[fern, test, 0]] - values[pairs[fern, test, 1]]
            leaf = 2 * leaf + (difference > thresholds[fern, test])
        reached[fern] = leaf


@kernel
def predict(ferns: Ferns, stage: int, values: Array) -> Array:
    """One stage's output for its probed `values` (int16)."""
    leaves, basis = ferns.leaves[stage], ferns.basis[stage]
    count, _, width = leaves.shape
    # All indices first: the leaves' cache misses then overlap.
    reached = np.empty(count, np.uint8)
    find_leaves(ferns.pairs[stage], ferns.thresholds[stage], values, reached)
    total = np.zeros(width, np.int32)
    for fern in range(count):
        leaf = reached[fern]
        for k in range(width):
            total[k] += leaves[fern, leaf, k]
    output = np.empty(basis.shape[1], np.float32)
    for i in range(len(output)):
        output[i] = basis[width, i]
    for k in range(width):
        weight = np.float32(total[k])
        for i in range(len(output)):
            output[i] += weight * basis[k, i]
    return output
