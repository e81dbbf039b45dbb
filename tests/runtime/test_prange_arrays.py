"""Reductions into whole arrays."""

import warnings

import numpy as np
import pytest
from oracle import check

from mulga import get_num_threads, njit, prange, set_num_threads
from mulga.errors import ParallelWarning

ROWS = [np.random.default_rng(0).integers(1, 9, (n, 5)) for n in (0, 1, 7, 16, 1001)]


def column_sums(a):
    y = np.ones(a.shape[1])
    for i in prange(len(a)):
        y += a[i]
    return y


def into_a_short_vector(a):
    y = np.zeros(5)
    for i in prange(len(a)):
        y += a[i]
    return y


def into_a_reused_buffer(a):
    y = np.sort(np.ones(a.shape[1])) * 2
    for i in prange(len(a)):
        y += a[i]
    return y


def by_elements(a):
    y = np.zeros(a.shape[1], np.int32)
    for i in prange(2, len(a)):
        for j in range(a.shape[1]):
            if a[i, j] > 3:
                y[j] -= a[i, j]
    return y


def several_at_once(a):
    product = np.ones((2, a.shape[1]), np.int64)
    bits = np.full(a.shape[1], -1)
    rows = np.zeros(len(a))
    total = 0
    for i in prange(len(a)):
        product *= a[i]
        bits &= ~a[i, 0]
        rows[i] = a[i, 1]
        total += a[i, 2]
    return product, bits, rows, total


def into_a_view(a):
    y = np.zeros((3, a.shape[1]))
    for i in prange(len(a)):
        y[1, :] += a[i]
    return y


def inside_another_loop(a):
    y = np.zeros(a.shape[1])
    for _ in range(3):
        for i in prange(len(a)):
            y += a[i]
        y *= 2
    return y


@pytest.mark.parametrize(
    "function",
    [
        column_sums,
        into_a_short_vector,
        into_a_reused_buffer,
        by_elements,
        several_at_once,
        into_a_view,
        inside_another_loop,
    ],
)
def test_runs_in_parallel(function):
    with warnings.catch_warnings():
        warnings.simplefilter("error", ParallelWarning)
        compiled = check(function, *[(a,) for a in ROWS], parallel=True)
    assert "mulga_parallel" in compiled.inspect_llvm(compiled.signatures[0])


def test_is_the_same_for_every_thread_count():
    a = np.random.default_rng(0).random((5000, 9))
    compiled = njit(parallel=True)(column_sums)
    most = get_num_threads()
    results = set()
    for count in range(1, most + 1):
        set_num_threads(count)
        results.add(compiled(a).tobytes())
    assert len(results) == 1


def reads_the_total(a):
    y = np.zeros(a.shape[1])
    for i in prange(len(a)):
        y[0] += a[i, 0] + y[1]
        y[1] += 1
    return y


def mixes_operators(a):
    y = np.zeros(a.shape[1])
    for i in prange(len(a)):
        y += a[i]
        y *= 0.5
    return y


def reads_through_an_alias(a):
    y = np.zeros(a.shape[1])
    other = y if len(a) > 3 else np.ones(a.shape[1])
    for i in prange(len(a)):
        y[0] += a[i, 0] * (other[0] < 50)
    return y


def into_an_argument(a):
    y = a[:1]
    for i in prange(len(a)):
        y += a[i]
    return y


@pytest.mark.parametrize(
    "function", [reads_the_total, mixes_operators, reads_through_an_alias, into_an_argument]
)
def test_other_updates_stay_serial(function):
    with pytest.warns(ParallelWarning, match="write the same elements"):
        check(function, *[(a,) for a in ROWS], parallel=True)


def test_an_exception_reaches_the_caller():
    def add_rows(a, width):
        y = np.zeros(width)
        for i in prange(len(a)):
            y += a[i]
        return y

    check(add_rows, (ROWS[-1], 4), (ROWS[-1], 5), parallel=True)
