"""The samplers of `random` and `np.random` give the results and errors of CPython and NumPy."""

import itertools
import math
import random

import numpy as np
import pytest
from library_support import INF, NAN, compare, function_of
from oracle import check

from mulga import get_num_threads, njit, prange, set_num_threads
from mulga.errors import TypingError

MIN, MAX = -(2**63), 2**63 - 1
SHAPES = (0.001, 0.4, 1.0, 2.5, 300.0, 0.0, -1.0)
#: No result overflows, which raises in CPython and gives inf here.
TAME_SHAPES = (0.1, 0.4, 1.0, 2.5, 30.0, 0.0, -1.0)


def compare_numpy(parameters, expression, calls):
    """The last draw shows that both sides used up the same words."""
    draws = "np.random.seed(7)", f"np.random.{expression}", "np.random.random()"
    compare(function_of(parameters, *draws), calls)


def compare_python(parameters, expression, calls):
    source = f"""def draws({parameters}):
        random.seed(7)
        out = np.empty(300, np.int64 if {expression.startswith("rand")} else np.float64)
        for i in range(300):
            out[i] = random.{expression}
        return out, random.random()"""
    names = {"random": random, "np": np}
    exec(source, names)
    compare(names["draws"], calls)


def grid(count, values=SHAPES):
    return list(itertools.product(values, repeat=count))


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("gauss", 2), ("normalvariate", 2), ("lognormvariate", 2), ("expovariate", 1),
        ("triangular", 2), ("triangular", 3), ("gammavariate", 2), ("betavariate", 2),
        ("paretovariate", 1), ("weibullvariate", 2), ("vonmisesvariate", 2),
    ],
)  # fmt: skip
def test_python_distributions(name, count):
    parameters = ", ".join("abc"[:count])
    compare_python(parameters, f"{name}({parameters})", grid(count, TAME_SHAPES))


def test_python_integers():
    ends = (MIN, -5, 0, 1, 7, 2**32 - 1, 2**32, 2**40, MAX)
    compare_python("a", "randrange(a)", grid(1, ends))
    compare_python("a, b", "randint(a, b)", grid(2, ends))
    compare_python("a, b, c", "randrange(a, b, c)", grid(3, (MIN, -5, 0, 1, 7, 2**40, MAX)))
    compare(function_of("a", "random.randrange(5, step=a)"), [(2,)])
    draws = "random.seed(1)", "random.getrandbits(k)", "random.getrandbits(9) - 600"
    compare(function_of("k", *draws, "random.getrandbits(64)"), grid(1, range(-1, 65)))
    with pytest.raises(OverflowError, match="at most 64"):
        njit(lambda k: random.getrandbits(k))(65)


def test_python_sequences():
    def pick(a):
        random.seed(3)
        random.shuffle(a)
        return random.choice(a), random.choice((1.5, 2.5, 4.0)), random.choice(range(3, 90, 4))

    check(pick, (np.arange(50),), (np.arange(1),), (np.arange(0),))


@pytest.mark.parametrize(
    ("names", "count"),
    [
        ("standard_normal standard_exponential standard_cauchy", 0),
        ("exponential standard_gamma chisquare standard_t pareto weibull power rayleigh", 1),
        ("poisson geometric logseries", 1),
        ("normal lognormal gamma beta f noncentral_chisquare wald laplace gumbel logistic", 2),
        ("negative_binomial", 2),
        ("triangular noncentral_f", 3),
    ],
)
def test_numpy_distributions(names, count):
    parameters = "".join(f"{letter}, " for letter in "abc"[:count])
    calls = grid(count, (*SHAPES, -0.0, NAN, INF) if count < 3 else SHAPES)
    for name in names.split():
        compare_numpy(parameters, f"{name}({parameters}size=101)", calls)


def test_counts_over_their_ranges():
    compare_numpy("a", "poisson(a, 5000)", grid(1, (9.9, 10.0, 14.0, 1e4, 1e12, 9e18, 1e19)))
    chances = (0.0, 1e-7, 0.03, 0.3, 0.5, 0.8, 1.0, 1.1, NAN)
    calls = itertools.product((-1, 0, 1, 20, 70, 1000, 10**5, 10**12), chances)
    compare_numpy("n, p", "binomial(n, p, 5000)", calls)


def test_hypergeometric_zipf_and_von_mises():
    compare_numpy("a, b, c", "hypergeometric(a, b, c, 200)", grid(3, (-1, 0, 1, 9, 11, 40, 10**6)))
    compare_numpy("a", "zipf(a, 500)", grid(1, (1.01, 1.5, 4.0, 300.0, 1.0, NAN)))
    compare_numpy("a, b", "vonmises(a, b, 101)", grid(2, (*SHAPES, 1e-6, 1e9, NAN)))
    assert njit(lambda x: (np.random.zipf(x), np.random.vonmises(0, x)))(INF) == (1, 0.0)


