"""`cuda.fp16`."""

import operator
from typing import Any

from mulga._lib.gpu_intrinsics import gpu_call, on_gpu
from mulga._lib.intrinsics import cast, divide, libm, refuse, select, type_of
from mulga.types import float16, float32, float64


def _half(x: Any) -> Any:
    if type_of(x)._kind not in ("b", "i", "u", "f"):
        refuse("the functions of cuda.fp16 take real numbers")
    return cast(x, float16)


def _of_two(operation: Any) -> Any:
    def apply(a: Any, b: Any) -> Any:
        return operation(_half(a), _half(b))

    return staticmethod(apply)


def _in_float32(function: Any) -> Any:
    def apply(a: Any) -> Any:
        return cast(function(cast(_half(a), float32)), float16)

    return staticmethod(apply)


def _from_libm(name: str) -> Any:
    return _in_float32(lambda x: libm(name, x))


def _reciprocal(x: Any) -> Any:
    return divide(cast(1, float32), x)


class fp16:
    """Arithmetic on float16 values, to which each function rounds its arguments."""

    hadd = _of_two(operator.add)
    hsub = _of_two(operator.sub)
    hmul = _of_two(operator.mul)
    hdiv = _of_two(divide)
    heq = _of_two(operator.eq)
    hne = _of_two(operator.ne)
    hge = _of_two(operator.ge)
    hgt = _of_two(operator.gt)
    hle = _of_two(operator.le)
    hlt = _of_two(operator.lt)
    hmax = _of_two(lambda a, b: select(a > b, a, b))
    hmin = _of_two(lambda a, b: select(a < b, a, b))

    hneg = _in_float32(operator.neg)
    habs = _from_libm("fabs")
    hsin = _from_libm("sin")
    hcos = _from_libm("cos")
    htanh = _from_libm("tanh")
    hlog = _from_libm("log")
    hlog2 = _from_libm("log2")
    hlog10 = _from_libm("log10")
    hexp = _from_libm("exp")
    hexp2 = _from_libm("exp2")
    hexp10 = _in_float32(lambda x: libm("pow", cast(10, float32), x))
    hsqrt = _from_libm("sqrt")
    hrsqrt = _in_float32(lambda x: _reciprocal(libm("sqrt", x)))
    hrcp = _in_float32(_reciprocal)
    hfloor = _from_libm("floor")
    hceil = _from_libm("ceil")
    hrint = _from_libm("rint")
    htrunc = _from_libm("trunc")

    @staticmethod
    def hfma(a: Any, b: Any, c: Any) -> Any:
        """`a * b + c`, rounded once."""
        x, y, z = _half(a), _half(b), _half(c)
        if on_gpu():
            return gpu_call("multiply add", float16, x, y, z)
        # Wherever the last bits could decide the rounding, float64 holds them all.
        return cast(cast(x, float64) * cast(y, float64) + cast(z, float64), float16)
