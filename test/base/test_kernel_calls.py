"""What goes into a kernel from Python, and what comes back."""

import gc
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest

from rgbd_face_landmarks.base.arrays import View
from rgbd_face_landmarks.base.kernels import inline, kernel


class Pair(NamedTuple):
    values: np.ndarray
    scale: float


@kernel
def corner(table, scale):
    return table[-1, 0] * scale


@inline
def first_row(table):
    return table[0]


@kernel
def scaled(pair):
    values = np.empty((2, len(pair.values)))
    for i in range(len(pair.values)):
        first_row(values)[i] = pair.values[i] * pair.scale
    return Pair(values[0], 1.0), pair.values[1:], pair.scale > 1


def test_each_type_gets_its_own_code_in_any_order():
    table = np.arange(12).reshape(3, 4)
    tables = [table, table.astype("f4"), table.T, table[::-2], table.astype("q"), table.view(np.recarray)]
    for given in tables * 2:
        for scale in (2, 0.5, np.float64(0.25)):
            assert corner(given, scale) == given[-1, 0] * scale


def test_what_a_kernel_cannot_take_is_refused_though_it_looks_like_what_it_took():
    @kernel
    def clear(values):
        values[0] = 0

    clear(np.ones(2))
    for wrong in (np.frombuffer(bytes(16)), np.ones(2, ">f8"), np.ones(2, object), "text", None):
        with pytest.raises(Exception, match=r"(?i)setitem|unsupported|non-precise|takes arrays"):
            clear(wrong)


def test_a_view_needs_one_compilation_for_every_layout():
    @kernel
    def last(table: View):
        return table[-1, -1]

    table = np.arange(12.0).reshape(3, 4)
    views = (table, table.T, table[::2, ::-1], np.broadcast_to(table, table.shape))
    assert [last(view) for view in views] == [11, 11, 8, 11]
    assert len(last._entries) == 1


def test_results_own_their_memory():
    values = np.arange(3.0)
    pair, rest, larger = scaled(Pair(values, 2.0))
    values[:] = -1
    assert type(pair) is Pair and larger is True
    assert (pair.values.tolist(), rest.tolist()) == ([0, 2, 4], [1, 2])


def test_calls_leak_nothing():
    given = Pair(np.ones(1000), 2.0)
    scaled(given)
    references = sys.getrefcount(given.values)
    tracemalloc.start()
    try:
        for _ in range(2000):
            scaled(given)
        gc.collect()
        held, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    later = sys.getrefcount(given.values)
    assert held < 8000 and peak > 16_000 + 7992  # the kernel's own array is among what is traced
    assert later == references


def test_a_kernels_error_reaches_python():
    @kernel
    def allocate(count):
        return np.empty(count)

    with pytest.raises(ValueError, match="negative"):
        allocate(-1)
    with pytest.raises(OverflowError):
        allocate(2**70)
    assert allocate(3).shape == (3,)


def test_threads_may_share_the_arrays_that_they_pass():
    given = Pair(np.arange(500.0), 3.0)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: scaled(given)[0].values[-1], range(4000))) == {1497}
