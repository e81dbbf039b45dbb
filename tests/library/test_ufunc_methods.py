"""The keywords and methods of ufuncs, and powers with one exponent."""

from fractions import Fraction

import numpy as np
import pytest
from oracle import assert_same, needs_numpy, outcome

from mulga import njit
from mulga.errors import TypingError

RNG = np.random.default_rng(0)
SCOPE = {
    "np": np,
    "x": np.array([1.5, -2.0, np.nan, 4.0]),
    "i": np.array([7, -3, 2, 100], np.int8),
    "m": np.array([True, False, True, False]),
    "grid": RNG.integers(1, 9, (2, 3, 4)).astype(float),
    "counts": RNG.integers(0, 99, (3, 4)).astype(np.uint8),
}
exec(
    "def at(ufunc, a, *arguments):\n    a = a.copy()\n    ufunc.at(a, *arguments)\n    return a",
    SCOPE,
)


def function_of(calls):
    return eval(f"lambda: ({calls.replace(';', ',')},)", dict(SCOPE))


def compare(calls, ulps=0):
    function = function_of(calls)
    want = outcome(function)[0]
    assert_same(outcome(njit(function))[0], want, ulps)
    return want


@pytest.mark.parametrize(
    "calls",
    [
        "np.divide(1, x, out=np.zeros(4), where=m); np.add(x, 1, np.ones((2, 4)), where=False)",
        "np.power(i, i, out=i.copy(), where=i > 0); np.sqrt(grid, where=True, out=None)",
        "np.divmod(i, 3, out=(i.copy(), np.ones(4)), where=m); np.add(1, 2, where=True, out=None)",
        "np.add(i, 0.5, out=i.copy(), casting='unsafe'); np.add(i, i, casting='no', subok=False)",
        "np.add(grid, 1.5, dtype=np.int32, casting='unsafe'); np.add(i, i, signature='ff->f')",
        "np.add(i, 1, signature=(None, None, np.float32)); np.add(grid, 1, order='F').strides",
        "np.negative(grid.T, order='C').strides; np.add.nin; np.divmod.nout; np.add.identity",
        "np.subtract.outer(x, counts); np.multiply.outer(2, i); np.add.outer((1, 2), 3.5)",
        "np.less.outer(i, x, out=np.ones((4, 4), bool), where=m); np.add.outer(i, i, dtype='f4')",
        "np.add.reduce(counts); np.add.reduce(grid, (0, 2), keepdims=True); np.add.reduce(m)",
        "np.add.reduce(grid, -1, where=m, initial=5); np.add.reduce(i, dtype=np.int8)",
        "np.add.reduce(counts, 1, out=np.empty(3)); np.add.reduce(3); np.multiply.reduce(i)",
        "np.subtract.reduce(grid, 1); np.subtract.reduce(grid.T, 0); np.divide.reduce(i)",
        "np.subtract.reduce(i, initial=3); np.power.reduce(counts, 1, keepdims=True)",
        "np.fmax.reduce(grid, None); np.fmin.reduce(x); np.maximum.reduce(x); np.gcd.reduce(i)",
        "np.minimum.reduce(grid, 2, where=m, initial=5); np.bitwise_and.reduce(counts, (0, 1))",
        "np.logical_xor.reduce(counts); np.logical_and.reduce(x); np.hypot.reduce(x[1:2])",
        "np.bitwise_and.reduce(counts[:0]); np.subtract.reduce(grid, ()); np.equal.reduce(m)",
        "np.subtract.reduce(grid.T, 1, where=m[:2], initial=1); np.gcd.reduce(counts.T, 1)",
        "np.add.accumulate(i); np.subtract.accumulate(grid, 1); np.maximum.accumulate(x)",
        "np.multiply.accumulate(counts, -1, out=np.empty((3, 4))); np.fmin.accumulate(x[:0])",
        "np.add.reduceat(i, (0, 3, 1, 1)); np.add.reduceat(grid, (0, 2), 2)",
        "np.subtract.reduceat(grid, (1, 0), axis=1); np.add.reduceat(x, (0, 2))",
        "at(np.add, x, (np.array([0, 0, -1]),), 1); at(np.subtract, i, counts % 4, counts)",
        "at(np.add, grid, (np.array([[0], [1]]), (2, 2, 0)), x); at(np.negative, i, ((0, 0, 1),))",
        "at(np.maximum, grid, 1, 5); at(np.add, grid, (..., slice(1, 3)), (1, 2))",
        "at(np.add, x, m, 1); at(np.add, grid, (slice(None), np.array([0, 0])), 2)",
        "at(np.add, i, np.array([1, 1]), 1.5); at(np.add, grid, (0, 1, 2), 0.5)",
        "at(np.add, grid, 0, [1, 2, 3, 4]); np.sqrt((1, 2)); np.add(range(4), 1, x.copy())",
        "m**2; i**2; i**3; x**-1; (x + 1j) ** 2; (x + 0j) ** 0.5",
        pytest.param("np.power(-np.inf, 0.5)", marks=needs_numpy("2.5.0", "it to a square root")),
    ],
)
def test_calls(calls):
    assert not isinstance(compare(calls), Exception)


