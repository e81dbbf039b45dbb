"""Attributes, copies, reshaping and transposing, for every layout."""

import itertools

import numpy as np
import pytest
from library_support import DTYPES, assert_same_layout, compare, function_of, layouts
from oracle import check, numpy_is_from

from mulga import njit
from mulga.errors import TypingError


def odd_arrays():
    """Arrays of low rank, and those that NumPy stores in unusual ways."""
    unaligned = np.zeros(49, np.uint8)[1:].view(float).reshape(2, 3)
    unaligned[:] = [[1, 2, 3], [4, 5, 6]]
    swapped = np.arange(6, dtype=">i4").reshape(2, 3)
    repeated = np.broadcast_to(np.arange(3.0), (2, 3))
    return [np.array(2.5), np.arange(12)[::-2], unaligned, swapped, swapped.T, repeated]


def every_array():
    return [(a,) for a in (*layouts(), *odd_arrays())]


def check_views(function, calls):
    """Also compares which of the results share memory with the first argument."""
    compiled = compare(function, calls)
    for args in calls:
        shares = [[np.shares_memory(args[0], b) for b in f(*args)] for f in (compiled, function)]
        assert shares[0] == shares[1], args


def test_attributes():
    names = ("size", "nbytes", "ndim", "itemsize", "shape", "T", "real", "imag")
    calls = [f"a.{name}" for name in names] + ["np.shape(a)", "np.ndim(a)", "np.size(a)"]
    compare(function_of("a", *calls), [*every_array(), (layouts("complex64")[2],)])
    check(lambda x: (np.shape(x), np.ndim(x), np.size(x)), (1.5,))
    axes = range(-3, 3) if numpy_is_from("2.4.0") else range(-2, 2)  # the error's class changed
    check(lambda a, axis: np.size(a, axis), *[(np.ones((2, 3)), axis) for axis in axes])


def test_flags():
    names = ("c_contiguous", "f_contiguous", "contiguous", "fortran", "writeable")
    calls = [f"a.flags.{name}" for name in names] + ["a.flags['C_CONTIGUOUS']", "a.T.flags.fortran"]
    compare(function_of("a", *calls), [*every_array(), (np.ones((1, 3)),)])
    check(lambda a, step: a[::step].flags.c_contiguous, (np.ones(4), 1), (np.ones(4), 2))
    for expression in ("a.flags", "a.flags.owndata", "a.copy.contiguous"):
        with pytest.raises(TypingError, match=r"method '(flags|copy)'"):
            njit(function_of("a", expression))(np.ones(2))


def test_item_and_truth():
    arrays = (np.zeros((1, 1)), np.array(3, "int8"), np.ones(2))
    compare(lambda a: (a.item(), bool(a), not a), [(a,) for a in arrays])
    compare(lambda a, i: a.item(i), itertools.product(layouts()[2:], (0, 5, -1, 96, -97)))


@pytest.mark.parametrize("order", "CFAK")
def test_copies(order):
    calls = [f"{call}order='{order}')" for call in ("a.copy(", "np.copy(a, ", "a.astype('f4', ")]
    function = function_of("a", *calls)
    check_views(function, every_array())
    compare(function, every_array(), same=assert_same_layout)


def test_copies_can_be_written():
    def change(a):
        b = a.copy()
        b[0, 0] = 9
        return b

    compare(change, [(a,) for a in odd_arrays()[2:]])


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@pytest.mark.parametrize("dtype", [*DTYPES, ">f4"])
def test_astype(dtype):
    function = function_of("a", *[f"a.astype('{target}')" for target in (*DTYPES, ">i2")])
    compare(function, [(np.array([0, 1, 2.75, 100, 127]).astype(dtype),)])


def test_conversions_copy_only_when_they_must():
    calls = ("np.asarray(a)", "np.asarray(a, float)", "np.asarray(a, order='F')")
    calls += ("np.ascontiguousarray(a)", "np.asfortranarray(a)", "np.ascontiguousarray(a, 'f4')")
    check_views(function_of("a", *calls, "a.astype(float, copy=False)"), every_array())


@pytest.mark.parametrize("order", "CFAK")
def test_ravel_and_flatten(order):
    check_views(function_of("a", f"a.ravel('{order}')", f"a.flatten('{order}')"), every_array())


def test_orders_of_random_strides():
    rng = np.random.default_rng(0)
    memory = np.arange(400.0)
    arrays = [
        np.ndarray(rng.integers(1, 4, 4), float, memory, 1600, 8 * rng.integers(-4, 7, 4))
        for _ in range(300)
    ]
    function = function_of("a", "a.flatten('K')", "a.copy('K')", "a.reshape(-1, 1, order='A')")
    compare(function, [(a,) for a in arrays])
    compare(function_of("a", "a.copy('K')"), [(a,) for a in arrays], same=assert_same_layout)


@pytest.mark.parametrize("order", "CFA")
def test_reshape_gives_a_view_where_numpy_does(order):
    function = function_of("a, shape", f"a.reshape(shape, order='{order}')")
    shapes = [(-1, 1, 1), (2, 2, -1), (4, -1, 2), (2, -1, 4), (-1, 2, 2), (1, 4, -1)]
    check_views(function, list(itertools.product(layouts(), shapes)))
    check_views(function, [(a, (-1, 1)) for a in odd_arrays()])


def test_ways_to_give_a_shape():
    calls = ("a.reshape(2, -1)", "a.reshape(-1)", "np.reshape(a, (3, 2))", "a[:1].reshape(())")
    check_views(function_of("a", *calls, "np.ravel(a)"), [(np.arange(6),), (np.arange(12)[::2],)])


def test_bad_shapes():
    shapes = [(4, 2), (-1, -1), (-1, 4), (0, -1), (2**62 + 3, 2), (2**32, 2**32), (0, 7)]
    calls = itertools.product((np.ones(6), np.ones(0)), shapes)
    compare(lambda a, shape: a.reshape(shape), calls)


def test_transpose():
    calls = ("a.transpose()", "np.transpose(a, axes)", "a.transpose(axes)", "a.transpose(2, 0, 1)")
    function = function_of("a, axes", *calls)
    check_views(function, list(itertools.product(layouts(), [(0, 1, 2), (1, -1, 0)])))
    compare(function, [(layouts()[0], axes) for axes in ((0, 0, 1), (0, 1, 3), (0, 1, -4), (0, 1))])
