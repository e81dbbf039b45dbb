"""The operators on complex numbers, and `cmath`."""

import cmath
import operator

import numpy as np
import pytest
from library_support import INF, NAN, assert_no_differences, compare, differs, function_of, pairs
from oracle import assert_same, check, outcome

from mulga import njit

SPECIAL = (0.0, -0.0, 1.0, -2.5, INF, -INF, NAN)
EDGES = (*SPECIAL, -1.0, 0.3, 4.0, 1e-310, -1e-160, 1e160, 710.0, -710.0, 1.7e308)
ELEMENTARY = "sqrt exp log log10 sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh"


def grid(parts):
    return [complex(*pair) for pair in pairs(parts)]


def ordinary(count):
    return np.random.default_rng(0).normal(size=2 * count).view(complex).tolist()


@pytest.mark.parametrize("op", [operator.add, operator.sub, operator.mul, operator.truediv])
def test_arithmetic(op):
    values = [*grid(SPECIAL), *ordinary(10), 1e200 + 1e200j, 1e-200j]
    reals = [(z, x) for z in values for x in (*SPECIAL, 3)]
    compare(lambda a, b: op(a, b), [*pairs(values), *reals, *[(x, z) for z, x in reals]])


def test_unary_operators_and_comparisons():
    expressions = ("-a", "+a", "abs(a)", "a == b", "a != b", "a == 1", "bool(a)", "a.conjugate()")
    compare(function_of("a, b", *expressions), pairs(grid(SPECIAL)))


def test_powers():
    exponents = (0, 1, 2, 3, -1, -2, 7, 100, 101, 0.5, -1.5, 2.0, 0j, 2 + 0j, 1j, -0.5 + 2j)
    bases = (*ordinary(5), 0j, complex(-1, -0.0), complex(0.0, -2), 2.5, -8, 0.0)
    calls = [(a, b) for a in bases for b in exponents if complex in (type(a), type(b))]
    compare(lambda a, b: a**b, calls)
    compare(lambda z: (z**2, z**3, z**0), [(z,) for z in (*ordinary(5), *grid(SPECIAL[:4]))])


def test_division_by_zero_in_numpy_error_model():
    got = njit(error_model="numpy")(lambda a, b: a / b)(np.complex128(1 - 1j), np.complex128(0))
    assert got == complex(INF, -INF)


def test_complex64_stays_narrow_beside_float32():
    function = function_of("z, x", "(z * z).dtype", "(z / x).dtype", "(z**2).dtype", "abs(z).dtype")
    check(function, (np.complex64(1 + 2j), np.float32(3)))


def test_elementary_functions():
    """Where CPython raises for a domain error or an overflow, the result must not be finite."""
    names = ELEMENTARY.split()
    values = [*grid(EDGES), *ordinary(100)]
    compiled = njit(function_of("z", *[f"cmath.{name}(z)" for name in names]))
    found = []
    for name, got in zip(names, np.array([compiled(z) for z in values]).T):
        results = [outcome(getattr(cmath, name), z)[0] for z in values]
        raised = np.array([isinstance(result, Exception) for result in results])
        want = np.array([NAN if isinstance(result, Exception) else result for result in results])
        wrong = np.where(raised, np.isfinite(got), differs(got, want, 1))
        found.append((name, values, got, want, wrong))
    assert_no_differences(found)


def test_real_and_narrow_arguments():
    compare(lambda z: (cmath.sqrt(z), cmath.exp(z), cmath.phase(z)), [(-4,), (0.5,), (True,)])
    narrow = njit(lambda z: cmath.sqrt(z))(np.complex64(1 + 2j))
    assert narrow == complex(np.complex64(cmath.sqrt(1 + 2j)))


def test_log_to_a_base():
    compare(lambda z, base: cmath.log(z, base), pairs([*ordinary(5), 2.0]), ulps=2)


def test_polar_form_and_predicates():
    names = ("phase", "polar", "isnan", "isinf", "isfinite")
    function = function_of("z", *[f"cmath.{name}(z)" for name in names])
    compare(function, [(z,) for z in (*grid(SPECIAL), *ordinary(5))])


def test_rect():
    rect = njit(lambda r, phi: cmath.rect(r, phi))
    for args in pairs(EDGES):
        want = outcome(cmath.rect, *args)[0]
        if isinstance(want, ValueError):
            assert cmath.isnan(rect(*args)), args
        else:
            assert_same((rect(*args), args), (want, args))


def test_isclose():
    options = ("", "rel_tol=1.5", "abs_tol=2")
    function = function_of("a, b", *[f"cmath.isclose(a, b, {o})" for o in options])
    compare(function, pairs([*grid(SPECIAL), 1 + 1e-12j]))
    check(lambda tolerance: cmath.isclose(1, 1j, abs_tol=tolerance), (-1.0,))
