"""NumPy's ufuncs and other elementwise functions, on scalars."""

import itertools

import numpy as np
import pytest
from library_support import (
    DTYPES,
    INF,
    NAN,
    assert_no_differences,
    compare,
    differs,
    function_of,
    pairs,
)
from oracle import check, numpy_is_from, outcome

from mulga import njit
from mulga.errors import TypingError

UFUNCS = sorted(
    {f for f in vars(np).values() if isinstance(f, np.ufunc) and f.signature is None},
    key=lambda f: f.__name__,
)
# Each of the others is exact, or has a single right rounding.
INEXACT = {
    "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "cbrt", "cos", "cosh",
    "exp", "exp2", "expm1", "float_power", "hypot", "log", "log10", "log1p", "log2", "logaddexp",
    "logaddexp2", "power", "sin", "sinh", "tan", "tanh",
}  # fmt: skip
# Which of two zeros these give depends on the processor, in NumPy too.
EXTREMES = {"minimum", "maximum", "fmin", "fmax"}


def samples(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        values = (0, 1, -1, 2, -3, 7, 8, 12, 63, 64, 100, low, low + 1, high)
        return np.array([value for value in values if value >= low], dtype)
    if dtype.kind == "f":
        info = np.finfo(dtype)
        edges = (info.max, -info.max, info.smallest_subnormal, INF, -INF, NAN)
        return np.array((0.0, -0.0, 0.1, 0.5, 1, -1, 1.5, 2, -2.5, 3, -7.25, 100, *edges), dtype)
    return np.array([0, 1, -2, 3, 1j, 0.5 - 0.25j, -1.5 + 2j, 3 + 4j, -0.1 - 7j], dtype)


def defined(ufunc, dtypes):
    try:
        ufunc.resolve_dtypes((*map(np.dtype, dtypes), *[None] * ufunc.nout))
    except TypeError:
        return False
    return True


def outputs(ufuncs, operands):
    """The name of each ufunc and the expression for each of its results."""
    return [
        (f.__name__, f"np.{f.__name__}({operands})" + (f"[{i}]" if f.nout > 1 else ""))
        for f in ufuncs
        for i in range(f.nout)
    ]


def mismatches(name, got, want, has_complex):
    if has_complex and want.dtype.kind in "fc":
        # A part that cancels has no accurate digits, so the error counts against the whole.
        near = np.abs(got - want) <= 16 * np.finfo(want.dtype).eps * np.abs(want)
        return differs(got, want) & ~near
    if name in EXTREMES:
        return differs(got, want) & (got != want)
    return differs(got, want, 4 if name in INEXACT else 0)


def scalar_power(x, y):
    power = np.power(x, y)
    is_root = y == 0.5 and power.dtype in (np.float32, np.float64)
    return np.sqrt(power.dtype.type(x)) if is_root and not numpy_is_from("2.5.0") else power


def check_ufuncs(ufuncs, *columns):
    parameters = ", ".join("xy"[: len(columns)])
    names, expressions = zip(*outputs(ufuncs, parameters))
    function = function_of(parameters, *expressions)
    calls = list(zip(*columns))
    dtypes = njit(function_of(parameters, *[f"{e}.dtype" for e in expressions]))(*calls[0])
    results = zip(*itertools.starmap(njit(function), calls))
    has_complex = any(column.dtype.kind == "c" for column in columns)
    found = []
    with np.errstate(all="ignore"):
        for name, dtype, values, want in zip(names, dtypes, results, function(*columns)):
            assert dtype == want.dtype, name
            if name == "power":  # NumPy takes a square root for a scalar 0.5, but not in an array
                want = np.array([scalar_power(*call) for call in calls])
            got = np.array(values, dtype)
            found.append((name, calls, got, want, mismatches(name, got, want, has_complex)))
    assert_no_differences(found)


@pytest.mark.parametrize("dtype", DTYPES)
def test_unary(dtype):
    values = samples(dtype)
    ufuncs = [f for f in UFUNCS if f.nin == 1 and defined(f, [dtype])]
    if values.dtype.kind in "biu":
        # NumPy converts an infinity to an integer there, and gets what the processor gives.
        ufuncs.remove(np.reciprocal)
        check_ufuncs([np.reciprocal], values[values != 0])
    check_ufuncs(ufuncs, values)


MIXED = [
    ("int8", "uint8"),
    ("uint64", "int64"),
    ("bool", "uint16"),
    ("int16", "float16"),
    ("float32", "int32"),
    ("complex64", "float64"),
]


@pytest.mark.parametrize("dtypes", [*zip(DTYPES, DTYPES), *MIXED], ids="-".join)
def test_binary(dtypes):
    x, y = (grid.ravel() for grid in np.meshgrid(*map(samples, dtypes)))
    ufuncs = [f for f in UFUNCS if f.nin == 2 and defined(f, dtypes)]
    if np.result_type(*dtypes).kind == "i":
        ufuncs.remove(np.power)
        check_ufuncs([np.power], x[y >= 0], y[y >= 0])
    check_ufuncs(ufuncs, x, y)


def test_complex_special_values():
    parts = (0.0, -0.0, 2.0, -2.0, INF, -INF, NAN)
    values = np.array([complex(*pair) for pair in pairs(parts)])
    names = "absolute sign rint isnan isinf isfinite conjugate negative square reciprocal"
    check_ufuncs([getattr(np, name) for name in names.split()], values)
    names = "add multiply divide less less_equal equal minimum maximum fmin fmax logical_and"
    check_ufuncs([getattr(np, name) for name in names.split()], *np.array(pairs(values)).T)


def test_complex_division_rounds_as_numpy_does():
    values = np.random.default_rng(0).normal(size=(100, 4)).view(complex)
    compare(lambda x, y: (np.divide(x, y), np.reciprocal(x)), values)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float16", "float32", "complex64"])
def test_python_numbers_take_the_other_type(dtype):
    calls = [f"np.{name}(x, {y})" for name in ("add", "maximum") for y in (True, 3, 0.1, 2j)]
    calls += ["np.less(x, 0.1)", "np.equal(x, 1000)", "np.divide(7, x)", "np.where(x, x, 0.1)"]
    function = function_of("x", *calls, *[f"{call}.dtype" for call in calls])
    x = np.dtype(dtype).type(1)
    assert njit(function)(x) == tuple(function(x))


def test_python_numbers_alone():
    function = function_of("i, x", "np.sqrt(i)", "np.add(i, x)", "np.negative(i)", "np.floor(i)")
    compare(function, [(4, 0.1), (2**62, -1.0), (True + 1, 2)])


def test_integer_errors():
    compare(lambda x, n: np.add(x, n), [(np.uint8(1), n) for n in (255, 256, -1)])
    compare(lambda x, n: np.power(x, n), [(2, -1), (2, 3)])
    message = outcome(njit(lambda x: np.add(x, 300)), np.int8(1))[0].args[0]
    assert message == "Python integer 300 out of bounds for int8"


def test_zero_dimensional_arrays_count_as_scalars():
    compare(lambda a: (np.sqrt(a), np.add(a, 1), np.round(a)), [(np.array(2.5, "float32"),)])


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("np.sqrt(x, x, x)", "takes 1 argument"),
        ("np.invert(x)", "NumPy does not define np.invert"),
        ("np.sqrt(x, where=x)", "where must be a bool"),
    ],
)
def test_refusals(expression, message):
    with pytest.raises(TypingError, match=message):
        njit(function_of("x", expression))(1.0)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "float32", "float64"])
