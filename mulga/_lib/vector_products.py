"""Products that sum nothing (outer, kron and cross), and trace."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axis, copies_of
from mulga._lib.copies import raveled
from mulga._lib.intrinsics import allocate, cast, is_constant, length, make_view, type_of
from mulga._lib.kinds import is_definite
from mulga._lib.matrix_stacks import common_dtype, matrices_transposed, moved_last, stack_shape
from mulga._lib.nested import as_array
from mulga._lib.numpy_loops import broadcast_strides
from mulga._lib.registry import implements, overload_method
from mulga._lib.views import with_rank, with_unit_axes
from mulga.types import Array


@implements(np.outer, each=is_definite)
def outer(a: Any, b: Any, out: Any = None) -> Any:
    column = with_unit_axes(raveled(as_array(a)), (1,))
    row = with_unit_axes(raveled(as_array(b)), (0,))
    return np.multiply(column, row, out=out)


@implements(np.linalg.outer, each=is_definite)
def linalg_outer(x1: Any, x2: Any, /) -> Any:
    a = as_array(x1)
    b = as_array(x2)
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError("np.linalg.outer() takes arrays of one dimension")
    return outer(a, b)


def _interleaved(first: Any, second: Any) -> Any:
    if length(first) == 0:
        return ()
    return (first[0], second[0]) + _interleaved(first[1:], second[1:])


def _pairwise_products(first: Any, second: Any) -> Any:
    if length(first) == 0:
        return ()
    return (first[0] * second[0],) + _pairwise_products(first[1:], second[1:])


@implements(np.kron, each=is_definite)
def kron(a: Any, b: Any) -> Any:
    x = as_array(a)
    y = as_array(b)
    if x.ndim == 0 or y.ndim == 0:
        return np.multiply(x, y)
    x = with_rank(x, y.ndim)
    y = with_rank(y, x.ndim)
    blocks = allocate(_interleaved(x.shape, y.shape), common_dtype(x, y), "C", False)
    ones = copies_of(1, x.ndim)
    zeros = copies_of(0, x.ndim)
    factors = make_view(x, 0, _interleaved(x.shape, ones), _interleaved(x.strides, zeros), "A")
    block = make_view(y, 0, _interleaved(ones, y.shape), _interleaved(zeros, y.strides), "A")
    np.multiply(factors, block, out=blocks)
    return make_view(blocks, 0, _pairwise_products(x.shape, y.shape), x.strides, "C")


def _vectors(a: Any, axis: Any) -> Any:
    if a.ndim == 0:
        raise ValueError("cross() needs arrays of at least one dimension")
    index = as_axis(axis, a.ndim)
    return a if is_constant(index) and index == a.ndim - 1 else moved_last(a, (index,))


def _spread(a: Any, shape: Any) -> Any:
    """A view of a stack of 3-vectors, broadcast to a stack of this shape."""
    if length(shape) == 0:
        return a
    strides = broadcast_strides(a.shape[:-1], a.strides, length(shape)) + a.strides[-1:]
    return make_view(a, 0, shape + (3,), strides, "A")


def _components(v: Any, dtype: Any) -> Any:
    return cast(v[0], dtype), cast(v[1], dtype), cast(v[2], dtype)


def _cross_into(result: Any, a: Any, b: Any) -> None:
    if result.ndim > 1:
        for i in range(length(result)):
            _cross_into(result[i], a[i], b[i])
    else:
        ax, ay, az = _components(a, type_of(result).dtype)
        bx, by, bz = _components(b, type_of(result).dtype)
        result[0] = np.subtract(np.multiply(ay, bz), np.multiply(az, by))
        result[1] = np.subtract(np.multiply(az, bx), np.multiply(ax, bz))
        result[2] = np.subtract(np.multiply(ax, by), np.multiply(ay, bx))


@implements(np.cross, each=is_definite)
def cross(
    a: Any, b: Any, axisa: Any = -1, axisb: Any = -1, axisc: Any = -1, axis: Any = None
) -> Any:
    if axis is not None:
        return cross(a, b, axis, axis, axis)
    x = _vectors(as_array(a), axisa)
    y = _vectors(as_array(b), axisb)
    if (x.shape[-1] != 3) | (y.shape[-1] != 3):
        raise ValueError(f"cross() needs 3 components, not {x.shape[-1]} and {y.shape[-1]}")
    shape = stack_shape(x, 1, y, 1)
    result = allocate(shape + (3,), common_dtype(x, y), "C", False)
    place = as_axis(axisc, result.ndim)
    _cross_into(result, _spread(x, shape), _spread(y, shape))
    if result.ndim == 1 or (is_constant(place) and place == result.ndim - 1):
        return result
    return np.moveaxis(result, -1, place)


@implements(np.linalg.cross, each=is_definite)
def linalg_cross(x1: Any, x2: Any, /, *, axis: Any = -1) -> Any:
    return cross(x1, x2, axis=axis)


@implements(np.trace, each=is_definite)
def trace(
    a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1, dtype: Any = None, out: Any = None
) -> Any:
    return np.sum(np.diagonal(a, offset, axis1, axis2), axis=-1, dtype=dtype, out=out)


@overload_method(Array, "trace")
def choose_trace(
    a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1, dtype: Any = None, out: Any = None
) -> Any:
    return trace if all(map(is_definite, (offset, axis1, axis2, dtype, out))) else None


@implements(np.linalg.trace, each=is_definite)
def linalg_trace(x: Any, /, *, offset: Any = 0, dtype: Any = None) -> Any:
    return trace(x, offset, -2, -1, dtype)


@implements(np.linalg.diagonal, each=is_definite)
def linalg_diagonal(x: Any, /, *, offset: Any = 0) -> Any:
    return np.diagonal(x, offset, -2, -1)


@implements(np.linalg.matrix_transpose, each=is_definite)
def matrix_transpose(x: Any, /) -> Any:
    a = as_array(x)
    if a.ndim < 2:
        raise ValueError("a matrix transpose needs at least two dimensions")
    return matrices_transposed(a)
