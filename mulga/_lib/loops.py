"""The loops that fill and copy arrays of any rank, by recursion on the first axis."""

from typing import Any

from mulga._lib.intrinsics import call_runtime, cast, length, read_only, select, type_of
from mulga._lib.orders import allocate_like
from mulga._lib.shapes import flat, product, transposed


def fill(a: Any, value: Any) -> None:
    """Stores a scalar in every element."""
    if type_of(a).dtype._kind == "V":
        a[...] = value
    elif a.ndim == 0:
        a[()] = value
    elif a.ndim == 1 or type_of(a).layout != "A":
        elements = flat(a)
        for i in range(length(elements)):
            elements[i] = value
    else:
        for i in range(length(a)):
            fill(a[i], value)


def same_format(a: Any, b: Any) -> Any:
    """Whether copying bytes copies the elements, given equal shapes. A constant."""
    first = type_of(a)
    second = type_of(b)
    if first.layout == "A" or first.layout != second.layout:
        return False
    return first.dtype == second.dtype and first._swapped == second._swapped


def copy_bytes(target: Any, source: Any) -> None:
    """Copies between arrays of one format and size, which may overlap."""
    count = product(target.shape) * target.itemsize
    call_runtime("mulga_copy_bytes", None, target, read_only(source), count)


def copy_elements(target: Any, source: Any, broadcasts: Any) -> None:
    """Copies between arrays that don't overlap.

    If the constant `broadcasts` is true, the source may lack leading axes or have axes of length 1.
    """
    if source.ndim == 0:
        fill(target, cast(source[()], type_of(target).dtype))
    elif source.ndim < target.ndim:
        for i in range(length(target)):
            copy_elements(target[i], source, broadcasts)
    else:
        for i in range(length(target)):
            position = select(length(source) == 1, 0, i) if broadcasts else i
            if target.ndim == 1:
                target[i] = cast(source[position], type_of(target).dtype)
            else:
                copy_elements(target[i], source[position], broadcasts)


def copy_into(target: Any, source: Any) -> None:
    """Copies between arrays of one shape that don't overlap."""
    if type_of(target).dtype._kind == "V":
        target[...] = source
    elif same_format(target, source):
        copy_bytes(target, source)
    elif type_of(target).layout == type_of(source).layout != "A":
        copy_elements(flat(target), flat(source), False)
    elif type_of(target).layout == "F":
        copy_elements(transposed(target), transposed(source), False)
    else:
        copy_elements(target, source, False)


def copy_as(a: Any, dtype: Any, layout: Any) -> Any:
    """A new array with the same elements, in a layout that `allocate_like` takes."""
    result = allocate_like(a.shape, dtype, layout, False, a)
    copy_into(result, a)
    return result
