"""`np.random.Generator` gives NumPy's numbers, and leaves the object as NumPy would."""

import random

import numpy as np
import pytest
from oracle import assert_same, needs_numpy, outcome

import mulga
from mulga import _core, njit, prange
from mulga.errors import TypingError

GRID = np.arange(24.0).reshape(2, 3, 4)
SCOPE = {
    "np": np,
    "row": np.array([0.5, 1.5, 20.0]),
    "column": np.array([[1], [3]], np.int16),
    "chances": np.array([0.2, 0.5, 0.3]),
    "grid": GRID,
    "cov": np.array([[2.0, 0.3, 0.1], [0.3, 1.0, 0.2], [0.1, 0.2, 3.0]]),
}


def function_of(*calls):
    return eval(f"lambda rng: ({', '.join(calls)},)", dict(SCOPE))


def check_stream(function, bit_generator=np.random.PCG64, ulps=0):
    ours, theirs = (np.random.Generator(bit_generator(7)) for _ in range(2))
    assert_same(outcome(njit(function), ours)[0], outcome(function, theirs)[0], ulps)
    np.testing.assert_equal(ours.bit_generator.state, theirs.bit_generator.state)


DISTRIBUTIONS = {
    "beta": "0.5, 2", "chisquare": "3", "exponential": "2", "f": "3, 4", "gamma": "0.5, 2",
    "gumbel": "1, 2", "laplace": "1, 2", "logistic": "1, 2", "lognormal": "1, 2",
    "noncentral_chisquare": "3, 2", "noncentral_f": "3, 4, 2", "normal": "1, 2", "pareto": "3",
    "power": "3", "rayleigh": "2", "standard_t": "3", "vonmises": "1, 2", "wald": "1, 2",
    "weibull": "2", "logseries": "0.7", "poisson": "30", "zipf": "2", "uniform": "1, 3",
    "triangular": "1, 2, 4", "hypergeometric": "30, 40, 20", "negative_binomial": "3, 0.4",
    "binomial": "200, 0.4", "geometric": "0.2", "standard_gamma": "2.5", "standard_cauchy": "",
    "random": "", "standard_normal": "", "standard_exponential": "",
}  # fmt: skip


def test_distributions():
    check_stream(function_of(*(f"rng.{name}({given})" for name, given in DISTRIBUTIONS.items())))


def test_distributions_with_a_size():
    calls = (f"rng.{name}({given and given + ','} (2, 3))" for name, given in DISTRIBUTIONS.items())
    check_stream(function_of(*calls))


@pytest.mark.parametrize("name", ["PCG64DXSM", "MT19937", "Philox", "SFC64"])
def test_bit_generators(name):
    calls = "rng.random()", "rng.integers(9, size=3)", "rng.normal(size=70_000)"
    check_stream(function_of(*calls), getattr(np.random, name))


