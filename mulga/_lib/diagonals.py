"""Diagonals and triangles of matrices."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axes, as_integer, copies_of, removed
from mulga._lib.copies import raveled
from mulga._lib.intrinsics import (
    allocate,
    evaluate,
    length,
    make_view,
    read_only,
    refuse,
    select,
    type_of,
)
from mulga._lib.kinds import is_definite, is_scalar
from mulga._lib.loops import copy_as, copy_into, fill
from mulga._lib.nested import as_array
from mulga._lib.options import check_placement, dtype_or, read_order
from mulga._lib.registry import implements, overload_method
from mulga._lib.shapes import flat, same_shape
from mulga.types import Array, float64


def _as_offset(k: Any, rows: Any, columns: Any) -> Any:
    """A diagonal's number, brought near the matrix so that sums with it cannot overflow."""
    return min(max(as_integer(k, "the diagonal's offset"), -rows - 1), columns + 1)


def _diagonal(a: Any, k: Any, first: Any, second: Any) -> Any:
    offset = _as_offset(k, a.shape[first], a.shape[second])
    row = max(-offset, 0)
    column = max(offset, 0)
    count = max(min(a.shape[first] - row, a.shape[second] - column), 0)
    start = select(count == 0, 0, row * a.strides[first] + column * a.strides[second])
    shape = removed(a.shape, (first, second)) + (count,)
    strides = removed(a.strides, (first, second)) + (a.strides[first] + a.strides[second],)
    return make_view(a, start, shape, strides, "A")


@implements(np.diagonal, each=is_definite)
def diagonal(a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1) -> Any:
    source = as_array(a)
    if source.ndim < 2:
        raise ValueError("a diagonal needs an array of at least two dimensions")
    first, second = as_axes((axis1, axis2), source.ndim)
    return read_only(_diagonal(source, offset, first, second))


@overload_method(Array, "diagonal")
def choose_diagonal(a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1) -> Any:
    return diagonal if all(map(is_definite, (offset, axis1, axis2))) else None


@implements(np.diag, each=is_definite)
def diag(v: Any, k: Any = 0) -> Any:
    a = as_array(v)
    if a.ndim == 2:
        return diagonal(a, k)
    if a.ndim != 1:
        raise ValueError("np.diag() takes an array of 1 or 2 dimensions")
    # A sum that wraps around is negative, which `allocate` refuses.
    distance = abs(as_integer(k, "k"))
    size = select(distance < 0, distance, length(a) + distance)
    result = allocate((size, size), a.dtype, "C", True)
    copy_into(_diagonal(result, k, 0, 1), a)
    return result


@implements(np.eye, each=is_definite)
def eye(
    N: Any,
    M: Any = None,
    k: Any = 0,
    dtype: Any = None,
    order: Any = None,
    *,
    device: Any = None,
    like: Any = None,
) -> Any:
    evaluate(check_placement, type_of(device), type_of(like))
    shape = (as_integer(N, "N"), as_integer(N if M is None else M, "M"))
    layout = evaluate(read_order, type_of(order), "C", "CF")
    result = allocate(shape, dtype_or(dtype, float64), layout, True)
    fill(_diagonal(result, k, 0, 1), 1)
    return result


@implements(np.identity, each=is_definite)
def identity(n: Any, dtype: Any = None, *, like: Any = None) -> Any:
    return eye(n, n, 0, dtype, like=like)


@implements(np.tri, each=is_definite)
def tri(N: Any, M: Any = None, k: Any = 0, dtype: Any = None, *, like: Any = None) -> Any:
    evaluate(check_placement, None, type_of(like))
    rows = max(as_integer(N, "N"), 0)
    columns = max(as_integer(N if M is None else M, "M"), 0)
    result = allocate((rows, columns), dtype_or(dtype, float64), "C", True)
    offset = _as_offset(k, rows, columns)
    for i in range(rows):
        for j in range(min(i + offset + 1, columns)):
            result[i, j] = 1
    return result


def _triangle(m: Any, k: Any, lower: Any) -> Any:
    a = as_array(m)
    if a.ndim == 0:
        raise TypeError("a triangle needs an array of at least one dimension")
    if a.ndim == 1:
        a = make_view(a, 0, (length(a), length(a)), (0, a.strides[0]), "A")
    result = allocate(a.shape, type_of(a).dtype, "C", True)
    _copy_triangle(result, a, _as_offset(k, a.shape[-2], a.shape[-1]), lower)
    return result


def _copy_triangle(target: Any, source: Any, offset: Any, lower: Any) -> None:
    for i in range(length(target)):
        if target.ndim > 2:
            _copy_triangle(target[i], source[i], offset, lower)
        else:
            start = 0 if lower else max(i + offset, 0)
            stop = min(i + offset + 1, target.shape[1]) if lower else target.shape[1]
            for j in range(start, stop):
                target[i, j] = source[i, j]


@implements(np.tril, each=is_definite)
def tril(m: Any, k: Any = 0) -> Any:
    return _triangle(m, k, True)


@implements(np.triu, each=is_definite)
def triu(m: Any, k: Any = 0) -> Any:
    return _triangle(m, k, False)


@implements(np.fill_diagonal, each=is_definite)
def fill_diagonal(a: Any, val: Any, wrap: Any = False) -> None:
    if type_of(a)._kind != "array":
        refuse("np.fill_diagonal() needs an array to write to")
    if a.ndim < 2:
        raise ValueError("a diagonal needs an array of at least two dimensions")
    if a.ndim > 2 and not same_shape(a.shape[1:], a.shape[:-1]):
        raise ValueError("all dimensions of the array must have the same length")
    values = _flat_values(val)
    if length(values) == 0 or a.shape[1] == 0:
        return
    column = position = 0
    for row in range(length(a) if wrap else min(a.shape[0], a.shape[1])):
        # A diagonal that wraps skips a row before it starts again.
        if column == a.shape[1]:
            column = 0
        else:
            a[(row,) + copies_of(column, a.ndim - 1)] = values[position]
            column += 1
            position = select(position + 1 == length(values), 0, position + 1)


def _flat_values(val: Any) -> Any:
    """The values in a tuple or a new 1-d array, which no store to the diagonal can change."""
    if evaluate(is_scalar, type_of(val)):
        return (val,)
    source = as_array(val)
    return flat(copy_as(source, source.dtype, "C"))


@implements(np.diagflat, each=is_definite)
def diagflat(v: Any, k: Any = 0) -> Any:
    return diag(raveled(as_array(v)), k)
