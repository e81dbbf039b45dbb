"""Tuples, ranges, slices and the iterators over them."""

import itertools

import numpy as np
import pytest
from library_support import compare, function_of, pairs
from oracle import check

from mulga import njit

RANGES = list(itertools.product((-3, 0, 7), (-4, 0, 9), (-2, 1, 3)))


def test_iterators():
    def weigh(a, b, start):
        total = 0.0
        for i, (x, y) in enumerate(zip(a, reversed(b)), start):
            total = 2 * total + i * x - y
        return total, len(a), len(b)

    a = np.arange(5.0)
    compare(weigh, [(a, a[::2], 3), (a[:0], a, 0), ((1, 2.5), (4, 5, 6), -1)])


def test_strict_zip():
    def dot(a, b, strict):
        total = 0.0
        for x, y, _ in zip(a, b, range(len(a)), strict=strict):
            total += x * y
        return total

    a = np.arange(4.0)
    compare(dot, [(x, y, strict) for x, y in pairs((a, a[:3])) for strict in (False, True)])


def test_strict_zip_raises_before_the_first_item():
    @njit
    def copy(out, a):
        for i, x in zip(range(len(out)), a, strict=True):
            out[i] = x

    out = np.zeros(3)
    with pytest.raises(ValueError, match="different lengths"):
        copy(out, np.ones(2))
    assert not out.any()


def test_tuple_comparisons():
    function = function_of("a, b", *[f"a {op} b" for op in ("==", "!=", "<", "<=", ">", ">=")])
    compare(function, pairs([(), (1,), (1, 2), (1, 3), (2, 0), (1.0, 2.5)]))
    check(function, (((1, 2), 3), ((1, 2), 4)))


def test_searching_tuples():
    calls = [((1, 2.0, 2, 5), x, start) for x in (1, 2, 9) for start in (-9, -2, 0, 1, 9)]
    compare(lambda t, x, start: (x in t, t.count(x), tuple(t)), calls)
    compare(lambda t, x, start: t.index(x, start), calls)
    compare(lambda t, x, start: t.index(x, 0, start), calls)


def test_searching_arrays_and_ranges():
    a = np.arange(12).reshape(3, 4)[:, ::2]
    compare(lambda a, x: x in a, itertools.product((a, a[:0], np.array(3)), (3, 4, 4.5)))
    calls = [(*bounds, x) for bounds in RANGES for x in (*range(-5, 10), 3.0, 3.5)]
    compare(lambda a, b, c, x: x in range(a, b, c), calls)


def test_indexing_ranges():
    def pick(a, b, c, i):
        part = range(a, b, c)[i::-2]
        return len(part), sum(part), range(a, b, c)[i]

    compare(pick, [(*bounds, i) for bounds in (*RANGES, (0, 1, 0)) for i in (-5, -1, 0, 2, 12)])


def test_slice_indices():
    slices = ("slice(a, b, c)", "slice(a)", "slice(a, None)", "slice(None, None, c)")
    function = function_of("a, b, c, n", *[f"{part}.indices(n)" for part in slices])
    compare(function, [(*bounds, n) for bounds in (*RANGES, (0, 1, 0)) for n in (-1, 0, 5, 20)])
