"""The types that NumPy scalars give with each other and with Python numbers."""

import itertools
import operator

import numpy as np
import pytest
from oracle import assert_same

from mulga import njit, types

u8, u32, u64, i8, i32, i64 = np.uint8, np.uint32, np.uint64, np.int8, np.int32, np.int64
f16, f32, f64 = np.float16, np.float32, np.float64
INTEGERS = [i8, np.int16, i32, i64, u8, np.uint16, u32, u64]
TOP = 2**64 - 1


def typed(function, *args):
    """The result and the name of its type."""
    compiled = njit(function)
    return compiled(*args), str(compiled.nopython_signatures[0].return_type)


@pytest.mark.parametrize("scalar", [*INTEGERS, np.bool_, f16, f32, f64, np.complex64])
def test_results_are_python_scalars(scalar):
    value = np.array(-1.5 if scalar in (f16, f32) else -1).astype(scalar)[()]
    got = njit(lambda x: x)(value)
    assert (type(got), got) == (type(value.item()), value.item())


@pytest.mark.parametrize(
    ("function", "args", "want"),
    [
        (lambda a, b: a - b, (u8(1), u8(2)), (-1, "int64")),
        (lambda a, b: a + b, (i8(127), i8(1)), (128, "int64")),
        (lambda a, b: a + b, (u32(2**32 - 1), u32(1)), (2**32, "int64")),
        (lambda a: a * a, (u32(2**32 - 1),), ((2**32 - 1) ** 2, "uint64")),
        (lambda a: a * a, (i32(-(2**31)),), (2**62, "int64")),
        (lambda a: a << 56, (u8(255),), (255 << 56, "uint64")),
        (lambda a: a << 64, (u8(255),), (0, "uint64")),
        (lambda a: -a, (u8(1),), (-1, "int64")),
        (lambda a: ~a, (u8(1),), (254, "uint8")),
        (lambda a, b: a + b, (u64(TOP - 1), u8(1)), (TOP, "uint64")),
        (lambda a, b: a + b, (u64(TOP - 1), 1), (TOP, "uint64")),
        (lambda a, b: a - b, (u64(1), u64(2)), (TOP, "uint64")),
        (lambda a: a * 0x9E3779B97F4A7C15, (u64(3),), (3 * 0x9E3779B97F4A7C15 & TOP, "uint64")),
        (lambda a, b: a + b, (u64(1), i8(-2)), (-1, "int64")),
        (lambda a: a + -2, (u64(1),), (-1, "int64")),
        (lambda hi, lo: (hi << 8 | lo) - 32768, (u8(1), u8(2)), (258 - 32768, "int64")),
        (lambda a, b: a >> b, (u64(TOP), i8(1)), (TOP >> 1, "uint64")),
        (lambda a, b: a >> b, (i8(-8), u64(1)), (-4, "int64")),
        (lambda a, b: a >> b, (i8(-8), u64(TOP)), (-1, "int64")),
        (lambda a, b: a + b, (np.True_, np.True_), (2, "int64")),
        (lambda a, b: a * b, (f32(0.1), f32(3)), (float(f32(0.1) * f32(3)), "float32")),
        (lambda a: a * 3.0, (f32(0.1),), (float(f32(0.1)) * 3, "float64")),
        (lambda a: a * 3, (f32(0.1),), (float(f32(0.1)) * 3, "float64")),
        (lambda a: a**2, (f32(0.1),), (float(f32(0.1) ** 2), "float32")),
        (lambda a, b: a**b, (f32(1.5), 3), (3.375, "float32")),
        (lambda a, b: a + b, (f16(1), f32(2)), (3.0, "float32")),
        (lambda a, b: a / b, (i8(1), i8(3)), (1 / 3, "float64")),
        (lambda a, b: a * b, (np.complex64(1j), f32(2)), (2j, "complex64")),
        (lambda a: a * 2.0, (np.complex64(1j),), (2j, "complex128")),
    ],
)
def test_result_type(function, args, want):
    assert_same(typed(function, *args), want)


