"""What the CPU device runs in place of libdevice, which is made of GPU instructions.

The arguments have the C function's types, and the caller converts the result.
"""

import math
from typing import Any

from mulga._lib import gpu_rounding
from mulga._lib.gpu_numbers import brev, clz, ffs, popc
from mulga._lib.intrinsics import bitcast, call_runtime, cast, divide, libm, select, strictly
from mulga._lib.math_parts import frexp, ldexp, modf
from mulga._lib.registry import Function
from mulga._lib.scalars import INF, is_finite, is_inf, is_nan
from mulga.types import float16, float32, float64, int16, int32, int64, uint32, uint64

_IN_LIBM = (
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 "
    "fabs floor fma fmod hypot lgamma log log10 log1p log2 nextafter pow remainder rint sin sinh "
    "sqrt tan tanh tgamma trunc"
).split()
_ALIASES = {
    "nearbyint": "rint",
    "scalbn": "ldexp",
    "fmaf": "fma",
    "frsqrt_rn": "rsqrt",
    "finitef": "isfinited",
    "isinff": "isinfd",
    "isnanf": "isnand",
    "signbitf": "signbitd",
    **{f"fast_{name}f": name for name in "cos exp10 exp log10 log2 log sin tan pow sincos".split()},
    **{f"{name}ll": name for name in ("brev", "clz", "ffs", "popc")},
    **{f"{kind}{name}": name for kind in ("u", "ll", "ull") for name in ("min", "max", "abs")},
    **{f"u{name}": name for name in ("hadd", "rhadd", "mulhi", "sad")},
}


def _wide(x: Any) -> Any:
    return cast(x, float64)


def _round(x: Any) -> Any:
    """Halves go away from zero."""
    whole = libm("trunc", _wide(x))
    return select(
        libm("fabs", _wide(x) - whole) >= 0.5, whole + libm("copysign", 1.0, whole), whole
    )


def _sincospi(x: Any) -> Any:
    turn = libm("fmod", _wide(x), 2.0)
    quarters = libm("rint", 2.0 * turn)
    angle = (turn - 0.5 * quarters) * math.pi
    sine, cosine = libm("sin", angle), libm("cos", angle)
    quadrant = cast(select(is_nan(turn), 0.0, quarters), int64)
    if quadrant & 1:
        sine, cosine = cosine, -sine
    if quadrant & 2:
        sine, cosine = -sine, -cosine
    return select(sine == 0, libm("copysign", 0.0, _wide(x)), sine), cosine + 0.0


def _logb(x: Any) -> Any:
    if x == 0 or not is_finite(x):
        return -INF if x == 0 else libm("fabs", _wide(x))
    return _wide(frexp(x)[1] - 1)


def _ilogb(x: Any) -> Any:
    return -(2**31) if is_nan(x) else gpu_rounding.to_integer("z", int32, _logb(x))


def _remquo(x: Any, y: Any) -> Any:
    """Of the quotient, only the sign and the low three bits count."""
    size = libm("fabs", _wide(y))
    part = libm("fmod", libm("fabs", _wide(x)), 8.0 * size)
    low = libm("rint", divide(part, size) - divide(libm("remainder", part, size), size))
    bits = cast(select(is_finite(low), low, 0.0), int64) & 7
    return libm("remainder", x, y), select((x < 0) != (y < 0), -bits, bits)


def _precedes(x: Any, y: Any) -> Any:
    """`x < y`, where -0.0 is less than 0.0."""
    return (x < y) | ((x == y) & (bitcast(_wide(x), int64) < 0))


def _norm(x: Any, y: Any, z: Any = 0.0, w: Any = 0.0) -> Any:
    return libm("hypot", libm("hypot", _wide(x), _wide(y)), libm("hypot", _wide(z), _wide(w)))


def _inverse_norm(*parts: Any) -> Any:
    return divide(1.0, _norm(*parts))


def _unsigned_high_word(x: Any, y: Any) -> Any:
    """The upper 64 bits of the product of two uint64 values."""
    half, mask = cast(32, uint64), cast(0xFFFFFFFF, uint64)
    middle = (x >> half) * (y & mask) + ((x & mask) * (y & mask) >> half)
    other = (x & mask) * (y >> half) + (middle & mask)
    return (x >> half) * (y >> half) + (middle >> half) + (other >> half)


def _signed_high_word(x: Any, y: Any) -> Any:
    high = cast(_unsigned_high_word(cast(x, uint64), cast(y, uint64)), int64)
    return high - select(x < 0, y, 0) - select(y < 0, x, 0)


def _long(i: Any) -> Any:
    return cast(i, int64)


def _joined(high: Any, low: Any) -> Any:
    return _long(high) << 32 | _long(cast(low, uint32))


def _byte_perm(x: Any, y: Any, selectors: Any) -> Any:
    result = 0
    for i in range(4):
        result |= (_joined(y, x) >> 8 * (selectors >> 4 * i & 7) & 0xFF) << 8 * i
    return result


def _special(name: str, *order: int) -> Function:
    """A function of src/runtime/kernel_math.h, with its first argument if that is fixed."""
    symbol = f"mulga_kernel_math_{name}"
    return lambda x: call_runtime(symbol, float64, *order, _wide(x))


def _of_any_order(name: str) -> Function:
    symbol = f"mulga_kernel_math_{name}"
    return lambda n, x: call_runtime(symbol, float64, _long(n), _wide(x))


def _normcdfinv(x: Any) -> Any:
    inverse = call_runtime("mulga_kernel_math_erfcinv", float64, 2.0 * _wide(x))
    return -math.sqrt(2.0) * inverse


