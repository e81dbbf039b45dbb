"""The builtins on numbers, the operators that the library implements, and scalars' methods."""

import itertools
import math

import numpy as np
import pytest
from library_support import FLOATS, INF, INTEGERS, NAN, compare, differs, function_of, pairs
from oracle import check

from mulga import njit
from mulga.errors import TypingError


def hard_divisions(dtype):
    """Dividends on and beside multiples of their divisors, with quotients of every size."""
    rng = np.random.default_rng(0)
    b = (rng.normal(size=20000) * 2.0 ** rng.integers(-20, 20, 20000)).astype(dtype)
    a = b * np.rint(rng.normal(size=20000) * 2.0 ** rng.integers(0, 60, 20000)).astype(dtype)
    dividends = [a, np.nextafter(a, INF), np.nextafter(a, -INF), rng.permutation(b)]
    return np.concatenate(dividends), np.tile(b, 4)


def test_float_division_of_special_values():
    compare(function_of("a, b", "a % b", "a // b", "divmod(a, b)"), [*pairs(FLOATS), (7, -2.5)])


@pytest.mark.parametrize("fastmath", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_float_division_in_a_loop(dtype, fastmath):
    @njit(fastmath=fastmath)
    def divide(a, b):
        out = np.empty((4, len(a)), a.dtype)
        for i in range(len(a)):
            out[0, i], out[1, i] = a[i] // b[i], a[i] % b[i]
            out[2, i], out[3, i] = np.divmod(a[i], b[i])
        return out

    a, b = hard_divisions(dtype)
    assert differs(divide(a, b), np.array(np.divmod(a, b) * 2)).sum() == 0


def test_integer_division_is_correctly_rounded():
    large = np.random.default_rng(0).integers(-(2**63), 2**63, (200, 2)).tolist()
    compare(lambda a, b: (a / b, divmod(a, b)), [*pairs(INTEGERS), *large])


def test_uint64_beside_negative_numbers():
    divide = njit(lambda a, b: (a // b, a % b, a < b))
    for a, b in ((np.uint64(2**63 + 5), np.int64(-7)), (np.int64(-7), np.uint64(2**63 - 1))):
        assert divide(a, b) == (*divmod(int(a), int(b)), int(a) < int(b))


def test_integers_compare_exactly_with_floats():
    integers = (*INTEGERS, 2**53 + 1, 2**63, 2**64 - 1)
    floats = (0.0, 2.0**53, -(2.0**53), 2.0**63, -(2.0**63), 2.0**64, INF, NAN)
    function = function_of("i, x", "i < x", "i == x", "x <= i", "i != x")
    compare(function, itertools.product(integers, floats))


def near_ties(digits):
    rng = np.random.default_rng(digits + 100)
    ties = (np.rint(rng.normal(size=2000) * 2.0 ** rng.integers(0, 58, 2000)) + 0.5) / 10.0**digits
    return np.concatenate([ties, np.nextafter(ties, INF), np.nextafter(ties, 0), FLOATS])


@pytest.mark.parametrize("fastmath", [False, True])
@pytest.mark.parametrize("digits", [0, 1, 2, 7, 22, 23, -2])
def test_round_to_constant_digits(digits, fastmath):
    @njit(fastmath=fastmath)
    def round_all(x):
        out = np.empty_like(x)
        for i in range(len(x)):
            out[i] = round(x[i], digits)
        return out

    x = near_ties(digits)
    want = np.array([round(value, digits) for value in x.tolist()])
    assert x[differs(round_all(x), want)].tolist() == []


def test_round_to_any_digits():
    digits = (-400, -308, -20, -18, -2, -1, 0, 1, 2, 17, 320, 400, 2**62)
    compare(lambda x, n: round(x, n), itertools.product((*FLOATS, 2.675, 1250.0), digits))
    integers = (0, 5, 15, -25, 1250, -1351, 2**62 + 1, True)
    compare(lambda x, n: round(x, n), itertools.product(integers, digits))
    check(lambda x: (round(x, None), round(x, ndigits=1), round(x, True)), (2.55,), (7,))
    check(lambda x: round(x, 2), (np.float32(2.675),), (np.float16(0.125),))


def test_pow():
    values = (0, 1, -1, 2, -3, 12, 10**9 + 7, -(2**61) + 1, 2**63 - 25)
    compare(lambda a, b, m: pow(a, b, m), itertools.product(values, repeat=3))
    check(lambda a, b: (pow(a, b), pow(a, b, None)), (3, 5), (2.0, -3), (2, 0.5), (-1.5, 41))


def test_conversions():
    reals = [(x,) for x in (0, -3, True, 2**63 + 1, -2.75, -0.0, np.float32(0.1), np.array(2.5))]
    compare(function_of("x", "int(x)", "float(x)", "complex(x)", "bool(x)"), reals)
    check(function_of("", "int()", "float()", "complex()", "bool()", "float('-inf')", "int('12')"))
    compare(lambda x, y: (complex(x, y), complex(imag=y)), [*pairs((0.0, -0.0, INF)), (1, True)])
    check(function_of("i", "operator.index(i)"), (np.int8(-3),), (7,))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_complex_of_complex_parts():
    check(lambda x, y: complex(x, y), (1 + 2j, 3 + 5j), (1.0, 2j), (2j, 1.0))


def test_abs():
    values = (*FLOATS, *INTEGERS, True, 3 - 4j, np.uint8(200), np.float16(-2), np.array(-1.5))
    compare(lambda x: abs(x), [(x,) for x in values])
    assert njit(lambda x: abs(x))(np.int8(-128)) == 128


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("int(x * 1j)", r"int\(complex128\) is not supported"),
        ("round(x, x)", r"round\(float64, float64\) is not supported"),
        ("range(x)", "a range takes integers, not float64"),
        ("min(x, 1j)", r"min\(float64, complex128\) is not supported"),
        ("max(x, x, default=0)", "default only with a single iterable"),
        ("math.sqrt()", r"sqrt\(\) is missing the argument 'x'"),
        ("np.float64(x).view(np.int32)", "of the same size"),
    ],
)
def test_refusals(expression, message):
    with pytest.raises(TypingError, match=message):
        njit(function_of("x", expression))(1.0)


def test_min_and_max_keep_the_earlier_value():
    calls = ("min(a, b)", "max(a, b)", "min(a, b, c)", "max((a, b, c))", "max((a, b), (b, c))")
    compare(function_of("a, b, c", *calls), itertools.product((0.0, -0.0, 1.0, NAN), repeat=3))


def test_min_and_max_of_iterables():
    items = [np.array([2.0, NAN, -1.0]), np.array([NAN, 1.0]), np.zeros(0), np.arange(99)[::-2]]
    items += [(3, 1, 2), (), ((1, 2), (1, 1)), np.array([False, True])]
    compare(lambda items: (min(items), max(items)), [(item,) for item in items])
    compare(lambda n: (min(range(n, 5)), max(zip(range(n, 5), range(9)))), [(2,), (5,)])
    assert njit(lambda a, b: (min(a, b), max(a, b)))(1, 2.5) == (1.0, 2.5)


def test_min_and_max_with_a_default():
    function = function_of("items", "min(items, default=-1)", "max(items, default=None)")
    compare(function, [(np.arange(3),), (np.arange(0),), ((),), ((4, 5),)])


def test_min_and_max_with_a_key():
    second = njit(lambda pair: pair[1])

    def extremes(a):
        return max(a, key=abs), min(a[0], a[1], key=abs), min(enumerate(a), key=second)

    check(extremes, (np.array([-3.0, 3.0, -5.0, 5.0, -5.0]),), ((2, -2, 1),))


def test_sum():
    items = [(0.1,) * 10, (1e100, 1.0, -1e100), (1, 2, True), (), (INF, 1.0), (-0.0,)]
    items += [(2**53, 1, 0.5, 1, 1e-3), (1e16, 1, 1.0, -1e16), (0.1, 1e16, 1j, 1.0, -1e16, 0.1j)]
    items += [np.full(10, 0.1), np.arange(5), np.ones(3, complex)]
    function = function_of("items", "sum(items)", "sum(items, 10**16)", "sum(items, start=0.5)")
    compare(function, [(item,) for item in items])


def test_any_and_all():
    items = [(), (0, 0.0), (1, NAN, 1j), np.zeros(0), np.arange(3), np.ones(2, bool)]
    compare(lambda items: (any(items), all(items)), [(item,) for item in items])


def test_scalar_methods():
    methods = ("i.bit_length()", "i.bit_count()", "i.conjugate()")
    compare(function_of("i", *methods), [(i,) for i in (*INTEGERS, -(2**63), 2**64 - 1, True)])
    compare(lambda x: (x.is_integer(), x.conjugate()), [(x,) for x in FLOATS])
    scalars = (np.True_, np.int8(-1), np.uint64(2**63), np.float32(0.1), np.complex64(1j))
    compare(lambda x: x.item(), [(x,) for x in scalars])
    check(lambda x: x.astype(np.int8), (np.float32(-2.5),), (np.int64(300),))
    check(lambda x: (x.view(np.uint32), x.view("i4").view(np.float32)), (np.float32(-math.pi),))


def test_isinstance_and_type():
    classes = ("int", "float", "complex", "tuple", "np.ndarray", "np.floating", "(bool, np.int8)")
    function = function_of("x", *[f"isinstance(x, {cls})" for cls in classes], "type(x) is float")
    values = (1, True, 1.0, 1j, (1,), None, np.zeros(1), np.float32(1), np.float64(1), np.int8(1))
    compare(function, [(x,) for x in values])
    check(lambda x: type(x)(2.5), (1,), (np.float32(1),))
