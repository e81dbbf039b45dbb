"""How choosers read NumPy's `dtype` and `order` arguments."""

from typing import Any

import numpy as np

from mulga import types
from mulga._descriptions import element_of
from mulga._lib.kinds import is_none
from mulga.errors import TypingError


def _dtype_value(name: str, swapped: bool) -> Any:
    return np.dtype(name).newbyteorder().str if swapped else types._scalar(name)


def dtype_of(t: Any) -> Any:
    """The dtype of an array or scalar type, in a form that the intrinsics take."""
    if isinstance(t, types.Array):
        return _dtype_value(t.dtype.name, t._swapped)
    return _dtype_value(t.name, False)


def read_dtype(argument: Any, default: Any) -> Any:
    """The dtype that an argument names, in a form that the intrinsics take."""
    if is_none(argument):
        return default
    if isinstance(argument, (types.DType, types.NumberClass)):
        return _dtype_value(argument.dtype.name, getattr(argument, "_swapped", False))
    if isinstance(argument, types.StringLiteral):
        element = element_of(argument.literal_value)
        if element is not None:
            return _dtype_value(*element)
    raise TypingError(f"dtype must be a constant that names a numeric or bool type, not {argument}")


def read_order(argument: Any, default: str, allowed: str) -> str:
    """The letter that an `order` argument holds."""
    if is_none(argument):
        return default
    letter = argument.literal_value.upper() if isinstance(argument, types.StringLiteral) else ""
    if len(letter) != 1 or letter not in allowed:
        choices = " or ".join(map(repr, allowed))
        raise TypingError(f"order must be the constant {choices}, not {argument}")
    return letter


def layout_like(a: Any, order: Any, default: str) -> str:
    """The layout of a new array whose `order` may refer to the array type `a`."""
    letter = read_order(order, default, "CFAK")
    if letter in "CF":
        return letter
    return "F" if isinstance(a, types.Array) and a.layout == "F" else "C"