@pytest.mark.parametrize(
    "calls",
    [
        "rng.random(dtype=np.float32); rng.standard_normal(3, np.float32); rng.random(())",
        "rng.standard_exponential(method='inv'); rng.standard_exponential(3, 'f4', 'inv')",
        "rng.standard_gamma(2, 3, np.float32); rng.standard_gamma(row, dtype=np.float32)",
        "rng.random(out=np.empty((2, 3), order='F')); rng.standard_gamma(row, out=np.empty(3))",
        "rng.normal(row, column); rng.poisson(row, (2, 3)); rng.uniform((1, 2), 3)",
        "rng.binomial(column, chances); rng.hypergeometric(column, 4, (1, 2)); rng.f(row[:0], 1)",
        "rng.integers(5); rng.integers(-2**63, 2**63); rng.integers(3, 2**40, 4, endpoint=True)",
        "rng.integers(2, size=70, dtype=bool); rng.integers(-100, 100, 9, np.int8)",
        "rng.integers(9, dtype=np.uint16); rng.integers(2**32, size=3, dtype=np.uint32)",
        "rng.integers(column, (5, 2**50)); rng.integers(-column, 127, (2, 9), np.int8, True)",
        "rng.integers(3 * 10**9, size=70_001); rng.integers(2**63 + 5, size=99, dtype=np.uint64)",
        "rng.integers(3, 3, 0); rng.integers(0, (1, 2, 2), dtype=bool)",
        "rng.choice(9); rng.choice(row, (2, 2)); rng.choice((4, 5, 6), 5, p=chances)",
        "rng.choice(grid); rng.choice(grid, (2, 2), axis=2); rng.choice(grid, 2, False, axis=-2)",
        "rng.choice(50, 40, False); rng.choice(20_000, 500, False); rng.choice(9, replace=False)",
        "rng.choice(20_000, 500, False, shuffle=False); rng.choice(3, 3, False, chances)",
        "rng.permutation(9); rng.permutation(grid, 2); rng.permutation(np.arange(9, dtype='i2'))",
        "rng.permuted(grid); rng.permuted(grid.T); rng.permuted(grid, axis=1)",
        "rng.permuted(row, out=np.empty(3)); rng.permuted(grid, out=np.empty((2, 3, 8))[..., ::2])",
        "rng.dirichlet(row, 2); rng.dirichlet(chances / 9, (2, 2)); rng.dirichlet((0.01, 0, 0))",
        "rng.multinomial(20, chances); rng.multinomial(column, chances, (2, 2))",
        "rng.multinomial(9, ((0.5, 0.5), (0.0, 1.0), (1.0, 0.0)))",
        "rng.multivariate_hypergeometric((5, 9, 7), 6, 3)",
        "rng.multivariate_hypergeometric((5, 9, 7), 16, 3, method='count')",
    ],
)
def test_arguments(calls):
    check_stream(function_of(*calls.split("; ")))


@pytest.mark.parametrize(
    "call",
    [
        "rng.normal(0, -row)",
        "rng.normal(row, size=2)",
        "rng.normal(column, size=3)",
        "rng.uniform(2, 1)",
        "rng.uniform(0, np.inf)",
        "rng.negative_binomial(1e30, 0.1)",
        "rng.hypergeometric(10**9, 1, 1)",
        "rng.random(out=np.empty(4)[::2])",
        "rng.random(out=np.empty(4, np.float32))",
        "rng.random(3, out=np.empty(4))",
        "rng.random(-1)",
        "rng.integers(3, 3)",
        "rng.integers(0, 256, dtype=np.uint8, endpoint=True)",
        "rng.choice(3, 4, False)",
        "rng.choice(row, axis=1)",
        "rng.shuffle(row.copy(), 1)",
        "rng.shuffle(np.broadcast_to(1, (3,)))",
        "rng.multinomial(3, (0.9, 0.9, 0.1))",
        "rng.dirichlet(-row)",
        "np.random.default_rng(-1)",
    ],
)
def test_bad_arguments(call):
    function = function_of(call)
    assert isinstance(outcome(function, np.random.default_rng(1))[0], Exception)
    check_stream(function)


@pytest.mark.parametrize(
    "call",
    [
        "rng.multivariate_normal(row, cov); rng.multivariate_normal(row, cov, 2, method='eigh')",
        "rng.multivariate_normal(row, cov, (2, 2), 'raise', method='cholesky')",
        "np.random.seed(1); np.random.multivariate_normal(row, cov, 4, 'raise')",
        "rng.multivariate_normal(row, cov - 2, check_valid='raise')",
        "rng.multivariate_normal(row[:2], cov)",
    ],
)
def test_multivariate_normal(call):
    check_stream(function_of(*call.split("; ")), ulps=64)


def test_shuffle_of_a_list():
    def shuffled(rng):
        items = [i * 0.5 for i in range(9)]
        rng.shuffle(items)
        np.random.seed(1)
        np.random.shuffle(items)
        random.seed(1)
        random.shuffle(items)
        return np.array(items)

    check_stream(shuffled)


