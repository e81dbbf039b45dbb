"""The functions of bits and floats, `cuda.fp16`, and `math` and `cmath` in kernels."""

import cmath
import math
from fractions import Fraction

import numpy as np
import pytest

from mulga import TypingError, cuda


def computed(expressions, dtype, *arrays):
    """A row for each expression of x, y and z, which run through the arrays."""
    names = "xyz"[: len(arrays)]
    lines = [f"def kernel(out, {', '.join(name * 2 for name in names)}):", "i = cuda.grid(1)"]
    lines += [f"{name} = {name * 2}[i]" for name in names]
    lines += [f"out[{row}, i] = {text}" for row, text in enumerate(expressions)]
    scope = {"cuda": cuda, "math": math, "cmath": cmath}
    exec("\n    ".join(lines), scope)
    out = np.zeros((len(expressions), len(arrays[0])), dtype)
    cuda.jit(scope["kernel"])[1, len(arrays[0])](out, *arrays)
    return out


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u4", "i8", "u8"])
def test_bits(dtype):
    limits = np.iinfo(dtype)
    a = np.array([0, 1, 6, 80, limits.max, limits.min, limits.max // 3], dtype)
    out = computed([f"cuda.{name}(x)" for name in ("popc", "clz", "ffs", "brev")], dtype, a)
    for value, (ones, zeros, first, turned) in zip(a.tolist(), out.T.tolist(), strict=True):
        digits = format(value % 2**limits.bits, f"0{limits.bits}b")
        assert (ones, zeros) == (digits.count("1"), limits.bits - len(digits.lstrip("0")))
        assert first == digits[::-1].find("1") + 1
        assert turned % 2**limits.bits == int(digits[::-1], 2)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_fma_cbrt_and_selp(dtype):
    x = np.array([1 + np.finfo(dtype).eps, -27, 0], dtype)
    out = computed(["cuda.fma(x, x, y)", "cuda.cbrt(x)", "cuda.selp(x, x, 5)"], dtype, x, -x * x)
    assert out[0].tolist() == [np.finfo(dtype).eps ** 2, 0, 0]
    np.testing.assert_allclose(out[1], np.cbrt(x), rtol=2 * np.finfo(dtype).eps)
    assert out[2].tolist() == [x[0], -27, 5]


def test_float16_arithmetic_is_exact():
    x, y, z = np.random.default_rng(0).normal(size=(3, 32)).astype("f2")
    y[0] = x[0]
    cases = {"x * y": x * y, "x / y": x / y, "cuda.fp16.hneg(x)": -x, "cuda.fp16.habs(x)": abs(x)}
    binary = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}
    binary |= {"max": np.maximum, "min": np.minimum, "eq": np.equal, "ne": np.not_equal}
    binary |= {"ge": np.greater_equal, "gt": np.greater, "le": np.less_equal, "lt": np.less}
    cases |= {f"cuda.fp16.h{name}(x, y)": ufunc(x, y) for name, ufunc in binary.items()}
    cases["cuda.fp16.hfma(x, y, z)"] = np.float16(
        [float(Fraction(a) * Fraction(b) + Fraction(c)) for a, b, c in np.c_[x, y, z].tolist()]
    )
    np.testing.assert_array_equal(computed(list(cases), "f2", x, y, z), list(cases.values()))


def test_float16_functions():
    x = np.linspace(0.1, 4, 16).astype("f2")
    names = "sin cos tanh log log2 log10 exp exp2 sqrt floor ceil rint trunc".split()
    cases = {name: getattr(np, name)(x) for name in names}
    cases |= {"exp10": 10**x, "rsqrt": x**-0.5, "rcp": 1 / x}
    out = computed([f"cuda.fp16.h{name}(x)" for name in cases], "f2", x)
    np.testing.assert_allclose(out, list(cases.values()), rtol=2e-3)


@pytest.mark.parametrize(("dtype", "tolerance"), [("f4", 2e-6), ("f8", 1e-14)])
def test_math(dtype, tolerance):
    unary = "sin cos tan asin acos atan sinh cosh tanh asinh atanh exp exp2 expm1 log log2 log10 "
    unary += "log1p sqrt erf erfc gamma lgamma floor ceil trunc fabs degrees radians isnan isinf"
    texts = [f"math.{name}(x)" for name in unary.split()]
    texts += [f"math.{name}(y, x)" for name in "atan2 hypot pow fmod remainder copysign".split()]
    texts += ["math.acosh(y)", "math.frexp(y)[0]", "math.ldexp(x, 3)", "math.modf(y)[0]"]
    texts += ["y % x", "y // x", "round(y)", "round(y, 2)"]
    xs, ys = np.array([[0.125, 0.4, 0.85], [1.3, 2.5, 7.77]], dtype)
    pairs = [{"x": x, "y": y, "math": math} for x, y in zip(xs.tolist(), ys.tolist(), strict=True)]
    expected = [[eval(text, pair) for pair in pairs] for text in texts]
    np.testing.assert_allclose(computed(texts, "f8", xs, ys), expected, rtol=tolerance)


@pytest.mark.parametrize(("dtype", "tolerance"), [("c8", 2e-6), ("c16", 1e-14)])
def test_cmath(dtype, tolerance):
    names = "sqrt exp log log10 sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh phase"
    texts = [f"cmath.{name}(x)" for name in names.split()]
    texts += ["cmath.rect(*cmath.polar(x))", "x * x.conjugate()", "1 / x", "x ** x", "abs(x)"]
    xs = np.array([0.5 + 0.25j, -2 + 1j], dtype)
    expected = [[eval(text, {"x": x, "cmath": cmath}) for x in xs.tolist()] for text in texts]
    np.testing.assert_allclose(computed(texts, "c16", xs), expected, rtol=tolerance)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: cuda.popc(x), "only an integer"),
        (lambda x: cuda.fma(x, 1j, x), "only real numbers"),
        (lambda x: cuda.fp16.hadd(x, 1j), "take real numbers"),
    ],
)
def test_refusals(function, message):
    with pytest.raises(TypingError, match=message):
        cuda.compile(function, "(float64,)")
