"""np.empty, zeros, ones and full, and their `_like` forms."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_integers
from mulga._lib.intrinsics import evaluate, length, refuse, type_of
from mulga._lib.kinds import is_array, is_definite, is_none, is_scalar
from mulga._lib.loops import fill
from mulga._lib.operands import as_operand
from mulga._lib.options import (
    check_placement,
    dtype_of,
    dtype_or,
    layout_like,
    read_dtype,
    read_order,
)
from mulga._lib.orders import allocate_like
from mulga._lib.registry import implements, overload
from mulga._lib.shapes import as_shape, is_shape, product
from mulga.errors import TypingError
from mulga.types import float64


def _check_shape(shape: Any) -> None:
    if not is_shape(shape):
        problem = f"a shape must be an integer or a tuple of integers, not {shape}"
        raise TypingError(f"{problem}: int(x) and // give integers")


def _new(shape: Any, dtype: Any, layout: Any, value: Any, prototype: Any = None) -> Any:
    """An array of the constant 0 or 1, or an uninitialised one for None."""
    result = allocate_like(shape, dtype, layout, value == 0, prototype)
    if value == 1:
        fill(result, value)
    return result


def _full(shape: Any, dtype: Any, layout: Any, value: Any, prototype: Any = None) -> Any:
    result = allocate_like(shape, dtype, layout, False, prototype)
    if type_of(result).dtype._kind == "m" and type_of(value)._kind == "f" and type_of(value)._weak:
        raise ValueError("a Python float cannot be converted to a timedelta64: use an integer")
    if type_of(value)._kind == "array":
        result[...] = value
    else:
        fill(result, value)
    return result


def _like(a: Any, dtype: Any, order: Any, shape: Any) -> Any:
    """The shape, dtype and layout of an array made like the array or scalar `a`."""
    element, layout = evaluate(_read_like, type_of((a, dtype, order, shape)))
    return np.shape(a) if shape is None else as_shape(shape), element, layout


def _read_like(arguments: Any) -> tuple[Any, str]:
    a, dtype, order, shape = arguments
    if not (is_array(a) or is_scalar(a)):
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
    def choose(
        shape: Any, dtype: Any = None, order: Any = None, *, device: Any = None, like: Any = None
    ) -> Any:
        _check_shape(shape)
        check_placement(device, like)
        element = read_dtype(dtype, float64)
        layout = read_order(order, "C", "CF")

        def create(
            shape: Any,
            dtype: Any = None,
            order: Any = None,
            *,
            device: Any = None,
            like: Any = None,
        ) -> Any:
            return _new(as_shape(shape), element, layout, value)

        return create

    @implements(target_like, each=is_definite)
    def create_like(
        a: Any,
        dtype: Any = None,
        order: Any = None,
        subok: Any = True,
        shape: Any = None,
        *,
        device: Any = None,
    ) -> Any:
        evaluate(check_placement, type_of(device), None)
        prototype = as_operand(a)
        lengths, element, layout = _like(prototype, dtype, order, shape)
        return _new(lengths, element, layout, value, prototype)


_register(np.empty, np.empty_like, None)
_register(np.zeros, np.zeros_like, 0)
_register(np.ones, np.ones_like, 1)


@implements(np.ndarray, each=is_definite)
def ndarray(
    shape: Any,
    dtype: Any = None,
    buffer: Any = None,
    offset: Any = 0,
    strides: Any = None,
    order: Any = None,
) -> Any:
    if strides is not None:
        refuse("np.ndarray() takes no strides: use np.lib.stride_tricks.as_strided()")
    if buffer is None:
        return np.empty(shape, dtype, order)
    lengths = as_integers(shape, "shape")
    if offset < 0 or (length(lengths) > 0 and min(lengths) < 0):
        raise ValueError("the shape and the offset must not be negative")
    element = dtype_or(dtype, float64)
    if float(product(lengths)) * np.dtype(element).itemsize + offset > buffer.nbytes:
        raise TypeError("the buffer is too small for the array")
    return np.frombuffer(buffer, element, product(lengths), offset).reshape(lengths, order=order)


@implements(np.full, each=is_definite)
def full(
    shape: Any,
    fill_value: Any,
    dtype: Any = None,
    order: Any = None,
    *,
    device: Any = None,
    like: Any = None,
) -> Any:
    value = as_operand(fill_value)
    element, layout = evaluate(
        _read_full, *type_of((shape, value, dtype, order, device, like)).types
    )
    return _full(as_shape(shape), element, layout, value)


def _read_full(shape: Any, value: Any, dtype: Any, order: Any, device: Any, like: Any) -> Any:
    _check_shape(shape)
    check_placement(device, like)
    element = read_dtype(dtype, dtype_of(value) if is_array(value) or is_scalar(value) else None)
    if element is None:
        raise TypingError(f"np.full() needs a dtype to fill an array with {value}")
    return element, read_order(order, "C", "CF")


@implements(np.full_like, each=is_definite)
def full_like(
    a: Any,
    fill_value: Any,
    dtype: Any = None,
    order: Any = None,
    subok: Any = True,
    shape: Any = None,
    *,
    device: Any = None,
) -> Any:
    evaluate(check_placement, type_of(device), None)
    prototype = as_operand(a)
    lengths, element, layout = _like(prototype, dtype, order, shape)
    return _full(lengths, element, layout, as_operand(fill_value), prototype)
