"""`cuda.libdevice`. NVIDIA's code and the CPU device's equivalents meet the same expectations."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from ptx_tools import assemble
from scipy import special

from mulga import TypingError, cuda
from mulga.cuda import libdevice

SIGNATURES = {name: signature.split() for name, signature, *_ in libdevice._entries()}
DTYPES = {"i": "i4", "u": "u4", "l": "i8", "q": "u8", "h": "i2", "f": "f4", "d": "f8"}
ROUNDINGS = ("rn", "rz", "rd", "ru")


def kernel_of(lines, parameters):
    scope = {"libdevice": libdevice, "cuda": cuda}
    exec("\n    ".join([f"def kernel({parameters}):", "i = cuda.grid(1)", *lines]), scope)
    return scope["kernel"]


def results(names, *columns):
    """A row for each function. They all have the signature of the first."""
    result, parameters = SIGNATURES[names[0]][:2]
    arrays = [np.array(column, DTYPES[t]) for column, t in zip(columns, parameters, strict=True)]
    items = ", ".join(f"a{n}[i]" for n in range(len(arrays)))
    lines = [f"out[{row}, i] = libdevice.{name}({items})" for row, name in enumerate(names)]
    out = np.zeros((len(names), len(arrays[0])), DTYPES[result])
    cuda.jit(kernel_of(lines, f"out, {items.replace('[i]', '')}"))[1, len(arrays[0])](out, *arrays)
    return out


@pytest.mark.cpu_device  # it launches nothing, so once is enough
def test_every_function_links_and_assembles():
    lines = []
    for row, (name, (_, parameters, *outputs)) in enumerate(SIGNATURES.items()):
        arguments = ", ".join("x" if letter in "fd" else "n" for letter in parameters)
        lines.append(f"out[{row}] = libdevice.{name}({arguments}){'[-1]' if outputs else ''}")
    kernel = kernel_of(lines, "out, x, n")
    ptx, _ = cuda.compile_ptx(kernel, "(float64[::1], float64, int64)", cc=(6, 0), opt=False)
    assert ".extern" not in ptx
    assemble(ptx)


REAL = {
    "exp10": lambda x: 10**x,
    "sinpi": lambda x: math.sin(math.pi * x),
    "cospi": lambda x: math.cos(math.pi * x),
    "rsqrt": lambda x: x**-0.5,
    "rcbrt": lambda x: x ** (-1 / 3),
    "normcdf": lambda x: (1 + math.erf(x / math.sqrt(2))) / 2,
    "logb": lambda x: math.floor(math.log2(x)),
    "round": lambda x: math.floor(x + 0.5),
    "nearbyint": round,
    "tgamma": math.gamma,
}


@pytest.mark.parametrize(("suffix", "tolerance"), [("f", 1e-6), ("", 1e-14)])
def test_real_functions(suffix, tolerance):
    xs = [0.125, 0.75, 1.25, 2.5, 3.875]
    out = results([name + suffix for name in REAL], xs)
    expected = [[function(x) for x in xs] for function in REAL.values()]
    np.testing.assert_allclose(out, expected, rtol=tolerance, atol=1e-15)
    out = results([name + suffix for name in ("fmax", "fmin", "fdim")], [1, np.nan, 5], [2, 3, 1])
    np.testing.assert_array_equal(out, [[2, 3, 5], [1, 3, 1], [0, np.nan, 4]])
    out = results([f"norm3d{suffix}", f"rnorm3d{suffix}"], [2], [-3], [6])
    np.testing.assert_allclose(out, [[7], [1 / 7]], rtol=tolerance)


def test_outputs_come_in_a_tuple():
    @cuda.jit
    def kernel(x, out):
        out[0, 0], out[0, 1] = libdevice.frexp(x)
        out[1, 0], out[1, 1] = libdevice.modff(x)
        out[2, 0], out[2, 1] = libdevice.remquo(x, 2)
        out[3, 0], out[3, 1] = libdevice.sincos(x)
        out[4, 0], out[4, 1] = libdevice.sincospif(x)

    out = np.zeros((5, 2))
    kernel[1, 1](-5.5, out)
    expected = [[-0.6875, 3], [-0.5, -5], [0.5, -3], [math.sin(-5.5), math.cos(-5.5)], [1, 0]]
    np.testing.assert_allclose(out, expected, rtol=1e-15)


def low24(x):
    return (x + 2**23) % 2**24 - 2**23


@pytest.mark.parametrize(
    "rules",
    [
        {"hadd": lambda x, y: (x + y) >> 1, "rhadd": lambda x, y: (x + y + 1) >> 1, "min": min},
        {"mulhi": lambda x, y: x * y >> 32, "mul24": lambda x, y: low24(x) * low24(y)},
        {"umulhi": lambda x, y: x * y >> 32, "uhadd": lambda x, y: (x + y) >> 1, "umax": max},
        {"mul64hi": lambda x, y: x * y >> 64, "llmin": min},
        {"umul64hi": lambda x, y: x * y >> 64, "ullmax": max},
    ],
)
def test_integer_functions(rules):
    limits = np.iinfo(DTYPES[SIGNATURES[next(iter(rules))][0]])
    values = [0, 5, limits.max, limits.min, limits.max // 3]
    xs, ys = [x for x in values for _ in values], values * len(values)
    for row, rule in zip(results(list(rules), xs, ys).tolist(), rules.values(), strict=True):
        assert all(
            (a - b) % 2**limits.bits == 0 for a, b in zip(row, map(rule, xs, ys), strict=True)
        )


def in_each_rounding(exact, dtype):
    nearest = np.dtype(dtype).type(exact.numerator / exact.denominator)
    error = exact - Fraction(float(nearest))
    down = np.nextafter(nearest, -np.inf, dtype=dtype) if error < 0 else nearest
    up = np.nextafter(nearest, np.inf, dtype=dtype) if error > 0 else nearest
    return [nearest, down if exact > 0 else up, down, up]


@pytest.mark.parametrize(
    ("stem", "operation"),
    [
        ("fadd", operator.add),
        ("dsub", operator.sub),
        ("fmul", operator.mul),
        ("fdiv", operator.truediv),
        ("dmul", operator.mul),
        ("ddiv", operator.truediv),
        ("drcp", lambda x: 1 / x),
        ("fma", lambda x, y, z: x * y + z),
        ("fmaf", lambda x, y, z: x * y + z),
        ("double2float", lambda x: x),
    ],
)
def test_directed_arithmetic(stem, operation):
    result, parameters = SIGNATURES[f"{stem}_rn"]
    columns = np.random.default_rng(0).normal(size=(len(parameters), 24))
    columns = (columns * np.logspace(-4, 4, len(parameters))[:, None]).astype(DTYPES[parameters[0]])
    out = results([f"{stem}_{way}" for way in ROUNDINGS], *columns)
    exact = [operation(*map(Fraction, row)) for row in columns.T.tolist()]
    np.testing.assert_array_equal(out.T, [in_each_rounding(x, DTYPES[result]) for x in exact])


@pytest.mark.parametrize("stem", ["int2float", "ull2float", "ll2double"])
def test_directed_conversions_to_floats(stem):
    result, parameter = SIGNATURES[f"{stem}_rn"]
    limits = np.iinfo(DTYPES[parameter])
    values = [3, limits.max, limits.max // 3, limits.min + 1, limits.min // 7]
    out = results([f"{stem}_{way}" for way in ROUNDINGS], values)
    expected = [in_each_rounding(Fraction(x), DTYPES[result]) for x in values]
    np.testing.assert_array_equal(out.T, expected)


@pytest.mark.parametrize("stem", ["float2int", "double2uint", "double2ll", "float2ull"])
def test_conversions_to_integers_saturate(stem):
    limits = np.iinfo(DTYPES[SIGNATURES[f"{stem}_rn"][0]])
    values = [0.5, 1.5, -2.5, 2.75, 1e30, -1e30]
    expected = [
        [min(max(rule(x), limits.min), limits.max) for x in values]
        for rule in (round, math.trunc, math.floor, math.ceil)
    ]
    assert results([f"{stem}_{way}" for way in ROUNDINGS], values).tolist() == expected


def test_directed_square_roots():
    nearest, toward_zero, down, up = results([f"dsqrt_{way}" for way in ROUNDINGS], [2, 3, 4])
    assert nearest.tolist() == [math.sqrt(2), math.sqrt(3), 2]
    assert toward_zero.tolist() == down.tolist()
    assert up.tolist() == [*np.nextafter(down[:2], np.inf), 2]
    assert all(
        Fraction(low) ** 2 <= x <= Fraction(high) ** 2 for low, x, high in zip(down, (2, 3), up)
    )


@pytest.mark.parametrize(
    ("names", "xs"),
    [
        ("j0 j1 y0 y1 cyl_bessel_i0 cyl_bessel_i1", [0.1, 1.5, 9.5, 80, 700]),
        ("erfcx", [-20, -1, 0, 3, 24.5, 25, 1e10]),
        ("erfinv", [-1, -0.75, 1e-20, 0.5, 0.51, 1 - 1e-12, 2]),
        ("erfcinv normcdfinv", [0, 1e-300, 1e-9, 0.2, 0.49, 0.9, 1, 2, -1]),
    ],
)
def test_special_functions(names, xs):
    in_scipy = {"cyl_bessel_i0": "i0", "cyl_bessel_i1": "i1", "normcdfinv": "ndtri"}
    expected = [getattr(special, in_scipy.get(name, name))(xs) for name in names.split()]
    np.testing.assert_allclose(results(names.split(), xs), expected, rtol=1e-11)


def test_bessel_functions_of_any_order():
    orders, xs = [0, 2, 7], [0.5, 4.5, 12]
    expected = [special.jv(orders, xs), special.yv(orders, xs)]
    np.testing.assert_allclose(results(["jn", "yn"], orders, xs), expected, rtol=1e-11)


@pytest.mark.parametrize("function", [lambda x: libdevice.sin(x, x), lambda x: libdevice.clz(x)])
def test_arguments_must_fit(function):
    with pytest.raises(TypingError, match=r"(sin|clz)\(\) takes \("):
        cuda.compile(function, "(float64,)")
