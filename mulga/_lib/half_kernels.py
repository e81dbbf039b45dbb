"""The ufunc kernels that step between float16 values, which float32's kernels would miss."""

from typing import Any

import numpy as np

from mulga._lib.intrinsics import bitcast, cast, libm, select
from mulga._lib.scalars import INF, NAN, is_inf
from mulga.types import float16, float32, uint16

# NumPy's versions differ in which of two zeros they return.
_KEEPS_FIRST_ZERO = bool(np.signbit(np.nextafter(np.float16(-0.0), np.float16(0.0))))


def _nextafter(a: Any, b: Any) -> Any:
    bits = bitcast(cast(libm("fabs", a), float16), uint16)
    shrinks = (a != 0) & ((b < a) == (a > 0))
    size = cast(bitcast(cast(bits + select(shrinks, -1, 1), uint16), float16), float32)
    neighbour = libm("copysign", size, select(a == 0, b, a))
    return select(
        (a < b) | (a > b), neighbour, select(a == b, a if _KEEPS_FIRST_ZERO else b, a + b)
    )


def _spacing(x: Any) -> Any:
    """For float16 alone, NumPy measures the gap above a negative number too."""
    return select(is_inf(x), cast(NAN, float32), _nextafter(x, cast(INF, float32)) - x)


KERNELS: dict[str, Any] = {"nextafter": _nextafter, "spacing": _spacing}
