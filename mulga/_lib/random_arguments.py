"""How the random functions read their arguments. `name` is the parameter's, a constant.

A distribution's *parameter* is a float64 or an int64, or an array of them of rank 1 or more.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mulga._lib.broadcasting import check_fits, element
from mulga._lib.in_order import store_each, visit
from mulga._lib.intrinsics import (
    allocate,
    broadcast_shape,
    cast,
    evaluate,
    length,
    refuse,
    strictly,
    type_of,
    weaken,
)
from mulga._lib.kinds import is_array, is_integer, is_real
from mulga._lib.scalars import to_index, widen
from mulga._lib.shapes import as_shape, flat, is_shape
from mulga.types import float64, uint64


def require(x: Any, fits: Callable[[Any], bool], name: str, what: str) -> None:
    """Refuses an argument whose type does not fit."""
    if not evaluate(fits, type_of(x)):
        refuse(evaluate(_mismatch, name, what, type_of(x)))


def _mismatch(name: str, what: str, given: object) -> str:
    return f"the argument '{name}' must be {what} in compiled code, not {given}"


def real(x: Any, name: str) -> Any:
    """A real scalar as a Python float."""
    require(x, is_real, name, "a real scalar")
    return weaken(cast(x, float64))


def integer(x: Any, name: str) -> Any:
    """An integer as an int64 or a uint64."""
    require(x, is_integer, name, "an integer")
    return widen(x)


def _holds_reals(t: Any) -> bool:
    return is_real(t.dtype if is_array(t) else t)


def _holds_integers(t: Any) -> bool:
    return is_integer(t.dtype if is_array(t) else t)


def _scalar_or_array(x: Any) -> Any:
    return element(np.asarray(x) if type_of(x)._kind in ("tuple", "range") else x)


def reals(x: Any, name: str) -> Any:
    """A real parameter."""
    value = _scalar_or_array(x)
    require(value, _holds_reals, name, "a real number or an array of them")
    return np.asarray(value, np.float64) if any_array((value,)) else real(value, name)


def any_integers(x: Any, name: str) -> Any:
    """An int64 or a uint64, or an array of any integers of rank 1 or more."""
    value = _scalar_or_array(x)
    require(value, _holds_integers, name, "an integer or an array of them")
    return value if any_array((value,)) else widen(value)


def integers(x: Any, name: str) -> Any:
    """An integer parameter."""
    value = any_integers(x, name)
    if not any_array((value,)):
        return to_index(value)
    if type_of(value).dtype == uint64:
        raise TypeError(f"{name} cannot be cast safely from uint64 to int64")
    return np.asarray(value, np.int64)


def any_array(values: Any) -> Any:
    """Whether one of the values is an array. A constant."""
    if length(values) == 0:
        return False
    return type_of(values[0])._kind == "array" or any_array(values[1:])


def check(test: Any, *parameters: Any) -> None:
    """Calls the function, which raises, on all the parameters' elements. It may rely on NaN."""
    strictly(visit, test, broadcast_shape(*parameters), parameters)


def sample_shape(size: Any) -> Any:
    require(size, is_shape, "size", "None, an integer or a tuple of integers")
    return as_shape(size)


def repeat(draw: Any, dtype: Any, size: Any, *arguments: Any) -> Any:
    """One result of `draw(*arguments)` as a Python number, or an array of them."""
    if size is None:
        return weaken(draw(*arguments))
    samples = allocate(sample_shape(size), dtype, "C", False)
    elements = flat(samples)
    for i in range(length(elements)):
        elements[i] = draw(*arguments)
    return samples


def sample(draw: Any, dtype: Any, size: Any, *arguments: Any) -> Any:
    """`repeat`, but arrays among the arguments are parameters, which broadcast to the result."""
    if not any_array(arguments):
        return repeat(draw, dtype, size, *arguments)
    shape = broadcast_shape(*arguments) if size is None else sample_shape(size)
    samples = allocate(shape, dtype, "C", False)
    sample_into(samples, draw, *arguments)
    return samples


def sample_into(samples: Any, draw: Any, *arguments: Any) -> None:
    """Fills an array with `draw(*elements)`, in C order."""
    check_fits(samples, *arguments)
    if evaluate(_largest_rank, type_of(arguments)) <= samples.ndim:  # or else that has raised
        store_each(draw, samples, arguments)


def _largest_rank(operands: Any) -> int:
    return max((t.ndim for t in operands if is_array(t)), default=0)
