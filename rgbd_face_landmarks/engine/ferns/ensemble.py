"""Boosted ferns: each compares pairs of probed values, and the leaves that they reach are summed."""

import numpy as np

from ...base.arrays import Array
from ...base.kernels import inline, kernel
from ...base.vectors import WIDTH, load, prefetch, spread, store
from ...model.stages import Ferns


@inline
def _run_tests(pairs: Array, thresholds: Array, values: Array, reached: Array, tests: int) -> None:
    pairs, thresholds = pairs.ravel(), thresholds.ravel()
    for fern in range(len(reached)):
        leaf = 0
        for test in range(tests):
            at = fern * tests + test
            difference = values[pairs[np.uint64(2 * at)]] - values[pairs[np.uint64(2 * at + 1)]]
            leaf = 2 * leaf + (difference > thresholds[np.uint64(at)])
        reached[fern] = leaf


@kernel
def find_leaves(pairs: Array, thresholds: Array, values: Array, reached: Array) -> None:
    """Write into `reached` the leaf that each fern of one stage gives to `values`."""
    tests = pairs.shape[1]
    # With the usual sizes as constants, the compiler unrolls the tests.
    if tests == 5:
        _run_tests(pairs, thresholds, values, reached, 5)
    elif tests == 6:
        _run_tests(pairs, thresholds, values, reached, 6)
    else:
        _run_tests(pairs, thresholds, values, reached, tests)


@kernel
def predict(ferns: Ferns, stage: int, values: Array) -> Array:
    """One stage's output for its probed `values` (int16)."""
    leaves, basis = ferns.leaves[stage], ferns.basis[stage]
    count, leaves_per_fern, width = leaves.shape
    # All indices first: the leaves' cache misses then overlap.
    reached, total = np.empty(count, np.uint32), np.empty(width, np.int32)
    find_leaves(ferns.pairs[stage], ferns.thresholds[stage], values, reached)
    for fern in range(count):
        reached[fern] = (fern * leaves_per_fern + reached[fern]) * width
        prefetch(leaves, reached[fern])
    for first in range(0, width, WIDTH):
        sums = spread(0)
        for fern in range(count):
            sums += load(leaves, reached[fern] + first)
        store(total, first, sums)
    output = np.empty(basis.shape[1], np.float32)
    for i in range(len(output)):
        output[i] = basis[width, i]
    for k in range(width):
        weight = np.float32(total[k])
        for i in range(len(output)):
            output[i] += weight * basis[k, i]
    return output
