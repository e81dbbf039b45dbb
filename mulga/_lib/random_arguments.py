"""How the random functions read their arguments. `name` is the parameter's, a constant."""

from collections.abc import Callable
from typing import Any

from mulga._lib.intrinsics import allocate, cast, evaluate, length, refuse, type_of, weaken
from mulga._lib.kinds import is_integer, is_real
from mulga._lib.scalars import widen
from mulga._lib.shapes import as_shape, flat, is_shape
from mulga.types import float64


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


def sample_shape(size: Any) -> Any:
    require(size, is_shape, "size", "None, an integer or a tuple of integers")
    return as_shape(size)


def repeat(draw: Any, dtype: Any, size: Any, *parameters: Any) -> Any:
    """One result of `draw(*parameters)` as a Python number, or an array of them."""
    if size is None:
        return weaken(draw(*parameters))
    samples = allocate(sample_shape(size), dtype, "C", False)
    elements = flat(samples)
    for i in range(length(elements)):
        elements[i] = draw(*parameters)
    return samples
