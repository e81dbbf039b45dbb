"""Sorting, partitioning, searching and the set routines, against NumPy."""

import numpy as np
import pytest
from library_support import DTYPES, INF, NAN, compare, function_of, layouts
from oracle import assert_same, needs_numpy, numpy_is_from

from mulga import njit, prange
from mulga.errors import TypingError

LENGTHS = (0, 1, 2, 3, 8, 9, 40, 1500)


def sample(dtype, count, seed=0, specials=True):
    """Values with many ties and, for floats, infinities and NaN."""
    rng = np.random.default_rng(seed + count)
    a = rng.integers(-40, 40, count).astype(dtype)
    if a.dtype.kind == "b":
        return rng.random(count) < 0.5
    if a.dtype.kind == "c":
        a += 1j * rng.integers(0, 3, count)
    if specials and a.dtype.kind in "fc":
        a[rng.random(count) < 0.15] = NAN
        a[rng.random(count) < 0.05] = INF
    if specials and a.dtype.kind in "mM":
        a[rng.random(count) < 0.15] = "NaT"
    return a


def shuffled_layouts():
    arrays = layouts()
    np.random.default_rng(0).shuffle(arrays[0].reshape(-1))
    return arrays


@pytest.mark.parametrize("dtype", [*DTYPES, ">f8"])
def test_every_dtype_is_ordered_as_in_numpy(dtype):
    function = function_of(
        "a, v",
        "np.sort(a)",
        "np.argsort(a)",
        "a.argsort(kind='stable')",
        "np.searchsorted(np.sort(a), v)",
        "np.searchsorted(a, v, 'right', np.argsort(a))",
        "np.unique(a)",
        "np.unique(a, True, True, True, equal_nan=False)",
        "np.isin(v, a)" if numpy_is_from("2.0.1") else "v",  # 2.0.0 gets large uint64s wrong
    )
    calls = [(sample(dtype, n, 0, s), sample(dtype, 600)) for n in LENGTHS for s in (False, True)]
    compare(function, [*calls, (calls[-1][0], np.sort(calls[-1][1]))])


def test_sorting_along_any_axis_of_any_layout():
    function = function_of(
        "a, axis", "np.sort(a, axis)", "np.argsort(a, axis)", "np.sort(a, None)", "a.argsort(None)"
    )
    compare(function, [(a, axis) for a in shuffled_layouts() for axis in range(-4, 4)])


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_sorting_in_place_touches_only_the_view(axis):
    compiled = njit(lambda a, axis: a.sort(axis))
    for index in range(len(layouts())):
        got, want = shuffled_layouts(), shuffled_layouts()
        compiled(got[index], axis)
        want[index].sort(axis)
        assert_same(got[0], want[0])


def test_sorting_unaligned_and_read_only_arrays():
    compiled = njit(lambda a: a.sort())
    a = np.zeros(8 * 50 + 1, np.uint8)[1:].view(np.float64)
    a[:] = sample("float64", 50)
    want = np.sort(a)
    compiled(a)
    assert_same(a, want)
    want.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        compiled(want)


@pytest.mark.skipif(not numpy_is_from("2.5.0"), reason="needs descending")
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float64", "complex64"])
def test_descending_leaves_nan_last_and_ties_in_order(dtype):
    function = function_of(
        "a, down", "np.sort(a, descending=down)", "np.argsort(a, stable=True, descending=down)"
    )
    compare(function, [(sample(dtype, n), down) for n in LENGTHS for down in (True, False)])


def test_a_short_stable_sort_keeps_the_order_of_zeros():
    a = np.array([0.0, 1.0, -0.0, -0.0, 0.0, -1.0])
    got = njit(lambda a: np.sort(a, stable=True))(a)
    assert np.signbit(got).tolist() == [True, False, True, True, False, False]


def test_sorting_on_pool_threads():
    @njit(parallel=True)
    def sort_rows(a):
        for i in prange(len(a)):
            a[i].sort()

    a = sample("float64", 64 * 500).reshape(64, 500)
    want = np.sort(a)
    sort_rows(a)
    assert_same(a, want)


def test_lexsort_and_sort_complex():
    function = function_of(
        "a, b, axis", "np.lexsort((a, b, a > 0), axis)", "np.lexsort(a)", "np.sort_complex(b)"
    )
    a, b = sample("float64", 600).reshape(20, 30), sample("int8", 600).reshape(20, 30) // 16
    compare(function, [(a, b, 0), (a, b, -1), (a, b, 2), (a, b[:3], 0)])


