"""`np.polynomial.Polynomial`: its constructor, its three arrays, and its value at a point."""

from typing import Any

import numpy as np
from numpy.polynomial import Polynomial
from numpy.polynomial.polynomial import polyval
from numpy.polynomial.polyutils import as_series

from mulga import _structs, types
from mulga._lib.intrinsics import field, make_struct
from mulga._lib.kinds import is_definite
from mulga._lib.registry import implements, implements_method, overload_attribute

_ARRAYS = ("coef", "domain", "window")


class PolynomialType(types._Struct):
    """Its fields are the three arrays, and the constant name of its variable."""

    _kind = "polynomial"

    @property
    def name(self) -> str:
        return f"Polynomial({self._fields[0]})"

    @classmethod
    def _box(cls, *fields: Any) -> Polynomial:
        return Polynomial(*fields)


@_structs.recognize
def _take_apart(obj: Any) -> _structs.Parts | None:
    if type(obj) is not Polynomial:
        return None
    return PolynomialType, (obj.coef, obj.domain, obj.window, obj.symbol)


def _interval(ends: Any, name: Any) -> Any:
    if ends is None:
        return np.array((-1.0, 1.0))
    series = as_series((ends,), trim=False)[0]
    if len(series) != 2:
        raise ValueError(f"{name} has wrong number of elements.")
    return series


@implements(Polynomial, each=is_definite)
def polynomial(coef: Any, domain: Any = None, window: Any = None, symbol: Any = "x") -> Any:
    series = as_series((coef,), trim=False)[0]
    return make_struct(
        PolynomialType, series, _interval(domain, "Domain"), _interval(window, "Window"), symbol
    )


def _register_array(position: int, name: str) -> None:
    overload_attribute(PolynomialType, name)(lambda p: lambda p: field(p, position))


for _position, _name in enumerate(_ARRAYS):
    _register_array(_position, _name)


@implements_method(PolynomialType, "degree")
def degree(p: Any) -> Any:
    return len(p.coef) - 1


@implements_method(PolynomialType, "__call__")
def value_at(p: Any, arg: Any) -> Any:
    domain, window = p.domain, p.window
    width = domain[1] - domain[0]
    offset = np.divide(domain[1] * window[0] - domain[0] * window[1], width)
    return polyval(offset + np.divide(window[1] - window[0], width) * arg, p.coef)