def extremes(scalar):
    limits = np.iinfo(scalar)
    return [scalar(x) for x in (limits.min, limits.min + 1, 1, 7, limits.max - 1, limits.max)]


@pytest.mark.parametrize("pair", [(u64, i64), (i64, u64), (u64, i8), (i32, u32), (u8, i8)])
def test_signed_with_unsigned_is_exact(pair):
    def order(a, b):
        return a < b, a <= b, a == b, a != b, a > b, a >= b

    compare, divide = njit(order), njit(lambda a, b: (a // b, a % b))
    for a, b in itertools.product(*map(extremes, pair)):
        assert compare(a, b) == order(int(a), int(b))
        if b != 0:
            want = tuple((x + 2**63) % 2**64 - 2**63 for x in divmod(int(a), int(b)))
            assert divide(a, b) == want


def test_uint64_cannot_hold_a_negative_quotient():
    quotient, remainder = njit(lambda a, b: a // b), njit(lambda a, b: a % b)
    assert (quotient(u64(TOP), 2), remainder(-7, u64(TOP))) == (TOP // 2, TOP - 7)
    assert (quotient(u64(0), -2), remainder(u64(8), -2)) == (0, 0)
    for call in [(quotient, u64(7), -2), (quotient, -2, u64(7)), (remainder, u64(7), -2)]:
        with pytest.raises(OverflowError, match="Python integer -2 out of bounds for uint64"):
            operator.call(*call)


@pytest.mark.parametrize("scalar", [f16, f32])
def test_narrow_floats_round_as_in_numpy(scalar):
    def operate(a, b):
        return a + b, a - b, a * b, a / b, a % b, a // b, -a, a < b, a * b + a

    compiled = njit(operate)
    for a, b in np.random.default_rng(2).uniform(0.1, 30, (200, 2)).astype(scalar):
        assert_same(compiled(a, -b), operate(a, -b))


def test_types_are_promoted_where_paths_meet():
    def either(flag, a, b):
        return a if flag else b

    def total(values):
        s = 0
        for value in values:
            s += value
        return s

    def checksum(values):
        h = 0
        for value in values:
            h = h ^ value
        return h

    assert_same(typed(either, True, 1, 0.5), (1.0, "float64"))
    assert_same(typed(either, True, True, 2), (1, "int64"))
    assert_same(typed(either, True, 1.5, 1j), (1.5 + 0j, "complex128"))
    assert_same(typed(either, False, u64(1), -1), (-1, "int64"))
    assert_same(typed(either, True, u64(TOP), u8(1)), (TOP, "uint64"))
    assert_same(typed(either, True, (1, 2.0), (0.5, 2)), ((1.0, 2.0), "UniTuple(float64 x 2)"))
    assert_same(typed(total, np.ones(0)), (0.0, "float64"))
    assert_same(typed(total, np.full(3, 200, u8)), (600, "int64"))
    assert_same(typed(checksum, np.array([TOP, 1], u64)), (TOP - 1, "uint64"))


def test_casts_and_stores_wrap_and_truncate():
    def casts(x):
        return np.int8(x), np.uint8(x), types.int32(x), np.uint64(x), np.bool_(x), np.float32(x)

    def store(a, x):
        a[0] = x
        return a[0]

    assert_same(njit(casts)(-300), (-44, 212, -300, TOP - 299, True, -300.0))
    assert_same(njit(casts)(-2.75), (-2, 254, -2, TOP - 1, True, -2.75))
    assert njit(store)(np.zeros(1, u8), 257) == 1
    assert njit(store)(np.zeros(1, i32), -2.9) == -2
    assert njit(store)(np.zeros(1, bool), 256) is True
    assert njit(store)(np.zeros(1, f16), 1e9) == np.inf
