"""NumPy's reductions and running totals, against NumPy."""

import math

import numpy as np
import pytest
from library_support import DTYPES, NAN, compare, function_of, layouts
from oracle import check

from mulga import njit
from mulga.errors import TypingError


def sample(shape, dtype="float64"):
    """Small whole numbers, whose sums are exact in any order."""
    rng = np.random.default_rng(0)
    values = rng.integers(0 if np.dtype(dtype).kind in "bu" else -4, 5, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.integers(-4, 5, shape)
    return values.astype(dtype)


def agree(parameters, expressions, calls, ulps=0, **options):
    compare(function_of(parameters, *expressions.split(";")), calls, ulps, **options)


@pytest.mark.parametrize("dtype", [*DTYPES[:2], *DTYPES[8:13], ">i4"])
def test_dtypes(dtype):
    calls = [(sample((2, n), dtype),) for n in (1, 4)]
    agree("a", "a.sum(0); a.prod(); a.min(); a.argmax(); a.any(); a.cumsum()", calls)
    agree("a", "a.mean(); a.std()", calls, ulps=2)


@pytest.mark.parametrize("group", [(0,), (1,), (2, 3, 4, 5, 6)])
def test_layouts_and_axes(group):
    arrays = [layouts()[i] for i in group]
    for a in arrays:
        a[...] = sample(a.shape)
    calls = [(a, axis) for a in arrays for axis in range(-4, 4)]
    agree("a, k", "a.sum(k); a.argmin(k); a.argmax(); a.cumsum(k)", calls)
    agree("a, k", "a.var((k, 1), keepdims=True)", calls, ulps=8)


def test_every_length_of_run():
    lengths = [*range(1, 70), 1023, 1024, 1032, 2048, 3000, 7 * 1024 + 9, 8192, 20001]
    agree("a", "a.sum(); a.max()", [(np.arange(1.0, n + 1),) for n in lengths])


def test_sums_are_accurate():
    total = njit(lambda a: a.sum())
    assert total(np.full(6_000_000, 0.7, np.float32)) == pytest.approx(4.2e6, rel=1e-7)
    a = np.full(1_000_003, 0.7)
    assert total(a) == pytest.approx(math.fsum(a), rel=5e-16, abs=0)
    rows = a[3:].reshape(-1, 4)[:, :3]
    assert total(rows) == pytest.approx(math.fsum(rows.flat), rel=5e-16, abs=0)
    rows[5, 1] = math.inf
    assert total(rows) == math.inf


@pytest.mark.parametrize("fastmath", [False, True])
def test_nan_propagates(fastmath):
    calls = [(np.where(np.arange(43) % 20 == i, NAN, sample(43)),) for i in (0, 2, 19)]
    agree("a", "a.max(); a.argmin(); np.nansum(a); a.all()", calls, fastmath=fastmath)


def test_nan_is_skipped():
    a = sample((4, 3))
    a[0] = a[1:3, 1] = NAN
    agree("a", "np.nanmin(a, 1); np.nanmax(a); np.nanprod(a, 0); np.nancumsum(a, 1)", [(a,)])
    agree("a", "np.nanmean(a, 1); np.nanstd(a, 0, ddof=1); np.nanvar(a)", [(a,)], ulps=4)
    agree("a", "np.nanargmax(a, 1)", [(a,), (a[1:],)])


@pytest.mark.parametrize(
    "expressions",
    [
        "a.sum(0); a.all(1); a.mean(); a.var(ddof=1); np.amin(a, initial=2); a.cumprod(1)",
        "np.amax(a, 0)",
        "a.argmax(1)",
    ],
)
def test_empty_arrays(expressions):
    agree("a", expressions, [(np.ones(shape),) for shape in ((0, 3), (3, 0), (0, 0))])


def test_options():
    agree(
        "a",
        "a.sum(dtype=np.int8, initial=100); a.sum(()); a.max(keepdims=True); np.ptp(a, -1);"
        "np.count_nonzero(a, axis=0); a.mean(0, np.float32); a.sum((1, 0)); a.prod(dtype=bool)",
        [(sample((4, 3), "int16") * 50,)],
    )


def test_scalars_and_tuples():
    expressions = "np.sum(x); np.max((x, 2)); a.sum(0); a.argmax(); a.mean(); a.cumsum()"
    agree("x, a", expressions, [(1.5, np.array(3))])


def test_out():
    a, out = sample((3, 3)), np.zeros(3)
    total = njit(lambda a, out: a.sum(0, out=out))
    assert total(a, out) is out
    np.testing.assert_array_equal(out, a.sum(0))
    np.testing.assert_array_equal(total(a, a[1]), out)
    with pytest.raises(ValueError, match="out has the shape"):
        total(a, np.zeros(4))


@pytest.mark.parametrize(
    ("expression", "named"),
    [
        ("a.sum(where=a)", "where"),
        ("a.max(dtype=float)", "dtype"),
        ("a.sum(keepdims=a[0] > 0)", "keepdims"),
        ("a.sum(initial=None)", "initial"),
        ("a.sum(out=np.zeros((), np.int8))", "out"),
        ("a.var(dtype=int)", "dtype"),
        ("a.argmax((0,))", "axis"),
        ("a.sum(0.5)", "axis"),
    ],
)
def test_refusals(expression, named):
    with pytest.raises(TypingError, match=named):
        njit(function_of("a", expression))(np.ones(3))


@pytest.mark.skipif(not hasattr(np, "cumulative_sum"), reason="new in NumPy 2.1")
def test_cumulative_sum_and_prod():
    def both(a, axis, first):
        sums = np.cumulative_sum(a, axis=axis, include_initial=first)
        return sums, np.cumulative_prod(a, axis=axis, dtype=float, include_initial=first)

    a = np.arange(1, 7, dtype=np.int8).reshape(2, 3)
    calls = [(a, axis, first) for axis in (0, -1, 2, None) for first in (False, True)]
    check(both, *calls, (a[:0], 0, True), (np.array(3), None, True))


@pytest.mark.parametrize("name", ["sum", "prod", "mean", "var", "max", "any"])
def test_out_of_another_dtype(name):
    function = function_of("a, out", f"np.{name}(a, axis=0, out=out)")
    # NumPy takes the mean for a variance in float32, which costs it some digits.
    large = np.array([[2.0**24, 3], [1, 5]], np.float32)
    check(function, (large, np.ones(2)), (np.full((2, 2), 100, "i1"), np.ones(2, "f4")), ulps=32)