@pytest.mark.parametrize("dtype", ["int8", "int32", "uint64", "float16", "float64", "complex128"])
def test_partitions_put_each_rank_in_its_place(dtype):
    function = function_of("a, k", "np.partition(a, k, 0)", "a.argpartition(k, axis=0)")
    compiled = njit(function)
    for n in LENGTHS[1:]:
        a = sample(dtype, 2 * n).reshape(n, 2)
        a[:, 1] = np.sort(sample(dtype, n, specials=False))
        ordered = np.sort(a, 0)
        for kth in (0, n // 2, -1, np.array([n // 3, -1, 0, n // 3, n // 2])):
            values, order = compiled(a, kth)
            assert_same(np.sort(order, 0), np.indices(a.shape)[0])
            for got in (values, np.take_along_axis(a, order, 0)):
                for k in np.atleast_1d(kth):
                    assert_same(got[k], ordered[k])
                    assert_same(np.sort(got[:k], 0), ordered[:k])
    compare(function, [(a, len(a)), (a, -len(a) - 1), (a[:0], 3)])


def test_searching_for_scalars_and_mixed_types():
    function = function_of(
        "a, x", "np.searchsorted(a, x)", "a.searchsorted(x, side='right')", "np.digitize(x, a[:9])"
    )
    floats = np.sort(sample("float32", 41))
    compare(function, [(floats, x) for x in (NAN, INF, -INF, 0.1, float(floats[5]))])
    compare(function, [(np.arange(20, dtype=np.uint8)[::2], x) for x in (-1, 4, 300)])


@pytest.mark.parametrize("kind", ["datetime64", "timedelta64"])
def test_times_in_two_units(kind):
    function = function_of(
        "a, v",
        "np.sort(a)",
        "np.lexsort((a, a))",
        "np.partition(a, 20)[20:21]",
        "np.searchsorted(a, v, 'right', np.argsort(a))",
        "np.unique(a, True, True, True)",
        "np.isin(v, a)",
        "np.union1d(a, v)",
        "np.intersect1d(a, v)",
        "np.setdiff1d(a, v)",
        "np.setxor1d(a, v)",
    )
    compare(function, [(sample(f"{kind}[D]", 40), (sample("int64", 30) * 12).astype(f"{kind}[h]"))])


def test_search_errors():
    function = function_of("a, sorter", "np.searchsorted(a, (1, 2), sorter=sorter)")
    compare(function, [(np.ones(3), np.arange(2)), (np.ones(3), np.arange(3) + 5)])


def test_digitize_in_both_directions():
    function = function_of("x, bins, right", "np.digitize(x, bins, right)")
    edges = [[], [1], [-3, 0, 0, 7], [7, 7, 0, -3], [1, 3, 2]]
    x = sample("float64", 60).reshape(6, 10)
    compare(function, [(x, np.array(b, int), right) for b in edges for right in (False, True)])


@needs_numpy("2.0.1", "the shape of the inverse")
def test_unique_forms_and_axes():
    function = function_of(
        "a, axis",
        "np.unique(a, True, True, True, axis)",
        "np.unique(a, axis=0)",
        "np.unique(a, return_counts=True)",
        "np.unique_all(a)",
        "np.unique_inverse(a)",
        "np.unique_counts(a)",
        "np.sort(np.unique_values(a))",
    )
    a = sample("int64", 240).reshape(30, 2, 4) // 35
    compare(function, [(b, axis) for b in (a, a[:0], a[:, :0].copy()) for axis in (0, 1, -1, 3)])


@pytest.mark.parametrize("dtypes", [("int64", "int8"), ("float64", "float32")])
def test_set_operations(dtypes):
    function = function_of(
        "a, b",
        "np.intersect1d(a, b)",
        "np.intersect1d(a, b, return_indices=True)",
        "np.union1d(a, b)",
        "np.setdiff1d(a, b)",
        "np.setdiff1d(np.unique(a)[::-1], np.unique(b), True)",
        "np.setxor1d(a, b)",
        "np.isin(a, b, invert=True)",
    )
    lengths = (0, 1, 5, 70)
    compare(
        function,
        [(sample(dtypes[0], n), sample(dtypes[1], m, 1)) for n in lengths for m in lengths],
    )


def test_isin_compares_large_integers_exactly():
    a = np.array([2**62, 2**62 + 1, 2**64 - 1, 5], np.uint64)
    tests = np.array([2**62 + 1, -1, *range(0, 10**12, 10**10)])
    assert njit(lambda a, b: np.isin(a, b))(a, tests).tolist() == [False, True, False, False]


@pytest.mark.parametrize(
    ("call", "word"),
    [
        ("np.sort(a, kind='bubble')", "kind"),
        ("np.sort(a, order='x')", "order"),
        ("np.partition(a, 0.5)", "kth"),
        ("np.unique(a, return_counts=a[0] > 0)", "return_counts"),
    ],
)
def test_refusals_name_the_argument(call, word):
    with pytest.raises(TypingError, match=word):
        njit(function_of("a", call))(np.ones(3))
