"""NVIDIA's maths library, for kernels: `libdevice.sinpif(x)` calls `__nv_sinpif`.

What a C function stores through pointers is returned in a tuple, after its own result.
"""

from collections.abc import Iterator
from typing import Any

from mulga import types
from mulga._lib.gpu_calls import libdevice_function
from mulga._lib.gpu_libdevice import equivalent

_TYPES = {
    "i": types.int32,
    "u": types.uint32,
    "l": types.int64,
    "q": types.uint64,
    "h": types.int16,
    "f": types.float32,
    "d": types.float64,
    "v": None,
}

# A signature is the letters of the result, the parameters and the outputs. Here `x` stands for `d`,
# and for `f` with an `f` after the name.
_IN_BOTH_PRECISIONS = {
    "x x": "acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi cyl_bessel_i0 cyl_bessel_i1 "
    "erf erfc erfcinv erfcx erfinv exp exp10 exp2 expm1 fabs floor j0 j1 lgamma log log10 log1p "
    "log2 logb nearbyint normcdf normcdfinv rcbrt rint round rsqrt sin sinh sinpi sqrt tan tanh "
    "tgamma trunc y0 y1",
    "x xx": "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder rhypot",
    "x xxx": "fma norm3d rnorm3d",
    "x xxxx": "norm4d rnorm4d",
    "x xi": "ldexp powi scalbn",
    "x ix": "jn yn",
    "i x": "ilogb",
    "l x": "llrint llround",
    "x x i": "frexp",
    "x x x": "modf",
    "x xx i": "remquo",
    "v x xx": "sincos sincospi",
}
# Each name takes the suffixes _rn, _rz, _rd and _ru: to nearest, toward zero, down and up.
_IN_EACH_ROUNDING = {
    "f f": "frcp fsqrt",
    "d d": "drcp dsqrt",
    "f ff": "fadd fsub fmul fdiv",
    "d dd": "dadd dsub dmul ddiv",
    "f fff": "fmaf",
    "d ddd": "fma",
    "f d": "double2float",
    "i d": "double2int",
    "u d": "double2uint",
    "l d": "double2ll",
    "q d": "double2ull",
    "i f": "float2int",
    "u f": "float2uint",
    "l f": "float2ll",
    "q f": "float2ull",
    "f i": "int2float",
    "f u": "uint2float",
    "f l": "ll2float",
    "f q": "ull2float",
    "d l": "ll2double",
    "d q": "ull2double",
}
_OTHERS = {
    "i i": "abs brev clz ffs popc",
    "l l": "brevll llabs",
    "i l": "clzll ffsll popcll",
    "i ii": "hadd max min mul24 mulhi rhadd",
    "u uu": "uhadd umax umin umul24 umulhi urhadd",
    "l ll": "llmax llmin mul64hi",
    "q qq": "ullmax ullmin umul64hi",
    "i iii": "byte_perm sad",
    "u uuu": "usad",
    "f f": "fast_cosf fast_exp10f fast_expf fast_log10f fast_log2f fast_logf fast_sinf fast_tanf "
    "frsqrt_rn saturatef",
    "f ff": "fast_fdividef fast_powf",
    "v f ff": "fast_sincosf",
    "i f": "finitef float_as_int isinff isnanf signbitf",
    "i d": "double2hiint double2loint isfinited isinfd isnand signbitd",
    "f i": "int_as_float",
    "d i": "int2double_rn",
    "d u": "uint2double_rn",
    "l d": "double_as_longlong",
    "d l": "longlong_as_double",
    "d ii": "hiloint2double",
    "h f": "float2half_rn",
    "f h": "half2float",
}


def _entries() -> Iterator[tuple[str, str, str, str]]:
    """Each name, with its signature, its stem and its rounding."""
    for signature, names in _IN_BOTH_PRECISIONS.items():
        for name in names.split():
            yield name, signature.replace("x", "d"), name, ""
            yield f"{name}f", signature.replace("x", "f"), name, ""
    for signature, names in _IN_EACH_ROUNDING.items():
        for name in names.split():
            yield from ((f"{name}_r{way}", signature, name, way) for way in "nzdu")
    for signature, names in _OTHERS.items():
        yield from ((name, signature, name, "") for name in names.split())


def _function(name: str, signature: str, stem: str, rounding: str) -> Any:
    words = [*signature.split(), ""][:3]
    (result,), parameters, outputs = (tuple(_TYPES[letter] for letter in word) for word in words)
    on_cpu = equivalent(stem, rounding, result)
    return libdevice_function(name, result, parameters, outputs, on_cpu)  # type: ignore[arg-type]


_FUNCTIONS = {entry[0]: _function(*entry) for entry in _entries()}
globals().update(_FUNCTIONS)
__all__ = sorted(_FUNCTIONS)