_WRITTEN_OUT: dict[str, Function] = {
    **{name: _special(name) for name in ("erfinv", "erfcinv", "erfcx")},
    **{f"{kind}{order}": _special(f"{kind}n", order) for kind in "jy" for order in (0, 1)},
    **{f"cyl_bessel_i{order}": _special("in", order) for order in (0, 1)},
    **{name: _of_any_order(name) for name in ("jn", "yn")},
    "normcdfinv": _normcdfinv,
    "abs": lambda x: select(x < 0, -x, x),
    "brev": brev,
    "byte_perm": _byte_perm,
    "clz": clz,
    "cospi": lambda x: _sincospi(x)[1],
    "double2hiint": lambda x: bitcast(x, int64) >> 32,
    "double2loint": lambda x: bitcast(x, int64),
    "double_as_longlong": lambda x: bitcast(x, int64),
    "exp10": lambda x: libm("pow", 10.0, _wide(x)),
    "fast_fdividef": divide,
    "fdim": lambda x, y: select(x <= y, cast(0, x.dtype), x - y),
    "ffs": ffs,
    "float2half_rn": lambda x: bitcast(cast(x, float16), int16),
    "float_as_int": lambda x: bitcast(x, int32),
    "fmax": lambda x, y: select(_precedes(y, x) | is_nan(y), x, y),
    "fmin": lambda x, y: select(_precedes(x, y) | is_nan(y), x, y),
    "frexp": frexp,
    "hadd": lambda x, y: (_long(x) + _long(y)) >> 1,
    "half2float": lambda x: bitcast(x, float16),
    "hiloint2double": lambda high, low: bitcast(_joined(high, low), float64),
    "ilogb": _ilogb,
    "int2double_rn": _wide,
    "int_as_float": lambda x: bitcast(x, float32),
    "isfinited": is_finite,
    "isinfd": is_inf,
    "isnand": is_nan,
    "ldexp": ldexp,
    "llrint": lambda x: gpu_rounding.to_integer("n", int64, x),
    "llround": lambda x: gpu_rounding.to_integer("z", int64, _round(x)),
    "logb": _logb,
    "longlong_as_double": lambda x: bitcast(x, float64),
    "max": lambda x, y: select(x > y, x, y),
    "min": lambda x, y: select(x < y, x, y),
    "modf": modf,
    "mul24": lambda x, y: (_long(x) << 40 >> 40) * (_long(y) << 40 >> 40),
    "mul64hi": _signed_high_word,
    "mulhi": lambda x, y: _long(x) * _long(y) >> 32,
    "norm3d": _norm,
    "norm4d": _norm,
    "normcdf": lambda x: 0.5 * libm("erfc", _wide(x) * -0.7071067811865476),
    "popc": popc,
    "powi": lambda x, n: libm("pow", _wide(x), _wide(n)),
    "rcbrt": lambda x: divide(1.0, libm("cbrt", _wide(x))),
    "remquo": _remquo,
    "rhadd": lambda x, y: (_long(x) + _long(y) + 1) >> 1,
    "rhypot": _inverse_norm,
    "rnorm3d": _inverse_norm,
    "rnorm4d": _inverse_norm,
    "round": _round,
    "rsqrt": lambda x: divide(1.0, libm("sqrt", _wide(x))),
    "sad": lambda x, y, z: abs(_long(x) - _long(y)) + _long(z),
    "saturatef": lambda x: select(x > 1, 1.0, select(x > 0, _wide(x), 0.0)),
    "signbitd": lambda x: libm("copysign", cast(1, x.dtype), x) < 0,
    "sincos": lambda x: (libm("sin", x), libm("cos", x)),
    "sincospi": _sincospi,
    "sinpi": lambda x: _sincospi(x)[0],
    "uint2double_rn": _wide,
    "umul24": lambda x, y: (_long(x) & 0xFFFFFF) * (_long(y) & 0xFFFFFF),
    "umul64hi": _unsigned_high_word,
}
_ARITHMETIC: dict[str, Function] = {
    "add": gpu_rounding.add,
    "sub": gpu_rounding.subtract,
    "mul": gpu_rounding.multiply,
    "div": gpu_rounding.quotient,
    "rcp": gpu_rounding.reciprocal,
    "sqrt": gpu_rounding.root,
}


def _directed(stem: str, way: str, result: Any) -> Function:
    """A float64 has no wider type in which to work, so the processor's rounding mode is changed."""
    fused = "d" if result == float64 else "f"
    operation = ord({"dmul": "*", "ddiv": "/", "drcp": "/", "dsqrt": "s", "fma": fused}[stem])
    mode = ord(way)

    def call(x: Any, y: Any = 0.0, z: Any = 0.0) -> Any:
        operands = (_wide(x), _wide(y), _wide(z))
        return call_runtime("mulga_kernel_math_directed", float64, operation, mode, *operands)

    return (lambda x: call(1.0, x)) if stem == "drcp" else call


def _rounded(stem: str, way: str, result: Any) -> Function:
    if "2" in stem:
        function: Function = (
            gpu_rounding.to_float if result._kind == "f" else gpu_rounding.to_integer
        )
    elif way == "n" or stem in ("dadd", "dsub") or (stem[0] == "f" and stem[1:] in _ARITHMETIC):
        function = _ARITHMETIC[stem[1:]]
    else:
        return _directed(stem, way, result)
    return lambda *args: strictly(function, way, result, *args)


def equivalent(stem: str, rounding: str, result: Any) -> Function:
    """For a function's name without its precision and its rounding."""
    stem = _ALIASES.get(stem, stem)
    if rounding and (stem, rounding) != ("fma", "n"):
        return _rounded(stem, rounding, result)
    if stem in _IN_LIBM:
        return lambda *args: libm(stem, *args)
    function = _WRITTEN_OUT[stem]
    return lambda *args: strictly(function, *args)
