"""Filling and copying whole arrays."""

from typing import Any

from mulga._lib.intrinsics import cast, sweep, type_of
from mulga._lib.orders import allocate_like


def fill(a: Any, value: Any) -> None:
    """Stores a scalar in every element."""
    if type_of(a).dtype._kind == "V":
        a[...] = value
    else:
        sweep(None, a.shape, (("write", a),), value)


def copy_into(target: Any, source: Any) -> None:
    """Copies and casts the elements of an array that broadcasts to the target."""
    dtype = type_of(target).dtype
    if dtype._kind == "V" or type_of(source).dtype._kind == "V":
        target[...] = source
    elif type_of(source).dtype._kind == "c":
        sweep(cast, target.shape, (("write", target),), source, dtype)
    else:
        sweep(None, target.shape, (("write", target),), source)


def copy_as(a: Any, dtype: Any, layout: Any) -> Any:
    """A new array with the same elements, in a layout that `allocate_like` takes."""
    result = allocate_like(a.shape, dtype, layout, False, a)
    copy_into(result, a)
    return result
