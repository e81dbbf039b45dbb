"""`stencil`, judged by NumPy's slices."""

import numpy as np
import pytest
from oracle import assert_same

from mulga import TypingError, guvectorize, njit, stencil

A = np.random.default_rng(0).integers(0, 99, (6, 9)).astype(float)


@stencil
def smooth(a):
    return 0.25 * (a[0, 1] + a[1, 0] + a[0, -1] + a[-1, 0])


def smoothed(a, border=0.0):
    out = np.full(a.shape, border)
    out[1:-1, 1:-1] = 0.25 * (a[1:-1, 2:] + a[2:, 1:-1] + a[1:-1, :-2] + a[:-2, 1:-1])
    return out


def test_constant_offsets_give_the_neighborhood():
    for a in (A, A[:2], A[:0], A[:1]):
        assert_same(smooth(a), smoothed(a))
    assert smooth.neighborhood == ((-1, 1), (-1, 1))


def test_out_keeps_its_border_unless_there_is_a_cval():
    out = np.full(A.shape, 7.0)
    assert smooth(A, out=out) is out
    assert_same(out, smoothed(A, 7.0))
    assert_same(stencil(smooth.py_func, cval=np.nan)(A, out=out), smoothed(A, np.nan))
    with pytest.raises(ValueError, match="out has the shape"):
        smooth(A, out=out[1:])


def test_variable_offsets_slices_and_other_arguments():
    @stencil("constant", neighborhood=((-2, 1),), standard_indexing=("weights",), cval=-1)
    def weighted(a, b, weights, count):
        total = b[-1:2].sum() + len(b)
        for k in range(count):
            total += weights[k] * a[-k]
        return total

    a, b, weights = A[0], A[1], A[2]
    want = np.full(9, -1.0)
    want[2:8] = [b[i - 1 : i + 2].sum() + 9 + weights[:3] @ a[i::-1][:3] for i in range(2, 8)]
    assert_same(weighted(a, b, weights, 3), want)
    with pytest.raises(IndexError, match="offset -3 leaves"):
        weighted(a, b, weights, 4)
    with pytest.raises(ValueError, match="smaller than its first"):
        weighted(a, b[1:], weights, 3)


@pytest.mark.parametrize("parallel", [False, True])
def test_from_compiled_code(parallel):
    twice = njit(lambda a: smooth(smooth(a)), parallel=parallel)
    assert_same(twice(A), smoothed(smoothed(A)))


def test_made_in_compiled_code():
    @njit
    def program(a, weights, width):
        step = stencil(lambda a, w: w[0] * (a[1] - a[0]), standard_indexing=("w",), cval=-1)
        mean = stencil(lambda a: a[-width : width + 1].mean(), neighborhood=((-width, width),))
        return step(a, weights), mean(a)

    a = A[0]
    means = [0, 0, *(a[i - 2 : i + 3].mean() for i in range(2, 7)), 0, 0]
    assert_same(program(a, A[1], 2), (np.append(A[1, 0] * np.diff(a), -1), np.array(means)))


def test_inside_guvectorize_without_source():
    names = {}
    exec("def peak(x): return (x[0] > x[-1]) & (x[0] >= x[1])", names)
    peak = stencil(names["peak"])

    @guvectorize("(n)->(n)")
    def peaks(x, out):
        out[:] = peak(x)

    want = np.zeros(A.shape, bool)
    want[1:-1] = (A[1:-1] > A[:-2]) & (A[1:-1] >= A[2:])
    assert_same(peaks(A, np.empty_like(want), axis=0), want)


def _assigns(a):
    a[0, 0] = 1
    return 0


@pytest.mark.parametrize(
    ("function", "options", "error", "message"),
    [
        (lambda a: a[int(a[0, 0]), 0], {}, TypingError, "needs the option neighborhood"),
        (lambda a: a[0], {}, TypingError, "as many offsets"),
        (lambda a: a[:, 0].sum(), {}, TypingError, "both ends"),
        (lambda a: a[0:1, 0], {}, TypingError, "one number"),
        (_assigns, {}, TypingError, "cannot assign"),
        (lambda a: a[2, 0], {"neighborhood": ((0, 1), (0, 0))}, IndexError, "widen"),
        (lambda a: a[0, 0], {"neighborhood": ((0, 1),)}, TypingError, "1 dimension"),
        (lambda a: a[0, 0], {"neighborhood": (0, 1)}, ValueError, "pair of integers"),
        (lambda a: int(a[1, 0]), {"cval": 0.5}, ValueError, "cannot hold"),
        (lambda a: a[0, 0], {"standard_indexing": ("a",)}, ValueError, "first parameter"),
        (lambda a: a[0, 0], {"mode": "wrap"}, TypeError, "unknown option"),
    ],
)
def test_bad_stencils(function, options, error, message):
    with pytest.raises(error, match=message):
        stencil(function, **options)(A)
