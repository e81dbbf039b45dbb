"""Shapes, and the views that only rearrange them."""

from typing import Any

from mulga import types
from mulga._lib.intrinsics import cast, length, make_view, type_of
from mulga._lib.scalars import INT64_MAX


def is_shape(t: object) -> bool:
    """For choosers: whether it is an integer or a tuple of them."""
    if isinstance(t, types.BaseTuple):
        return all(isinstance(item, types.Integer) for item in t)
    return isinstance(t, types.Integer)


def as_shape(shape: Any) -> Any:
    """An integer or a tuple of them, as a tuple of int64 values."""
    if type_of(shape)._kind != "tuple":
        return (_as_length(shape),)
    if length(shape) == 0:
        return ()
    return (_as_length(shape[0]),) + as_shape(shape[1:])


def _as_length(count: Any) -> Any:
    """A uint64 that no int64 holds becomes the largest that does: no array is that long either."""
    if type_of(count) == types.uint64:
        return cast(min(count, cast(INT64_MAX, types.uint64)), types.int64)
    return cast(count, types.int64)


def product(shape: Any) -> Any:
    if length(shape) == 0:
        return 1
    if length(shape) == 1:
        return shape[0]
    return shape[0] * product(shape[1:])


def same_shape(a: Any, b: Any) -> Any:
    """`a == b` for shapes of one rank, without branches."""
    if length(a) == 0:
        return True
    return (a[0] == b[0]) & same_shape(a[1:], b[1:])


def broadcasts_to(source: Any, target: Any) -> Any:
    """Whether one shape broadcasts to another, once any extra leading axes of length 1 are gone."""
    if length(source) == 0:
        return True
    if length(source) > length(target):
        return (source[0] == 1) & broadcasts_to(source[1:], target)
    fits = (source[-1] == target[-1]) | (source[-1] == 1)
    return fits & broadcasts_to(source[:-1], target[:-1])


def flat(a: Any) -> Any:
    """The elements of a C or Fortran array as a 1-d view, in the order of memory."""
    if a.ndim == 1:
        return a
    return make_view(a, 0, (product(a.shape),), (a.itemsize,), "C")


def transposed(a: Any) -> Any:
    """A view with the axes reversed."""
    if a.ndim <= 1:
        return a
    if type_of(a).layout == "C":
        return make_view(a, 0, a.shape[::-1], a.strides[::-1], "F")
    if type_of(a).layout == "F":
        return make_view(a, 0, a.shape[::-1], a.strides[::-1], "C")
    return make_view(a, 0, a.shape[::-1], a.strides[::-1], "A")


def is_c_contiguous(a: Any) -> Any:
    """Whether the elements lie side by side in C order, whatever the type promises."""
    if type_of(a).layout == "C" or a.ndim == 0:
        return True
    contiguous = True
    expected = a.itemsize
    for axis in range(a.ndim - 1, -1, -1):
        contiguous &= (a.shape[axis] == 1) | (a.strides[axis] == expected)
        expected *= a.shape[axis]
    return contiguous | (expected == 0)
