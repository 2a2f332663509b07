"""Sixteen numbers at once, for the loops that the compiler does not put on vectors by itself.

A vector is real (float32), whole (int32), or a mask. In kernels, arithmetic, comparisons, `abs`, `min`,
`max`, `math.sqrt` and `math.atan` work lane by lane, and a plain number stands for sixteen of itself. So one
helper can serve numbers and vectors alike. A processor with narrower registers uses several for each.
"""

from .arithmetic import WIDTH, Vector, counting, largest, real, spread, total, where, whole
from .memory import load, load_words, prefetch, store

__all__ = [
    "WIDTH",
    "Vector",
    "counting",
    "largest",
    "load",
    "load_words",
    "prefetch",
    "real",
    "spread",
    "store",
    "total",
    "where",
    "whole",
]
