"""NumPy's tests of a scalar that are not ufuncs."""

from typing import Any

import numpy as np

from mulga._lib.intrinsics import cast, type_of
from mulga._lib.kinds import is_real, is_scalar
from mulga._lib.registry import implements, overload
from mulga._lib.scalars import mark
from mulga.types import StringLiteral, boolean, float64


@overload(np.isscalar)
def choose_isscalar(element: Any) -> Any:
    answer = is_scalar(element) or isinstance(element, StringLiteral)

    def isscalar(element: Any) -> Any:
        return answer

    return isscalar


@implements(np.isreal, each=is_scalar)
def isreal(x: Any) -> Any:
    return x.imag == 0


@implements(np.iscomplex, each=is_scalar)
def iscomplex(x: Any) -> Any:
    return cast(x.imag != 0, boolean)


@implements(np.isposinf, each=is_real)
def isposinf(x: Any) -> Any:
    return np.isinf(x) & (x > 0)


@implements(np.isneginf, each=is_real)
def isneginf(x: Any) -> Any:
    return np.isinf(x) & (x < 0)


@overload(np.isclose)
def choose_isclose(
    a: Any, b: Any, rtol: Any = float64, atol: Any = float64, equal_nan: Any = boolean
) -> Any:
    fits = is_scalar(a) and is_scalar(b) and all(map(is_real, (rtol, atol, equal_nan)))
    return _isclose if fits else None


def _isclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: Any = False) -> Any:
    # Each step keeps a Python number one, as it then takes the other operand's precision.
    is_weak = type_of(b)._weak
    y = b if type_of(b)._kind == "c" else mark(np.multiply(b, 1.0), is_weak)
    relative = mark(np.multiply(rtol, mark(np.abs(y), is_weak)), is_weak and type_of(rtol)._weak)
    limit = mark(np.add(atol, relative), type_of(relative)._weak and type_of(atol)._weak)
    near = np.less_equal(np.abs(np.subtract(a, y)), limit) & np.isfinite(y)
    return near | np.equal(a, y) | (bool(equal_nan) & np.isnan(a) & np.isnan(y))