def test_clip_where_and_round(dtype):
    clips = ["x, 2, 50", "x, 0.5, y", "x, y, 7"]
    if numpy_is_from("2.1.0"):  # older ones refuse a bound that the dtype cannot hold
        clips += ["x, None, 1000", "x, -1000, None"]
    expressions = [f"np.clip({arguments})" for arguments in clips]
    expressions += ["np.round(x)", "np.round(x, 1)", "np.around(x, 2)"]
    # NumPy's `where` gives a 0-d array, and the ufunc makes a scalar of it.
    expressions += ["np.positive(np.where(x > y, x, 1))"]
    values = [x for x in samples(dtype) if x != 0]
    compare(function_of("x, y", *expressions), pairs(values))


def test_round_to_any_place():
    values = (1234.5678, -0.285, np.float32(2.675), 1250, -35, 1.25 - 37.75j)
    compare(lambda x, n: np.round(x, n), itertools.product(values, (-3, -1, 0, 1, 2, 12, 30)))


def test_parts_angle_and_sinc():
    function = function_of("z", "np.real(z)", "np.imag(z)", "np.angle(z)", "np.angle(z, deg=True)")
    compare(function, [(-2,), (0.5,), (3 - 4j,), (np.complex64(1 + 1j),)], ulps=2)
    check(lambda x: np.sinc(x), (0.0,), (0.3,), (np.float32(0.3),), (0.5 + 1j,), ulps=4)


def test_predicates():
    names = ("isscalar", "isreal", "iscomplex", "isposinf", "isneginf")
    function = function_of("x", *[f"np.{name}(x)" for name in names])
    compare(function, [(x,) for x in (1, True, INF, -INF, NAN, np.float32(-INF))])
    check(lambda z: (np.isreal(z), np.iscomplex(z), np.isscalar((z,))), (1j,), (2 + 0j,))


def test_isclose():
    options = ("", "0.5", "rtol=0, atol=1", "equal_nan=True")
    function = function_of("a, b", *[f"np.isclose(a, b, {o})" for o in options])
    floats = (0.0, 1e-9, 1.0, 1.00001, 1.00002, 2.0, INF, -INF, NAN)
    others = (1, np.uint8(2), np.float32(1.00001), 1 + 1e-6j)
    compare(function, [*pairs(floats), *pairs((*others, 1.0))])


def test_type_descriptions():
    fields = ("np.iinfo(np.int16).min", "np.iinfo(a.dtype).max", "np.finfo(np.float32).eps")
    fields += ("np.finfo(float).max", "np.dtype('u2').itemsize", "np.dtype(np.int8) == a.dtype")
    check(function_of("a", *fields), (np.zeros(1, "int8"),), (np.zeros(1, "uint64"),))