def test_shuffle_in_place():
    def shuffled(rng):
        a = GRID.copy()
        rng.shuffle(a, axis=1)
        rng.shuffle(a[0, 1, ::-1])
        return a

    check_stream(shuffled)


@pytest.mark.parametrize(
    "call",
    [
        "np.random.normal(row, column); np.random.zipf(row + 1); np.random.uniform((1, 2), 3)",
        "np.random.binomial(column, chances); np.random.triangular(0, row, 30, (2, 3))",
        "np.random.randint(column, (5, 2**50)); np.random.randint(-column, 99, (2, 9), np.int8)",
        "np.random.dirichlet(row, 2); np.random.multinomial(20, (0.3, 0.2, 0.5), 4)",
        pytest.param(
            "np.random.multinomial(20, (0.3, 0.0, 0.2, 0.5), 4)",
            marks=needs_numpy("2.5.0", "the draws for a chance of 0"),
        ),
        "np.random.choice((4, 5, 6), 4); np.random.permutation((4, 5, 6))",
    ],
)
def test_np_random_with_arrays(call):
    function = function_of("np.random.seed(3)", *call.split("; "), "np.random.random()")
    assert_same(njit(function)(None), function(None))


@pytest.mark.parametrize("seed", [0, 2**40, 2**64 - 1, (1, 2**63, 3, 4, 5), np.arange(3), ()])
def test_default_rng(seed):
    def make(seed):
        rng = np.random.default_rng(seed)
        return rng, rng.normal(size=3), rng.integers(9, size=3)

    ours, theirs = njit(make)(seed), make(seed)
    assert_same(ours[1:], theirs[1:])
    assert ours[0].bit_generator.state == theirs[0].bit_generator.state
    assert ours[0].spawn(1)[0].random() == theirs[0].spawn(1)[0].random()


def test_unseeded_generators_differ_and_are_freed():
    draw = njit(lambda: np.random.default_rng().random())
    before = _core.live_buffers()
    assert draw() != draw()
    assert _core.live_buffers() == before


def test_an_argument_comes_back_as_itself():
    rng = np.random.default_rng(1)
    assert njit(lambda rng: np.random.default_rng(rng))(rng) is rng
    assert njit(lambda rng: isinstance(rng, np.random.Generator))(rng)


def test_a_global_shares_its_state():
    def closure(rng):
        return njit(lambda: (rng.random(), rng))

    for seed in range(2):  # the same code, for two objects
        rng, model = np.random.default_rng(seed), np.random.default_rng(seed)
        compiled = closure(rng)
        assert [compiled()[0], rng.random(), compiled()[0]] == list(model.random(3))
        assert compiled()[1] is rng


@njit(parallel=True)
def draws_in_parallel(rng, n):
    out = np.empty((n, 3))
    for i in prange(n):
        out[i, 0] = np.random.default_rng(i).random()
        for j in prange(1, 3):
            out[i, j] = rng.random()
    return out


def test_parallel_streams_depend_only_on_the_state():
    threads = mulga.get_num_threads()
    results = []
    try:
        for count in (1, threads):
            mulga.set_num_threads(count)
            rng = np.random.default_rng(5)
            results.append((draws_in_parallel(rng, 2000), draws_in_parallel(rng, 2000)))
    finally:
        mulga.set_num_threads(threads)
    assert_same(*results)
    first, second = results[0]
    assert list(first[:5, 0]) == [np.random.default_rng(i).random() for i in range(5)]
    shared = np.concatenate((first[:, 1:], second[:, 1:]))
    assert np.unique(shared).size == shared.size
    assert abs(shared.mean() - 0.5) < 0.02


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("rng.normal(sigma=1)", "sigma"),
        ("rng.random(dtype=np.int8)", "dtype"),
        ("rng.normal(1j)", "loc"),
        ("rng.spawn(1)", "spawn"),
    ],
)
def test_refusals_name_the_cause(call, named):
    with pytest.raises(TypingError, match=named):
        njit(function_of(call))(np.random.default_rng(1))
