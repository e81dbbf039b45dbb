"""Ufuncs that the library has no kernels for run through their own loops."""

import os
import subprocess
import sys

import numpy as np
import pytest
from oracle import assert_same, outcome

from mulga import njit, prange

special = pytest.importorskip("scipy.special")

SCOPE = {
    "np": np,
    "sp": special,
    "x": np.linspace(-3, 3, 20_001),
    "grid": np.arange(12, dtype=">i2").reshape(3, 4),
    "m": np.array([True, False, False, True]),
}


@pytest.mark.parametrize(
    "calls",
    [
        "sp.erf(0.5); sp.gammaln(3); sp.jv(1, 2.5); sp.erf(1 + 2j); sp.sici(2.0)",
        "sp.erf(np.float32(0.5)); sp.erf(np.complex64(1 + 2j)); sp.eval_legendre(3, 0.5)",
        "sp.expit(x); sp.expit(x[::-3].astype(np.float32)); sp.erf(x[:0]); sp.fresnel(x)",
        "sp.gammaln(grid); sp.betainc(grid.T + 1, np.array([1.0, 2, 3]), 0.5); sp.exp2(grid.T)",
        "sp.erf(grid, out=np.empty((2, 3, 4), np.float32)); sp.erf(0.5, np.empty(()))",
        "sp.erf(x, dtype=np.float32)",
        "sp.beta.outer(x[-3:], grid); sp.agm.reduce(x[-9:]); sp.agm.accumulate(x[-9:])",
        "sp.jv(x, x[:3])",
    ],
)
def test_calls(calls):
    function = eval(f"lambda: ({calls.replace(';', ',')},)", dict(SCOPE))
    assert_same(outcome(njit(function))[0], outcome(function)[0])


def test_a_mask():
    """Not compared with the same call in the interpreter, which SciPy 1.17 gets wrong."""
    grid, mask = SCOPE["grid"], SCOPE["m"]
    got = njit(lambda: special.erf(grid, out=np.ones((3, 4)), where=mask))()
    assert_same(got, np.where(mask, special.erf(grid), np.ones((3, 4))))


def test_output_may_overlap_input():
    def shift(a):
        special.erf(a[:-1], out=a[1:])
        return special.erf(a, a)

    assert_same(njit(shift)(SCOPE["x"].copy()), shift(SCOPE["x"].copy()))


@pytest.mark.parametrize("nogil", [False, True])
def test_what_a_loop_raises_reaches_the_caller(nogil):
    gamma = njit(nogil=nogil)(lambda x: special.gammaln(x))
    for pole in (0.0, np.zeros(3)):
        with special.errstate(all="raise"), pytest.raises(special.SpecialFunctionError):
            gamma(pole)
        assert np.all(gamma(pole) == np.inf)


@njit(parallel=True)
def truncating(n):
    total = 0.0
    for i in prange(n):
        total += special.yn(1.5, 1.0 + i)  # warns that the order is no integer
    return total


def test_threads_may_warn():
    with pytest.warns(RuntimeWarning):
        assert truncating(3000) == pytest.approx(truncating.py_func(3000))


@pytest.mark.filterwarnings("error")
def test_what_a_loop_raises_on_a_worker_reaches_the_caller():
    @njit(parallel=True)
    def one_bad_order(n, bad):
        total = 0.0
        for i in prange(n):
            total += special.yn(1.5 if i == bad else 1.0, 1.0 + i)
        return total

    for bad in range(0, 20_000, 997):
        with pytest.raises(RuntimeWarning):
            one_bad_order(20_000, bad)
    assert np.isfinite(one_bad_order(20_000, -1))


def test_cached_code_finds_its_loops_and_samplers(tmp_path):
    program = (
        "import sys, numpy as np, scipy.special as sp; from mulga import njit\n"
        "rng, model = np.random.default_rng(1), np.random.default_rng(1)\n"
        "assert njit(lambda: sp.erf(rng.normal()))() == sp.erf(model.normal())\n"
        "print('_backend' in open('/proc/self/maps').read())"
    )
    environment = {**os.environ, "MULGA_CACHE_DIR": str(tmp_path)}
    runs = [
        subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
        for _ in range(2)
    ]
    assert runs == ["True\n", "False\n"]
