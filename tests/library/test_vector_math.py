"""The accuracy of maths functions in loops, where they come from SLEEF."""

import math

import numpy as np
import pytest
import scipy.special
from library_support import INF, NAN, assert_no_differences, differs

from mulga import njit

UNARY = "exp exp2 expm1 log log2 log10 sin cos tan asin acos atan tanh atanh cbrt erf".split()
UNARY += ["log1p", "sinh", "cosh"]
BINARY = ["atan2", "pow"]
COUNT = 4000
# Calls in which SLEEF itself is more than 1 ulp off.
FLAWS = {
    ("exp", "float64"): (709.782712893384, 0),
    ("pow", "float64"): (1.7976931348623157e308, 1),
    ("tan", "float64"): (-5e-324, 0),
    ("tanh", "float64"): (-1.2457528409541397e-16, 0),
    ("tanh", "float32"): (-7.433935e-08, 0),
    ("atanh", "float32"): (5.950397e-08, 0),
    ("erf", "float32"): (-3.898578e-38, 0),
    ("sinh", "float64"): (-710.4, 0),
    ("sinh", "float32"): (89.4, 0),
    ("cosh", "float64"): (710.4, 0),
    ("cosh", "float32"): (-89.4, 0),
}


def arguments(dtype, rng):
    """Floats of every size, and more of them where functions are hard to compute."""
    info = np.finfo(dtype)
    limits = np.array([info.max, info.tiny, info.smallest_subnormal], dtype)
    edges = np.concatenate([limits, np.log(limits), np.log2(limits), np.array([0, 0.5, 1], dtype)])
    near_edges = edges.view(f"i{info.bits // 8}")[:, None] + np.arange(-8, 9, dtype="i1")
    parts = [
        np.frombuffer(rng.bytes(COUNT * info.bits // 8), dtype),
        near_edges.view(dtype).ravel(),
        rng.uniform(0, 1, COUNT),
        rng.uniform(0, 10, COUNT),
        rng.uniform(0, 1.1 * np.log(info.max), COUNT),
        rng.uniform(0, info.tiny * 4, COUNT // 8),
        1 + rng.normal(size=COUNT) * 2.0 ** rng.integers(-info.nmant, 0, COUNT),
        np.pi / 2 * np.rint(2.0 ** rng.uniform(0, 50, COUNT)),
        np.arange(-info.minexp + info.nmant + 2),
        [INF, NAN],
    ]
    values = np.concatenate([np.asarray(part, dtype) for part in parts])
    # Arithmetic never makes a signalling NaN, and C leaves open what its functions do with one.
    values[np.isnan(values)] = NAN
    return np.concatenate([values, -values])


def operands(name, dtype):
    rng = np.random.default_rng(0)
    x = arguments(dtype, rng)
    if name in UNARY:
        return x, x
    special = np.array(
        [0, 0.5, 1, 2, 3, np.finfo(dtype).max, np.finfo(dtype).tiny, INF, NAN], dtype
    )
    grid_x, grid_y = np.meshgrid(*[np.concatenate([special, -special])] * 2)
    # These exponents spread the powers over the whole range.
    reach = rng.uniform(-1.1, 1.1, len(x)) * np.log(np.finfo(dtype).max) / np.log(np.abs(x))
    columns = ([x, x, grid_x.ravel()], [rng.permutation(x), reach.astype(dtype), grid_y.ravel()])
    return tuple(map(np.concatenate, columns))


def precise_erf(x):
    """In extended precision, by a series whose terms all have one sign."""
    x = np.clip(x, -7, 7)
    term = total = x
    for n in range(1, 160):
        term = term * (2 * x * x / (2 * n + 1))
        total = total + term
    return total * np.exp(-x * x) / np.sqrt(np.arctan(np.longdouble(1)))


def reference(name, x, y):
    """The results with at least 11 more bits."""
    wide = np.float64 if x.dtype == np.float32 else np.longdouble
    if name == "erf":
        return (scipy.special.erf if wide is np.float64 else precise_erf)(x.astype(wide))
    function = getattr(np, name)
    return function(x.astype(wide), y.astype(wide)) if name in BINARY else function(x.astype(wide))


def compile_loop(name, fastmath):
    function = getattr(math, name)
    is_binary = name in BINARY

    @njit(fastmath=fastmath)
    def apply(x, y):
        out = np.empty_like(x)
        for i in range(len(x)):
            out[i] = function(x[i], y[i]) if is_binary else function(x[i])
        return out

    return apply


def too_far(got, exact, ulps):
    rounded = exact.astype(got.dtype)
    info = np.finfo(got.dtype)
    gap = np.spacing(np.minimum(np.abs(rounded), np.nextafter(info.max, 0)))
    near = (np.abs(got - exact) <= ulps * gap) & (np.signbit(got) == np.signbit(exact))
    return differs(got, rounded) & ~near


@pytest.mark.parametrize("fastmath", [False, True], ids=["strict", "fastmath"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", UNARY + BINARY)
@np.errstate(all="ignore")
def test_accuracy_wherever_an_element_lies(name, dtype, fastmath):
    x, y = operands(name, dtype)
    exact = reference(name, x, y)
    apply = compile_loop(name, fastmath)
    got = apply(x, y)
    inputs = np.stack([x, y], axis=1)
    wrong = too_far(got, exact, 4 if fastmath else 1)
    found = [("accuracy", inputs, got, exact, wrong)]

    # Other neighbours in a vector, and the shorter vectors and scalars at a loop's end.
    order = np.random.default_rng(1).permutation(len(x))
    pieces = np.split(order, np.cumsum(np.arange(150) % 75))
    moved = np.empty_like(got)
    moved[order] = np.concatenate([apply(x[piece], y[piece]) for piece in pieces])
    found.append(("position", inputs, moved, got, differs(moved, got)))
    assert_no_differences(found)


@pytest.mark.parametrize(("name", "dtype"), FLAWS)
@np.errstate(all="ignore")
def test_flaws_are_mended(name, dtype):
    x, y = (np.full(95, value, dtype) for value in FLAWS[name, dtype])
    # The result is copied, since a failure's traceback would keep its buffer alive.
    got = compile_loop(name, False)(x, y).copy()
    assert not too_far(got, reference(name, x, y), 1).any()


@pytest.mark.parametrize("fastmath", [False, True], ids=["strict", "fastmath"])
@pytest.mark.parametrize("name", ["expm1", "tanh", "sinh", "cosh"])
@np.errstate(all="ignore")
def test_ufuncs_that_work_in_double_precision(name, fastmath):
    x, _ = operands(name, "float32")
    ufunc = getattr(np, name)
    got, exact = njit(lambda x: ufunc(x), fastmath=fastmath)(x), reference(name, x, x)
    assert_no_differences([("accuracy", x, got, exact, too_far(got, exact, 0.55))])


def test_the_loops_above_use_vectors():
    apply = compile_loop("exp", False)
    apply(np.zeros(1), np.zeros(1))
    assert "Sleef_" in apply.inspect_llvm(apply.signatures[0])


def test_erfc_in_a_loop_is_close_to_the_c_library():
    """Neither is within 1 ulp, so this one is compared apart."""
    x = np.concatenate(
        [np.random.default_rng(0).uniform(-7, 26, 10_000), [0, INF, -INF, NAN, 1e300]]
    )
    want = [math.erfc(value) for value in x]
    np.testing.assert_allclose(
        compile_loop("erfc", False)(x, x), want, rtol=8 * np.finfo(float).eps
    )
