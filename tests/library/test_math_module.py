"""The `math` module."""

import itertools
import math
import sys

import numpy as np
import pytest
from library_support import (
    FLOATS,
    INF,
    INTEGERS,
    NAN,
    assert_no_differences,
    compare,
    differs,
    function_of,
    pairs,
)
from oracle import check, outcome

from mulga import njit

UNARY = (
    "sqrt fabs exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh "
    "acosh atanh cbrt erf erfc gamma degrees radians ulp"
).split()
BINARY = "atan2 copysign fmod nextafter pow remainder hypot".split()
# CPython has its own code for these. For the rest, both call the C library.
ULPS = {"gamma": 8, "hypot": 1}


def check_functions(names, calls):
    """Where CPython raises for a domain error or an overflow, the result must not be finite."""
    parameters = ", ".join("xy"[: len(calls[0])])
    compiled = njit(function_of(parameters, *[f"math.{name}({parameters})" for name in names]))
    found = []
    for name, got in zip(names, np.array([compiled(*args) for args in calls]).T):
        results = [outcome(getattr(math, name), *args)[0] for args in calls]
        raised = np.array([isinstance(result, Exception) for result in results])
        want = np.array([NAN if isinstance(result, Exception) else result for result in results])
        wrong = np.where(raised, np.isfinite(got), differs(got, want, ULPS.get(name, 0)))
        found.append((name, calls, got, want, wrong))
    assert_no_differences(found)


@pytest.mark.parametrize("values", [FLOATS, INTEGERS], ids=["floats", "integers"])
def test_real_functions(values):
    check_functions(UNARY, [(x,) for x in values])
    check_functions(BINARY, pairs(values))


def test_lgamma():
    lgamma = njit(lambda x: math.lgamma(x))
    # Near the function's zeros, CPython's own result is only accurate in absolute terms.
    for x in (1e-300, 0.1, 1.0, 1.5, 2, -2.5, -7.25, 100.5, 1e22, INF, -INF):
        assert lgamma(x) == pytest.approx(math.lgamma(x), rel=2e-15, abs=2e-15)
    assert lgamma(0.0) == lgamma(-3.0) == lgamma(1.7e308) == INF


def test_domain_errors_and_overflow():
    calls = ("sqrt(-x)", "log(x - x)", "exp(x * 1e3)", "atanh(-x)", "pow(-x, 0.5)", "gamma(x - x)")
    got = njit(function_of("x", *[f"math.{call}" for call in calls]))(1.0)
    np.testing.assert_array_equal(got, (NAN, -INF, INF, -INF, NAN, INF))


def test_float32_stays_float32():
    calls = ("math.sqrt(x)", "math.exp(x)", "math.pow(x, x)", "math.pow(x, 2)", "math.degrees(x)")
    x = np.float32(0.3)
    root, exp, power, square, degrees = njit(function_of("x", *calls))(x)
    assert (root, square) == (float(np.sqrt(x)), float(x) ** 2)
    for got, want in ((exp, math.exp(x)), (power, math.pow(x, x)), (degrees, math.degrees(x))):
        assert got == float(np.float32(got)) == pytest.approx(want, rel=2e-7)


def test_log_to_a_base():
    compare(lambda x, base: math.log(x, base), [(8, 2), (10.0, 0.5), (3, 1), (1e300, 10)])


def test_parts_and_predicates():
    names = ("frexp", "modf", "isnan", "isinf", "isfinite")
    function = function_of("x", *[f"math.{name}(x)" for name in names])
    compare(function, [(x,) for x in (*FLOATS, 3, True, np.float32(1e-40), np.float16(2.5))])


def test_predicates_look_at_the_value_under_fastmath():
    calls = [f"{m}.{name}(x)" for m in ("math", "cmath", "np") for name in ("isnan", "isinf")]
    values = [(1.0,), (NAN,), (-INF,)]
    compare(function_of("x", *calls, "math.isfinite(x)"), values, fastmath=True)
    compare(lambda x: int(x), values, fastmath=True)


@pytest.mark.parametrize("fastmath", [False, True])
def test_ldexp(fastmath):
    ldexp = njit(fastmath=fastmath)(lambda x, n: math.ldexp(x, n))
    for x, n in itertools.product(FLOATS, (0, 3, -1022, -1074, -1075, 1023, 2098, -3000, 2**62)):
        want = outcome(math.ldexp, x, n)[0]
        want = math.copysign(INF, x) if isinstance(want, OverflowError) else want
        assert repr(ldexp(x, n)) == repr(want), (x, n)


@pytest.mark.parametrize("convert", [math.floor, math.ceil, math.trunc, round, int])
def test_floats_to_integers(convert):
    values = [x for x in FLOATS if not 2**63 <= abs(x) < INF]
    values += [-(2.0**63), 2.0**63 - 1024, 2**62 + 1, 2**63 + 1, True]
    compiled = compare(lambda x: convert(x), [(x,) for x in values])
    assert compiled(np.float32(-3.0)) == -3
    for x in (2.0**63, -1e19, np.float32(1e30)):
        with pytest.raises(OverflowError, match="too large float"):
            compiled(x)