@pytest.mark.parametrize(
    "call",
    [
        "np.add(x, 1, out=np.zeros(4), where=m[:3])",
        "np.subtract.reduce(grid, (0, 1))",
        "np.subtract.reduce(x[:0])",
        "np.maximum.reduce(x, where=m)",
        "np.add.reduce(grid, 3)",
        "np.add.reduce(grid, out=np.empty(3))",
        "np.add.accumulate(grid, None)",
        "np.add.reduceat(x, (0, 4))",
        "at(np.add, x, np.array([0, 4]), 1)",
        "at(np.add, x, np.array([0, 1]), x)",
    ],
)
def test_errors(call):
    assert isinstance(compare(call), Exception)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("np.add(i, x, casting='no')", "casting"),
        ("np.add(x, x, out=i.copy(), casting='safe')", "casting"),
        ("np.add(x.astype('>f8'), x, casting='no')", "byte order"),
        ("np.add(x, x, where=i)", "where"),
        ("np.add(x, x, order='Z')", "order"),
        ("np.add(x, x, axis=0)", "axis"),
        ("np.add.reduce(x, order='C')", "order"),
        ("np.sqrt.reduce(x)", "sqrt"),
    ],
)
def test_refusals_name_the_cause(call, named):
    with pytest.raises(TypingError, match=named):
        njit(function_of(call))()


def test_a_list_in_at_indexes_one_axis():
    def add():
        a = np.zeros((3, 3))
        np.add.at(a, [0, 1], 1)
        np.add.at(a, ([0, 1], [i // 2 for i in range(2)]), [1, 2])
        return a

    assert_same(njit(add)(), add())


def test_at_reads_an_overlapping_index_first():
    def follow(a):
        np.add.at(a, a, 3)
        return a

    assert_same(njit(follow)(np.array([1, 2, 0])), follow(np.array([1, 2, 0])))


def ulps_from_root(got, power, degree):
    """How far `got` is from the `degree`-th root of an exact `power`."""
    error = (Fraction(float(got)) ** degree / power - 1) / degree
    return abs(float(error * Fraction(float(got)) / Fraction(float(np.spacing(got)))))


@pytest.mark.parametrize("exponent", [3, 4, 1.5, -0.5, -1.5, -2])
def test_constant_powers_are_as_good_as_pow(exponent):
    power = njit(lambda a: a**exponent)
    edges = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, 1e308, -1e308, 5e-324, -1.0, 1.0])
    with np.errstate(all="ignore"):
        want = np.power(edges, np.full_like(edges, exponent))
    assert_same(power(edges), want, ulps=1)
    assert_same(np.signbit(power(edges)[:4]), np.signbit(want[:4]))
    reach = 1000 / max(abs(exponent), 1)
    a = np.exp2(RNG.uniform(-reach, reach, 300))
    for base, got in zip(a, power(a)):
        assert ulps_from_root(got, Fraction(base) ** int(2 * exponent), 2) < 0.51


def test_complex_magnitudes():
    parts = np.array([0.0, 5e-324, 1e-200, 1e-121, 0.3, -4.0, 1e121, 1e308, np.inf, np.nan])
    z = np.empty((10, 10), complex)
    z.real, z.imag = parts[:, None], parts
    magnitude = njit(lambda z: np.abs(z))
    with np.errstate(all="ignore"):
        for values in (z, z.astype(np.complex64)):
            assert_same(magnitude(values), np.hypot(values.real, values.imag), ulps=1)
