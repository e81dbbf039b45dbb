"""Operators on Python numbers, against CPython."""

import itertools
import math
import operator
import random

import pytest
from oracle import assert_same, check, outcome

from mulga import njit

INTS = [0, 1, -1, 2, -2, 3, 7, -7, 63, 64, 255, 2**31, 2**53 + 1, -(2**53) - 1, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.1, -2.5, 3.0, 5e-324, 1e308, 2.0**53, 2.0**63, -(2.0**63)]
FLOATS += [math.inf, -math.inf, math.nan]
COMPARISONS = [operator.lt, operator.le, operator.eq, operator.ne, operator.gt, operator.ge]
ARITHMETIC = [operator.add, operator.sub, operator.mul]
DIVISIONS = [operator.truediv, operator.floordiv, operator.mod]
BITWISE = [operator.and_, operator.or_, operator.xor]

rng = random.Random(1)
RANDOM_INTS = [rng.randint(-(2**bits), 2**bits - 1) for bits in range(1, 64, 2)]
RANDOM_FLOATS = [rng.uniform(-1, 1) * 10.0 ** rng.randint(-20, 20) for _ in range(30)]
ALL_INTS = INTS + RANDOM_INTS
ALL_FLOATS = FLOATS + RANDOM_FLOATS


def wrap(value):
    return (value + 2**63) % 2**64 - 2**63 if type(value) is int else value


def compare(op, lefts, rights, reference=None, ulps=0):
    compiled = njit(lambda a, b: op(a, b))
    for a, b in itertools.product(lefts, rights):
        want = wrap(outcome(reference or op, a, b)[0])
        assert_same(outcome(compiled, a, b), (want, (a, b)), ulps)


@pytest.mark.parametrize("op", ARITHMETIC + DIVISIONS + BITWISE + COMPARISONS)
def test_integers_and_bools(op):
    compare(op, [*ALL_INTS, True, False], [*ALL_INTS, True, False])


@pytest.mark.parametrize("op", ARITHMETIC + DIVISIONS + COMPARISONS)
def test_floats_are_bit_identical(op):
    compare(op, ALL_FLOATS, ALL_FLOATS + ALL_INTS)
    compare(op, ALL_INTS, ALL_FLOATS)


@pytest.mark.parametrize("op", [*COMPARISONS, operator.truediv])
def test_large_unsigned_values_are_exact(op):
    large = [2**63, 2**63 + 1025, 2**64 - 1]
    compare(op, large, ALL_INTS + ALL_FLOATS + large)
    compare(op, ALL_INTS + ALL_FLOATS, large)


@pytest.mark.parametrize("op", [operator.lshift, operator.rshift])
def test_shifts_saturate(op):
    compare(op, INTS, [-1, 0, 1, 31, 63, 64, 65, 1000])


def test_syntax_means_what_the_operator_module_does():
    def plain(a, b):
        return a + b, a - b, a * b, a / b, a // b, a % b, a**b, a << b, a >> b, a & b, a | b, a ^ b

    def compared(a, b):
        return a < b, a <= b, a == b, a != b, a > b, a >= b, -a, +a, ~a, not a

    def augmented(a, b):
        a += b
        a *= b
        a -= 1
        a **= 2
        a //= b
        a <<= b
        a %= 1000
        a |= 64
        a ^= 5
        a &= 1022
        a >>= 1
        a /= b
        return a

    for function in (plain, compared, augmented):
        check(function, (7, 3), (-7, 2), (3, 3), (0, 1))


def test_constant_operands_give_what_run_time_ones_do():
    def constants(x):
        return x // 4, x // -4, x % 8, x % -8, x // 7, x % 7, x // 1, x % -1, x / 3, x * 0, x >> 70

    check(constants, *[(x,) for x in ALL_INTS])
    check(lambda x: (x * 0, x + 0, x - x, x * 1, 0 - x, x / 1, x == x), *[(x,) for x in FLOATS])
    check(lambda x: x // 0, (1,), (1.0,))


def test_integer_powers_wrap():
    compare(operator.pow, INTS, [0, 1, 2, 5, 63, 64, 2**40 + 1], lambda a, b: pow(a, b, 2**64))


def test_negative_exponent_is_a_float_only_if_constant():
    check(lambda n: n**-2, (4,), (-2,), (0,))
    with pytest.raises(ValueError, match="negative integer powers"):
        njit(lambda n, k: n**k)(2, -1)


def test_float_powers():
    bases = [0.0, -0.0, 1.0, 0.3, 2.5, 1e10, math.inf, -math.inf, math.nan]
    compare(operator.pow, bases, [0.0, 0.5, -1.5, 2.0, 3.0, math.inf, -math.inf, math.nan], ulps=1)
    compare(operator.pow, [0.0, -0.0, 2.0, -2.0, -0.5], [0, 1, 2, 3, -1, -3, 17, -101])
    check(lambda x: (x**0, x**1, x**2, x**0.5, x**2.0), *[(x,) for x in bases])


def test_float_power_gives_nan_and_inf_instead_of_raising():
    power = njit(lambda a, b: a**b)
    assert math.isnan(power(-8.0, 1 / 3))
    assert power(10.0, 400.0) == math.inf


def test_unary_operators():
    check(
        lambda x: (-x, +x, not x, x.real, x.imag),
        *[(x,) for x in [*FLOATS, True, False, 1 - 2j, 0j]],
    )
    assert njit(lambda x: -x)(-(2**63)) == -(2**63)
    assert njit(lambda x: ~x)(True) is False


@pytest.mark.parametrize("op", [*ARITHMETIC, operator.truediv, operator.eq, operator.ne])
def test_complex_numbers(op):
    values = [1 + 2j, -0.5 + 3j, 4 - 1j]
    compare(op, values, [*values, 0j, 2, 0.5], ulps=1)


def test_numpy_error_model_does_not_raise():
    divide = njit(error_model="numpy")(lambda a, b: (a / b, a // b, a % b))
    assert_same(divide(1, 0), (math.inf, 0, 0))
    assert_same(divide(0, 0), (math.nan, 0, 0))
    assert_same(divide(-1.0, 0.0), (-math.inf, -math.inf, math.nan))
    assert_same(divide(-(2**63), -1), (2.0**63, -(2**63), 0))
    assert_same(divide(-7, 2), (-3.5, -4, 1))


def test_multiply_and_add_are_not_fused():
    check(lambda a, b, c: a * b + c, (1 + 2.0**-30, 1 - 2.0**-30, -1.0))


def test_integer_too_large_for_64_bits():
    for value in (2**64, -(2**63) - 1):
        with pytest.raises(OverflowError, match="does not fit"):
            njit(lambda x: x)(value)
    with pytest.raises(OverflowError, match="does not fit"):
        njit(lambda: 100000000000000000000)()


def test_identity():
    def same(a, b):
        return a is b, a is not b

    pair = (1, 2.0)
    check(same, (1, 1), (1, 2), (1, 1.0), (1, True), (True, True), (0.0, -0.0), (None, 0))
    check(same, (math.nan, math.nan), (pair, pair), (pair, (1, 3.0)), (pair, (1,)))
