"""Copies and conversions of whole arrays."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_integer
from mulga._lib.intrinsics import evaluate, is_constant, length, make_view, refuse, type_of
from mulga._lib.kinds import is_array, is_definite
from mulga._lib.loops import copy_as
from mulga._lib.nested import as_array, new_array
from mulga._lib.operands import needs_array
from mulga._lib.options import (
    check_placement,
    constant_flag,
    dtype_of,
    layout_like,
    read_dtype,
    read_order,
)
from mulga._lib.registry import implements, overload, overload_method
from mulga._lib.shapes import flat, is_c_contiguous, transposed
from mulga._lib.views import with_rank
from mulga.errors import TypingError
from mulga.types import Array, StringLiteral, float64

_MAX_RANK = 64


def _copier(a: Array, layout: str) -> Any:
    element = dtype_of(a)

    def copy(a: Any, order: Any = None) -> Any:
        return copy_as(a, element, layout)

    return copy


@implements(np.copy, each=is_definite)
def copy(a: Any, order: Any = None, subok: Any = False) -> Any:
    return np.array(a, order=order)


@overload_method(Array, "copy")
def choose_copy_method(a: Any, order: Any = None) -> Any:
    return _copier(a, layout_like(a, order, "C"))


@overload_method(Array, "astype")
def choose_astype(
    a: Any, dtype: Any, order: Any = None, casting: Any = None, subok: Any = None, copy: Any = None
) -> Any:
    element = read_dtype(dtype, float64)
    layout = layout_like(a, order, "K")
    letter = read_order(order, "K", "CFAK")
    suits = element == dtype_of(a) and letter in ("K", a.layout)

    def astype(
        a: Any,
        dtype: Any,
        order: Any = None,
        casting: Any = "unsafe",
        subok: Any = True,
        copy: Any = True,
    ) -> Any:
        if not is_constant(copy):
            refuse("astype() needs a constant for copy")
        if casting != "unsafe" and not np.can_cast(a, element, casting):
            raise TypeError(f"cannot cast the array by the rule '{casting}'")
        if suits and not copy:
            return a
        return copy_as(a, element, layout)

    return astype


@implements(np.astype, each=is_definite)
def astype(x: Any, dtype: Any, /, *, copy: Any = True, device: Any = None) -> Any:
    evaluate(check_placement, type_of(device), None)
    return x.astype(dtype, copy=copy) if type_of(x)._kind == "array" else x.astype(dtype)


def _has_layout(a: Any, layout: Any) -> Any:
    return is_c_contiguous(a if layout == "C" else transposed(a))


def contiguous(a: Any, layout: Any) -> Any:
    """The array with the constant layout "C" or "F": a view if it has that layout, or a copy."""
    if type_of(a).layout == layout:
        return a
    if _has_layout(a, layout):
        return make_view(a, 0, a.shape, a.strides, layout)
    return copy_as(a, a.dtype, layout)


def raveled(a: Any) -> Any:
    """The elements in C order as a 1-d array, to be read."""
    return a if a.ndim == 1 else flat(contiguous(a, "C"))


def each_raveled(values: Any) -> Any:
    if length(values) == 0:
        return ()
    return (raveled(as_array(values[0])),) + each_raveled(values[1:])


def _converter(a: Any, dtype: Any, order: Any) -> Any:
    """The function that makes an array of a value. Its `copy` is a constant bool or None."""
    letter = read_order(order, "K", "CFAK")
    element = read_dtype(dtype, dtype_of(a) if is_array(a) else None)
    converts = not is_array(a) or element != dtype_of(a)
    layout = layout_like(a, order, "K")

    def convert(a: Any, copy: Any) -> Any:
        must_copy = copy is not None and constant_flag(copy, "copy")
        if copy is not None and not must_copy:
            if converts or not (letter == "A" or letter == "K" or _has_layout(a, layout)):
                raise ValueError("cannot make the array without a copy, which copy=False forbids")
        if type_of(a)._kind != "array":
            return new_array(a, element, layout)
        if converts or must_copy:
            return copy_as(a, element, layout)
        return a if letter == "A" or letter == "K" else contiguous(a, layout)

    return convert


@overload(np.asarray, np.asanyarray)
def choose_asarray(
    a: Any,
    dtype: Any = None,
    order: Any = None,
    *,
    device: Any = None,
    copy: Any = None,
    like: Any = None,
) -> Any:
    check_placement(device, like)
    convert = _converter(a, dtype, order)

    def asarray(
        a: Any,
        dtype: Any = None,
        order: Any = None,
        *,
        device: Any = None,
        copy: Any = None,
        like: Any = None,
    ) -> Any:
        return convert(a, copy)

    return asarray if is_definite(a) else None


@overload(np.array)
def choose_array(
    object: Any,
    dtype: Any = None,
    *,
    copy: Any = None,
    order: Any = None,
    subok: Any = None,
    ndmin: Any = None,
    like: Any = None,
) -> Any:
    check_placement(None, like)
    convert = _converter(object, dtype, order)

    def array(
        object: Any,
        dtype: Any = None,
        *,
        copy: Any = True,
        order: Any = None,
        subok: Any = False,
        ndmin: Any = 0,
        like: Any = None,
    ) -> Any:
        if not is_constant(ndmin) or ndmin > _MAX_RANK:
            refuse("ndmin must be a constant of at most 64, as it decides the result's rank")
        return with_rank(convert(object, copy), as_integer(ndmin, "ndmin"))

    return array if is_definite(object) else None


def _register_contiguous(target: Any, layout: str) -> None:
    @overload(target)
    def choose(a: Any, dtype: Any = None, *, like: Any = None) -> Any:
        check_placement(None, like)
        convert = _converter(a, dtype, StringLiteral(layout))

        def as_contiguous(a: Any, dtype: Any = None, *, like: Any = None) -> Any:
            return with_rank(convert(a, None), 1)

        return as_contiguous if is_definite(a) else None


_register_contiguous(np.ascontiguousarray, "C")
_register_contiguous(np.asfortranarray, "F")


_REQUIREMENTS = {
    "C": "C C_CONTIGUOUS CONTIGUOUS",
    "F": "F F_CONTIGUOUS FORTRAN",
    "A": "A ALIGNED",
    "W": "W WRITEABLE",
    "E": "E ENSUREARRAY",
}


def _read_requirements(a: Any, requirements: Any) -> tuple[str, bool]:
    """The order, and whether the array's type already shows that it needs a copy."""
    given = getattr(requirements, "literal_value", None)
    if given is None:
        items = () if requirements._kind == "none" else requirements
        given = [getattr(item, "literal_value", str(item)) for item in items]
    letters = {name: letter for letter, names in _REQUIREMENTS.items() for name in names.split()}
    wanted = {letters.get(name.upper()) for name in given}
    if None in wanted or {"C", "F"} <= wanted:
        raise TypingError("requirements must be constants among 'A', 'E', 'W', and 'C' or 'F'")
    order = "C" if "C" in wanted else "F" if "F" in wanted else "A"
    return order, ("W" in wanted and not a.mutable) or ("A" in wanted and not a.aligned)


@implements(np.require, each=is_definite)
def require(a: Any, dtype: Any = None, requirements: Any = None, *, like: Any = None) -> Any:
    array = np.asarray(a, dtype, like=like)
    order, copies = evaluate(_read_requirements, type_of(array), type_of(requirements))
    return np.asarray(array, None, order, copy=True if copies else None)


def _register_scalar_class(cls: Any) -> None:
    @overload(cls)
    def choose(values: Any, /) -> Any:
        def convert(values: Any) -> Any:
            result = np.asarray(values, cls)
            return result[()] if result.ndim == 0 else result

        return convert if is_array(values) or needs_array(values) else None


for _class in {np.dtype(code).type for code in "?bhilqBHILQefdFD"}:
    _register_scalar_class(_class)
