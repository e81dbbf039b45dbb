"""NumPy's elementwise tests that are not ufuncs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mulga._lib.broadcasting import element, element_types, has_axes, map_arrays
from mulga._lib.intrinsics import cast, type_of
from mulga._lib.kinds import is_definite, is_real, is_scalar, is_text
from mulga._lib.operands import as_operand, needs_array
from mulga._lib.registry import Function, implements, overload
from mulga._lib.scalars import mark
from mulga.types import boolean, float64


@overload(np.isscalar)
def choose_isscalar(element: Any) -> Any:
    answer = is_scalar(element) or is_text(element)

    def isscalar(element: Any) -> Any:
        return answer

    return isscalar


def _predicate(function: Any, accepts: Any) -> Callable[[Function], Function]:
    """Registers a test of one element, for scalars and arrays whose type passes `accepts`."""

    def register(test: Function) -> Function:
        def of_scalar(x: Any) -> Any:
            return test(element(x))

        def of_array(x: Any) -> Any:
            return map_arrays(test, boolean, None, x)

        def of_sequence(x: Any) -> Any:
            return function(as_operand(x))

        @overload(function)
        def choose(x: Any) -> Any:
            if needs_array(x):
                return of_sequence
            if not accepts(*element_types(x)):
                return None
            return of_array if has_axes(x) else of_scalar

        return test

    return register


@_predicate(np.isreal, is_scalar)
def isreal(x: Any) -> Any:
    return x.imag == 0


@_predicate(np.iscomplex, is_scalar)
def iscomplex(x: Any) -> Any:
    return cast(x.imag != 0, boolean)


@_predicate(np.isposinf, is_real)
def isposinf(x: Any) -> Any:
    return np.isinf(x) & (x > 0)


@_predicate(np.isneginf, is_real)
def isneginf(x: Any) -> Any:
    return np.isinf(x) & (x < 0)


def _register_with_out(function: Any) -> None:
    @implements(function, each=is_definite)
    def with_out(x: Any, out: Any) -> Any:
        if out is None:
            return function(x)
        return np.logical_and(function(x), True, out)


_register_with_out(np.isposinf)
_register_with_out(np.isneginf)


@overload(np.isclose)
def choose_isclose(
    a: Any, b: Any, rtol: Any = float64, atol: Any = float64, equal_nan: Any = boolean
) -> Any:
    if needs_array(a, b, rtol, atol):
        return _isclose_in_sequences
    tolerances = element_types(rtol, atol)
    if not (
        all(map(is_scalar, element_types(a, b))) and all(map(is_real, (*tolerances, equal_nan)))
    ):
        return None
    return _isclose_in_arrays if has_axes(a, b, rtol, atol) else _isclose


def _isclose_in_sequences(
    a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: Any = False
) -> Any:
    return np.isclose(as_operand(a), as_operand(b), as_operand(rtol), as_operand(atol), equal_nan)


def _isclose_in_arrays(
    a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: Any = False
) -> Any:
    return map_arrays(_isclose, boolean, None, a, b, rtol, atol, equal_nan)


def _isclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: Any = False) -> Any:
    b = element(b)
    # Each step keeps a Python number one, as it then takes the other operand's precision.
    is_weak = type_of(b)._weak
    y = b if type_of(b)._kind == "c" else mark(np.multiply(b, 1.0), is_weak)
    relative = mark(np.multiply(rtol, mark(np.abs(y), is_weak)), is_weak and type_of(rtol)._weak)
    limit = mark(np.add(atol, relative), type_of(relative)._weak and type_of(atol)._weak)
    near = np.less_equal(np.abs(np.subtract(a, y)), limit) & np.isfinite(y)
    return near | np.equal(a, y) | (bool(equal_nan) & np.isnan(a) & np.isnan(y))
