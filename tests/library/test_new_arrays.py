"""empty, zeros, ones, full, their `_like` forms, and arange."""

import itertools

import numpy as np
import pytest
from library_support import DTYPES, INF, NAN, assert_same_layout, compare, function_of, layouts
from oracle import check, needs_numpy

from mulga import njit
from mulga.errors import TypingError


@pytest.mark.parametrize("dtype", [*DTYPES, ">f8", ">c8"])
def test_every_dtype(dtype):
    calls = ("np.zeros(n, d)", "np.ones((n, 2), dtype=d)", "np.full(n, 2.5, d)", "np.ones_like(a)")
    calls += ("np.full_like(a, 7)", "np.zeros_like(1.5, d)", "np.empty((0, n), a.dtype)")
    compare(function_of("n, d, a", *calls), [(3, np.dtype(dtype), np.zeros(2, dtype))])


def test_ways_to_name_a_dtype():
    names = ("bool", "int", "float", "complex", "None", "np.int16", "'f4'", "np.dtype('u1')")
    check(function_of("", *[f"np.ones(2, {name})" for name in names]))


def test_shapes_and_orders():
    calls = ("np.zeros(shape)", "np.ones(shape, order='F')", "np.full(shape, 3, None, 'F')")
    shapes = (0, np.uint8(3), (), (2,), (2, 0), (np.int32(2), 3), (2, 1, 3, 2))
    compare(function_of("shape", *calls), [(shape,) for shape in shapes], same=assert_same_layout)
    check(lambda n: (np.zeros([n, 2]), np.empty((n, 5), order="F").strides), (3,))


def test_impossible_shapes():
    sizes = (-1, -(2**63), 2**63 - 1, 2**61, 2**64 - 1)
    shapes = (*sizes, (2, -1), (0, -1), (2**32, 2**32), (2**40, 2**40, 0))
    compare(lambda shape: np.empty(shape), [(shape,) for shape in shapes])
    with pytest.raises(MemoryError):
        njit(lambda n: np.zeros((n, n), np.uint8))(2**24)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("np.zeros(n / 2)", "a shape must be an integer or a tuple of integers, not float64"),
        ("np.zeros(n, n)", "dtype must be a constant"),
        ("np.zeros(n, 'O')", "dtype must be a constant"),
        ("np.zeros(n, order='K')", "order must be the constant 'C' or 'F'"),
        ("np.zeros(n, like=n)", "like must be None or an array"),
        ("np.full(n, 1j, float)", "cannot store complex128"),
        ("np.zeros_like(None)", "the prototype must be an array or a scalar"),
    ],
)
def test_refusals(expression, message):
    with pytest.raises(TypingError, match=message):
        njit(function_of("n", expression))(3)


def test_zeros_are_fresh_each_time():
    def churn(n):
        total = 0.0
        for _ in range(5):
            a = np.zeros(n)
            total += a[0] + a[-1]
            a[:] = 1
        return total

    check(churn, (3,), (1000,), (300000,))


def test_fill_values():
    values = (True, -1, 2.5, 1j, np.float32(0.1), np.uint8(3), np.array(4), np.arange(3.0))
    compare(lambda value: np.full((2, 3), value), [(x,) for x in (*values, np.arange(2.0))])
    check(lambda x: np.full((2, 3), (x, 2, 3), np.int32), (1,))


@pytest.mark.parametrize("order", "CFAK")
def test_like_forms_in_each_order(order):
    calls = ("zeros_like(a", "full_like(a, 2, 'i2'", "ones_like(a, shape=(2, 3, 4)")
    calls += ("ones_like(a, shape=(2, 3)",)
    function = function_of("a", *[f"np.{call}, order='{order}')" for call in calls])
    compare(function, [(a,) for a in layouts()[:-1]], same=assert_same_layout)


def test_like_forms_by_default():
    function = function_of("a", "np.zeros_like(a)", "np.ones_like(a, shape=5)", "np.copy(a)")
    compare(function, [(a,) for a in layouts()], same=assert_same_layout)


def test_arange_of_integers():
    calls = ("np.arange(b)", "np.arange(a, b)", "np.arange(a, b, c)", "np.arange(b, step=c)")
    bounds = itertools.product((-3, 0, 7), (-4, 0, 9), (-2, 0, 1, 3))
    compare(function_of("a, b, c", *calls, "np.arange(a, b, c, np.float32)"), bounds)
    compare(function_of("a, c", "np.arange(0, a, step=c)", "np.arange(stop=a)"), [(5, 2)])
    check(lambda a: np.arange(a, a + 3), (2**62,), (np.int8(3),), (np.uint64(3),))
    check(lambda n: np.arange(n, dtype=np.uint8), (300,))


def test_arange_of_floats():
    bounds = itertools.product((-1.0, 0.1, 1.0), (0.3, 1.3, 10.0), (0.1, -0.3, 0.7, 0.0, INF))
    dtypes = ("None", "np.float32", "np.float16", "int")
    compare(function_of("a, b, c", *[f"np.arange(a, b, c, {dtype})" for dtype in dtypes]), bounds)
    narrow = np.float32([0.1, 2.2, 0.3])
    check(lambda a, b, c: np.arange(a, b, c), tuple(narrow), (0, narrow[1], 0.1), (1, 3, 0.5))


def test_arange_of_impossible_lengths():
    check(lambda x: np.arange(x), (NAN,), (INF,), (1e30,), (2**62,))


def test_linspace_between_arrays():
    ends = [(np.float32([1, 2]), 3), (np.array([[0.0], [5e-324]]), [0, 0, 1]), (2, (1j, 3))]
    calls = [(a, b, n, axis) for a, b in ends for n in (0, 1, 7) for axis in (0, -1, 3)]
    check(lambda a, b, n, axis: np.linspace(a, b, n, axis=axis), *calls, ulps=2)
    check(lambda a: np.linspace(a, 9, 4, False, True, int), (np.arange(3),))


def test_complex_arange():
    check(lambda a, b, c: np.arange(a, b, c), (1 + 1j, 5 + 3j, 1), (0, 9j - 3, 1 + 1j), (4j, 9, 1))


@needs_numpy("2.5.0", "this conversion")
def test_full_refuses_a_python_float_as_a_duration():
    check(lambda x: np.full(2, x, "m8[s]"), (1.5,), (2,), (np.array([1.5, 2]),))
