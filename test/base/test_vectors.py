"""Vectors against numpy."""

import math

import numpy as np
import pytest

from rgbd_face_landmarks.base.arrays import View
from rgbd_face_landmarks.base.kernels import kernel
from rgbd_face_landmarks.base.vectors import (
    WIDTH,
    counting,
    largest,
    load,
    load_words,
    store,
    total,
    where,
    whole,
)


@kernel
def arithmetic(reals, numbers, results):
    x, n = load(reals, 0), load(numbers, 0)
    store(results, (0, 0), 2 - x * n / 3 + math.sqrt(abs(x)) + math.atan(x))
    store(results, (1, 0), (n << 3 >> 1 & 60 | 1) - whole(x))
    store(results, (2, 0), where((x > 0) & (n <= 2), min(x, 1), max(n, -3)))
    return total(x), largest(n), total(x < n)


def test_arithmetic_is_numpys_lane_by_lane():
    rng, results = np.random.default_rng(0), np.empty((3, WIDTH))
    x, n = rng.normal(0, 4, WIDTH), rng.integers(-9, 9, WIDTH, np.int16)
    assert arithmetic(x, n, results) == pytest.approx((x.sum(), n.max(), (x < n).sum()), abs=1e-4)
    assert results[0] == pytest.approx(2 - x * n / 3 + np.sqrt(abs(x)) + np.arctan(x), abs=1e-4)
    assert results[1].tolist() == ((n << 3 >> 1 & 60 | 1) - np.trunc(x)).tolist()
    assert results[2] == pytest.approx(np.where((x > 0) & (n <= 2), np.minimum(x, 1), np.maximum(n, -3)))


def test_a_bound_that_comes_first_holds_against_nan():
    @kernel
    def bound(values):
        store(values, 0, min(9, max(0, load(values, 0))))

    bound(values := np.array([np.nan, np.inf, -np.inf, 4], np.float32))
    assert values.tolist() == [0, 9, 0, 4]


@kernel
def doubled(rows):
    summed = 0
    for first in range(0, rows.shape[1], WIDTH):
        summed += total(load(rows, (1, first)))
        store(rows, (1, first), 2 * load(rows, (1, first)))
    return summed


@pytest.mark.parametrize("length", [1, 15, 16, 17, 40])
def test_lanes_stop_at_the_end_of_their_row(length):
    rows = np.full((3, length), 100, np.uint8)
    assert doubled(rows) == 100 * length
    assert np.array_equal(rows, np.repeat([[100], [200], [100]], length, axis=1))


def test_interleaved_vectors_stop_at_the_end_too():
    @kernel
    def triples(target):
        store(target, 0, (counting(0), counting(100), -1))

    triples((buffer := np.zeros(60, np.int16))[:20])
    assert buffer.tolist() == [value for i in range(7) for value in (i, 100 + i, -1)][:20] + [0] * 40


def test_each_lane_reads_its_own_place_in_any_layout():
    @kernel
    def gathered(table: View, places, results):
        store(results, 0, load(table, (load(places, (0, 0)), load(places, (1, 0)))))

    rng, results = np.random.default_rng(0), np.empty(WIDTH, np.int32)
    table, places = rng.integers(-999, 999, (20, 20), np.int16), rng.integers(0, 9, (2, WIDTH), np.int32)
    for view in (table, table.T, table[::-2, ::2]):
        gathered(view, places, results)
        assert np.array_equal(results, view[tuple(places)])


def test_a_word_is_four_bytes_from_any_place():
    @kernel
    def words(data, results):
        store(results, 0, load_words(data, 3 * counting(0)))

    data = np.random.default_rng(0).integers(0, 256, 49, np.uint8)
    words(data, results := np.empty(WIDTH, np.int32))
    assert results.tolist() == [
        int.from_bytes(data[i : i + 4], "little", signed=True) for i in range(0, 48, 3)
    ]
