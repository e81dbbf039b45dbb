"""How the library reads NumPy's `dtype`, `order` and `casting` arguments, and constant flags."""

from typing import Any

import numpy as np

from mulga import types
from mulga._descriptions import element_of
from mulga._lib.intrinsics import evaluate, is_constant, refuse, type_of
from mulga._lib.kinds import is_none
from mulga.errors import TypingError


def _dtype_value(name: Any, swapped: bool) -> Any:
    return np.dtype(name).newbyteorder().str if swapped else types._scalar(name)


def dtype_of(t: Any) -> Any:
    """The dtype of an array or scalar type, in a form that the intrinsics take."""
    if isinstance(t, types.Array):
        return _dtype_value(t.dtype._code, t._swapped)
    return _dtype_value(t._code, False)


def read_dtype(argument: Any, default: Any) -> Any:
    """The dtype that an argument names, in a form that the intrinsics take."""
    if is_none(argument):
        return default
    if isinstance(argument, (types.DType, types.NumberClass)):
        return _dtype_value(argument.dtype._key[0], getattr(argument, "_swapped", False))
    if isinstance(argument, types.StringLiteral):
        element = element_of(argument.literal_value)
        if element is not None:
            return _dtype_value(*element)
    problem = f"dtype must be a constant that names a numeric or bool type, not {argument}"
    if isinstance(argument, types.Integer):
        raise TypingError(f"{problem}: write a shape as a tuple, as in np.zeros((3, 4))")
    raise TypingError(f"{problem}: use one such as np.float64, or an array's .dtype")


def dtype_or(dtype: Any, default: Any) -> Any:
    """`read_dtype` for compiled code, which has the argument and not its type."""
    if dtype is None:
        return default
    return evaluate(read_dtype, type_of(dtype), None)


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
    """The layout of a new array whose `order` may refer to the array type `a`.

    It is "K" or "A" if only the strides can tell.
    """
    letter = read_order(order, default, "CFAK")
    if letter in "CF":
        return letter
    if not isinstance(a, types.Array) or a.ndim < 2:
        return "C"
    return letter if a.layout == "A" else a.layout


def check_placement(device: Any, like: Any) -> None:
    """Refuses `device` and `like` arguments that ask for anything but a NumPy array."""
    if not is_none(device) and getattr(device, "literal_value", None) != "cpu":
        raise TypingError(f"device must be None or the constant 'cpu', not {device}")
    if not is_none(like) and not isinstance(like, types.Array):
        raise TypingError(f"like must be None or an array, not {like}")


def constant_flag(value: Any, name: Any) -> Any:
    """The truth of an argument that the result's type depends on."""
    if not is_constant(value):
        refuse(evaluate(_not_constant, name))
    return bool(value)


def _not_constant(name: str) -> str:
    return f"{name} must be a constant, as the result's type depends on it"


def check_cast(source: Any, target: Any, casting: Any) -> None:
    """Raises if the `casting` argument forbids storing an array or a scalar in the target."""
    if not evaluate(_can_cast, type_of(source), type_of(target), type_of(casting)):
        raise TypeError(f"cannot cast to {type_of(target).dtype.name} by the rule '{casting}'")


def numpy_dtype(t: Any) -> Any:
    """The `np.dtype` of an array or scalar type."""
    dtype = np.dtype((t if isinstance(t, types._Scalar) else t.dtype)._code)
    return dtype.newbyteorder() if getattr(t, "_swapped", False) else dtype


def _can_cast(source: Any, target: Any, casting: Any) -> bool:
    rule: Any = getattr(casting, "literal_value", None)
    is_python_number = getattr(source, "_weak", False)
    rules = ("safe", "same_kind", "unsafe") + (() if is_python_number else ("no", "equiv"))
    if rule not in rules:
        raise TypingError(f"casting must be one of the constants {rules}, not {casting}")
    own, wanted = numpy_dtype(source), numpy_dtype(target)
    if is_python_number:
        own = np.result_type(np.zeros((), own).item(), wanted) if wanted.kind != "V" else own
    return bool(np.can_cast(own, wanted, rule))
