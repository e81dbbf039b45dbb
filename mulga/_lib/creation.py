"""np.empty, zeros, ones and full, and their `_like` forms.

Choosers read `dtype` and `order`, so an implementation finds them in its closure and leaves its own
parameters of those names alone.
"""

from typing import Any

import numpy as np

from mulga._lib.intrinsics import type_of
from mulga._lib.kinds import is_array, is_none, is_scalar
from mulga._lib.loops import fill
from mulga._lib.options import dtype_of, layout_like, read_dtype, read_order
from mulga._lib.orders import allocate_like
from mulga._lib.registry import overload
from mulga._lib.shapes import as_shape, is_shape
from mulga.errors import TypingError
from mulga.types import float64


def _check_shape(shape: Any) -> None:
    if not is_shape(shape):
        problem = f"a shape must be an integer or a tuple of integers, not {shape}"
        raise TypingError(f"{problem}: int(x) and // give integers")


def _has_dtype(t: Any) -> bool:
    return is_array(t) or is_scalar(t)


def _new(shape: Any, dtype: Any, layout: Any, value: Any, prototype: Any = None) -> Any:
    """An array of the constant 0 or 1, or an uninitialised one for None."""
    result = allocate_like(shape, dtype, layout, value == 0, prototype)
    if value == 1:
        fill(result, value)
    return result


def _full(shape: Any, dtype: Any, layout: Any, value: Any, prototype: Any = None) -> Any:
    result = allocate_like(shape, dtype, layout, False, prototype)
    if type_of(value)._kind == "array" or type_of(value)._kind == "tuple":
        result[...] = value
    else:
        fill(result, value)
    return result


def _shape_like(a: Any, shape: Any) -> Any:
    if shape is not None:
        return as_shape(shape)
    if type_of(a)._kind == "array":
        return a.shape
    return ()


def _read_like(a: Any, dtype: Any, order: Any, shape: Any) -> tuple[Any, str]:
    """The dtype and layout of an array made like `a`."""
    if not _has_dtype(a):
        raise TypingError(f"the prototype must be an array or a scalar, not {a}")
    model = a
    if not is_none(shape):
        _check_shape(shape)
        rank = getattr(shape, "count", 1)
        # NumPy keeps the order of the axes only if there are as many.
        if is_array(a) and rank != a.ndim and read_order(order, "K", "CFAK") == "K":
            model = None
    return read_dtype(dtype, dtype_of(a)), layout_like(model, order, "K")


def _register(target: Any, target_like: Any, value: int | None) -> None:
    @overload(target)
    def choose(shape: Any, dtype: Any = None, order: Any = None) -> Any:
        _check_shape(shape)
        element = read_dtype(dtype, float64)
        layout = read_order(order, "C", "CF")

        def create(shape: Any, dtype: Any = None, order: Any = None) -> Any:
            return _new(as_shape(shape), element, layout, value)

        return create

    @overload(target_like)
    def choose_like(a: Any, dtype: Any = None, order: Any = None, *, shape: Any = None) -> Any:
        element, layout = _read_like(a, dtype, order, shape)

        def create(a: Any, dtype: Any = None, order: Any = None, *, shape: Any = None) -> Any:
            return _new(_shape_like(a, shape), element, layout, value, a)

        return create


_register(np.empty, np.empty_like, None)
_register(np.zeros, np.zeros_like, 0)
_register(np.ones, np.ones_like, 1)


@overload(np.full)
def choose_full(shape: Any, fill_value: Any, dtype: Any = None, order: Any = None) -> Any:
    _check_shape(shape)
    element = read_dtype(dtype, dtype_of(fill_value) if _has_dtype(fill_value) else None)
    if element is None:
        raise TypingError(f"np.full() needs a dtype to fill an array with {fill_value}")
    layout = read_order(order, "C", "CF")

    def full(shape: Any, fill_value: Any, dtype: Any = None, order: Any = None) -> Any:
        return _full(as_shape(shape), element, layout, fill_value)

    return full


@overload(np.full_like)
def choose_full_like(
    a: Any, fill_value: Any, dtype: Any = None, order: Any = None, *, shape: Any = None
) -> Any:
    element, layout = _read_like(a, dtype, order, shape)

    def full_like(
        a: Any, fill_value: Any, dtype: Any = None, order: Any = None, *, shape: Any = None
    ) -> Any:
        return _full(_shape_like(a, shape), element, layout, fill_value, a)

    return full_like