def test_nan_probabilities_raise_under_fastmath():
    for call in ("binomial(100, p)", "poisson(p)", "choice(2, 2, False, (p, 0.5))"):
        with pytest.raises(ValueError, match="must"):
            njit(fastmath=True)(function_of("p", f"np.random.{call}"))(NAN)


def test_scalars_defaults_and_shapes():
    draws = (
        "seed(1)", "randn()", "randn(2, 3)", "normal(scale=2)", "exponential()", "poisson()",
        "gamma(2, size=())", "binomial(9, 0.5)", "randint(5)", "randint(5, size=(2, 0))",
        "randint(-3, 9, dtype=np.int8)", "randint(2, dtype=bool)", "randint(3, 3, 0)", "choice(9)",
    )  # fmt: skip
    compare(function_of("", *(f"np.random.{draw}" for draw in draws)), [()])


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int32", "uint32", "int64", "uint64"])
def test_randint(dtype):
    ends = (MIN, -129, -128, 0, 1, 2, 100, 128, 129, 2**16, 2**31, 2**32, 2**32 + 1, MAX)
    calls = grid(2, ends) + ([(0, 2**63), (5, 2**64 - 1)] if "64" in dtype else [])
    compare_numpy("a, b", f"randint(a, b, 37, '{dtype}')", calls)


def test_shuffle_and_permutation():
    def mix(a):
        np.random.seed(2)
        np.random.shuffle(a[::-1])
        return np.random.permutation(a), np.random.permutation(len(a) - 1), np.random.random()

    cube = np.arange(60.0).reshape(5, 4, 3)
    check(mix, (np.arange(99),), (np.arange(0),), (cube,), (np.zeros((4, 0, 2)),))


def test_choice():
    a, p = np.arange(5) * 1.5, np.array([0.5, 0.0, 0.3, 0.15, 0.05])
    sizes = list(itertools.product((-1, 0, 1, 4, 5, 40), (True, False)))
    compare_numpy("a, n, r", "choice(a, n, r)", [(x, *s) for x in (a, a[:0]) for s in sizes])
    weights = (p, p * 2, p[:4].copy(), p * NAN, np.array([2.0, -1, 0, 0, 0]))
    compare_numpy("n, r, p", "choice(5, (n, 1), r, p)", [(*s, w) for s in sizes for w in weights])
    compare_numpy("a, r", "choice(a, None, r, (0.5, 0, 0.25, 0.25, 0))", [(a, True), (a, False)])
    compare_numpy("p", "choice(3, p=p)", [(np.full(3, 0.3333, np.float32),)])


def test_words_doubles_and_spare_normals_interleave():
    def mix(plan):
        out = np.zeros((len(plan), 2))
        for i, step in enumerate(plan):
            if i % 3001 == 0:
                random.seed(i)
                np.random.seed(i)
            if step == 0:
                out[i, 0], out[i, 1] = random.getrandbits(32), np.random.randint(1000)
            elif step == 1:
                out[i, 0], out[i, 1] = random.gauss(), np.random.randn()
            else:
                out[i, 0], out[i, 1] = random.random(), np.random.random()
        return out

    rng = np.random.default_rng(0)
    check(mix, *((rng.integers(0, kinds, 20_000),) for kinds in (2, 3, 10, 500)))


def test_parallel_loops_have_streams_of_their_own():
    @njit(parallel=True)
    def draw():
        random.seed(1)
        np.random.seed(1)
        out = np.empty((2, 4001))
        for i in prange(4001):
            out[0, i] = random.getrandbits(50)
            out[1, i] = np.random.normal()
        return out

    threads = get_num_threads()
    first = draw()
    set_num_threads(1)
    try:
        np.testing.assert_array_equal(draw(), first)
    finally:
        set_num_threads(threads)
    assert len(np.unique(first)) == first.size
    assert first.mean(axis=1) / (2**50, 1) == pytest.approx((0.5, 0), abs=0.05)


def test_parameters_that_cpython_never_returns_from():
    draws = njit(lambda x: (random.gammavariate(x, 1.0), random.vonmisesvariate(0.0, x)))
    assert all(map(math.isnan, draws(NAN)))
    assert math.isnan(draws(INF)[0])


@pytest.mark.parametrize(
    ("call", "name"),
    [
        ("np.random.normal(a * 1j)", "'loc'"),
        ("np.random.normal(size=1.5)", "'size'"),
        ("np.random.randint(0, a)", "'high'"),
        ("np.random.randint(5, dtype=float)", "dtype"),
        ("np.random.choice(a)", "'a'"),
        ("random.randint(1, 2.0)", "'b'"),
        ("random.shuffle(a)", "'x'"),
    ],
)
def test_refusals_name_the_argument(call, name):
    with pytest.raises(TypingError, match=name):
        njit(function_of("a", call))(np.ones((2, 2)))