def test_conversion_fails_at_the_right_element():
    def floors(x, out):
        for i in range(len(x)):
            out[i] = math.floor(x[i])

    arrays = [np.linspace(-50, 50, 100) for _ in range(3)]
    arrays[1][70] = NAN
    arrays[2][41] = -INF
    check(floors, *[(x, np.zeros(100, int)) for x in arrays])


def test_isclose():
    options = ("", "rel_tol=0.5", "abs_tol=0.1", "rel_tol=0, abs_tol=1")
    compare(function_of("a, b", *[f"math.isclose(a, b, {o})" for o in options]), pairs(FLOATS))
    check(lambda tolerance: math.isclose(1, 1, rel_tol=tolerance), (-1.0,))


@pytest.mark.skipif(sys.version_info < (3, 13), reason="math.fma is new in 3.13")
def test_fma():
    check(lambda x, y, z: math.fma(x, y, z), (0.1, 10.0, -1.0), (2, 3, 4))


def test_gcd_and_lcm():
    function = function_of("a, b", "math.gcd(a, b)", "math.gcd(a, b, 12)", "math.gcd(a)")
    rng = np.random.default_rng(0)
    products = rng.integers(1, 2**30, (200, 2)) * rng.integers(1, 2**12, (200, 1))
    compare(function, [*pairs(INTEGERS), *products.tolist(), (2**64 - 2, 2**63), (2**63, 0)])
    with pytest.raises(OverflowError, match="does not fit"):
        njit(function)(-(2**63), 0)
    lcm = compare(lambda a, b: (math.lcm(a, b), math.lcm(), math.gcd()), pairs(INTEGERS[:10]))
    with pytest.raises(OverflowError, match="does not fit"):
        lcm(2**62, 3)


def test_isqrt():
    roots = (0, 1, 2, 94906266, 3037000499, 2**32 - 1)
    compare(lambda n: math.isqrt(n), [(r * r + d,) for r in roots for d in (-1, 0, 1, 2 * r)])


@pytest.mark.parametrize("call", ["comb(n, k)", "perm(n, k)", "perm(n)", "factorial(n)"])
def test_counting(call):
    function = function_of("n, k", f"math.{call}")
    compiled = njit(function)
    for n, k in pairs((-1, 0, 1, 2, 7, 20, 21, 33, 66, 67, 1000)):
        want, got = outcome(function, n, k)[0], outcome(compiled, n, k)[0]
        if isinstance(want, ValueError):
            assert isinstance(got, ValueError), (n, k)
        else:
            assert got == want if want[0] < 2**63 else isinstance(got, OverflowError), (n, k)


@pytest.mark.parametrize("fastmath", [False, True])
def test_fsum_is_exact(fastmath):
    rng = np.random.default_rng(0)
    arrays = [rng.normal(size=n) * 10.0 ** rng.integers(-30, 30, n) for n in range(60)]
    arrays += [np.concatenate([a, [1e-40], -a]) for a in arrays]
    arrays += [np.array([1.0, 2.0**-53, tail]) for tail in (0.0, 1e-40, -1e-40)]
    arrays.append(2.0 ** np.arange(-1074, 1000, 3.0))
    compare(lambda a: math.fsum(a), [(a,) for a in arrays], fastmath=fastmath)


def test_fsum_of_other_things():
    triples = [(0.1, 0.2, 0.3), (INF, 1.0, 2.0), (NAN, 1.0, INF), (1e308, 1e308, -1e308)]
    items = [*triples, (-0.0, -0.0, -0.0), (), (1, 2.5, True), np.arange(5), np.ones(9, "f4")[::2]]
    fsum = compare(lambda items: math.fsum(items), [(item,) for item in items])
    assert math.isnan(fsum((INF, -INF, 0.0)))


def test_prod():
    function = function_of("items", "math.prod(items)", "math.prod(items, start=0.5)")
    compare(function, [((2, 3, 4),), ((),), ((2, 1.5, 1j),), (np.linspace(1, 2, 9),)])
    check(lambda n: math.prod(range(1, n)), (0,), (10,))


def test_hypot_and_dist():
    points = [(3.0, 4.0, 12.0), (1e308, 1e308, 0.0), (1e-320, 0.0, 3e-320), (INF, NAN, 1.0)]
    points += [(NAN, 1.0, 2.0), (0.0, -0.0, 0.0), (0.1, -0.2, 0.3)]
    compare(lambda x, y, z: (math.hypot(x, y, z), math.hypot(x), math.hypot()), points, ulps=1)
    a, b = np.random.default_rng(0).normal(size=(2, 50))
    calls = [*pairs(points), (a, b), (a, b[:3]), ((1, 2), (4.0, 6)), ((), ()), ((1, 2), (1,))]
    compare(lambda p, q: math.dist(p, q), calls, ulps=1)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="math.sumprod is new in 3.12")
def test_sumprod():
    a, b = np.random.default_rng(0).normal(size=(2, 8, 4)) * [1, 1e8, 1e-8, 1e8]
    calls = [(tuple(p), tuple(q)) for p, q in zip(a.tolist(), b.tolist())]
    calls += [((1e16, 1.0, -1e16, INF), (1.0,) * 4), ((1e16, 1.0, -1e16), (1, 1, 1))]
    calls += [(a[0], b[0]), (a[0], b[0, :2]), ((1, 2), (3, 4)), ((), ())]
    compare(lambda p, q: math.sumprod(p, q), calls)
