"""Functions that compute indices: of triangles and diagonals, and between flat and n-d ones."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_integer, as_integers, copies_of
from mulga._lib.broadcasting import element, map_arrays
from mulga._lib.copies import raveled
from mulga._lib.intrinsics import (
    allocate,
    cast,
    evaluate,
    is_constant,
    length,
    quotient,
    refuse,
    remainder,
    type_of,
)
from mulga._lib.kinds import is_definite
from mulga._lib.operands import as_operand
from mulga._lib.options import read_order
from mulga._lib.registry import implements
from mulga._lib.shapes import flat, product, same_shape
from mulga.errors import TypingError
from mulga.types import int64

_MODES = ("raise", "wrap", "clip")


def _columns(row: Any, offset: Any, count: Any, lower: Any) -> Any:
    if lower:
        return range(min(row + offset + 1, count))
    return range(max(row + offset, 0), count)


def _triangle_indices(n: Any, k: Any, m: Any, lower: Any) -> Any:
    rows = max(as_integer(n, "n"), 0)
    count = max(as_integer(n if m is None else m, "m"), 0)
    offset = min(max(as_integer(k, "k"), -rows - 1), count + 1)
    total = 0
    for row in range(rows):
        total += length(_columns(row, offset, count, lower))
        if total < 0:
            raise ValueError("the array is too big")
    first = allocate((total,), int64, "C", False)
    second = allocate((total,), int64, "C", False)
    written = 0
    for row in range(rows):
        columns = _columns(row, offset, count, lower)
        for i in range(length(columns)):
            first[written + i] = row
            second[written + i] = columns.start + i
        written += length(columns)
    return first, second


def _register_triangle(target: Any, target_from: Any, lower: bool) -> None:
    @implements(target, each=is_definite)
    def of_size(n: Any, k: Any = 0, m: Any = None) -> Any:
        return _triangle_indices(n, k, m, lower)

    @implements(target_from, each=is_definite)
    def of_array(arr: Any, k: Any = 0) -> Any:
        if arr.ndim != 2:
            raise ValueError("the array must have 2 dimensions")
        return _triangle_indices(arr.shape[0], k, arr.shape[1], lower)


_register_triangle(np.tril_indices, np.tril_indices_from, True)
_register_triangle(np.triu_indices, np.triu_indices_from, False)


@implements(np.diag_indices, each=is_definite)
def diag_indices(n: Any, ndim: Any = 2) -> Any:
    if not is_constant(ndim):
        refuse("ndim must be a constant, as the result's type depends on it")
    return copies_of(np.arange(n), ndim)


@implements(np.diag_indices_from, each=is_definite)
def diag_indices_from(arr: Any) -> Any:
    if arr.ndim < 2 or not same_shape(arr.shape[1:], arr.shape[:-1]):
        raise ValueError("the array must have 2 or more dimensions, all of one length")
    return diag_indices(length(arr), arr.ndim)


def _integers(values: Any) -> Any:
    """An integer, or an array of them that has axes."""
    result = element(as_operand(values))
    if np.result_type(result).kind == "f" or np.result_type(result).kind == "c":
        raise TypeError("indices must be integers")
    return result


def _checked_shape(lengths: Any, name: Any, order: Any) -> Any:
    """The shape, with the fastest axis last."""
    shape = as_integers(lengths, name)
    estimate = 1.0
    for count in shape:
        estimate *= count
        if (count < 0) | (estimate >= 2.0**63):
            raise ValueError(f"no array has the shape {shape}")
    return _in_order(shape, order)


def _in_order(values: Any, order: Any) -> Any:
    return values if evaluate(read_order, type_of(order), "C", "CF") == "C" else values[::-1]


@implements(np.unravel_index, each=is_definite)
def unravel_index(indices: Any, shape: Any, order: Any = None) -> Any:
    lengths = _checked_shape(shape, "shape", order)
    given = _integers(indices)
    if type_of(given)._kind != "array":
        return _in_order(_unraveled(given, lengths), order)
    results = _new_arrays(given.shape, length(lengths))
    source = raveled(given)
    for i in range(length(source)):
        _store(results, i, _unraveled(source[i], lengths))
    return _in_order(results, order)


def _new_arrays(shape: Any, count: Any) -> Any:
    return (
        () if count == 0 else (allocate(shape, int64, "C", False),) + _new_arrays(shape, count - 1)
    )


def _store(arrays: Any, i: Any, values: Any) -> None:
    if length(arrays) > 0:
        flat(arrays[0])[i] = values[0]
        _store(arrays[1:], i, values[1:])


def _unraveled(index: Any, shape: Any) -> Any:
    position = cast(index, int64)
    if (position < 0) | (position >= product(shape)):
        raise ValueError(f"index {index} is out of bounds for an array of size {product(shape)}")
    return digits_of(position, shape)


def digits_of(position: Any, shape: Any) -> Any:
    """The index of the element that has this position in C order, which must exist."""
    if length(shape) <= 1:
        return (position,) * length(shape)
    return digits_of(quotient(position, shape[-1]), shape[:-1]) + (remainder(position, shape[-1]),)


def _read_modes(mode: Any, count: int) -> tuple[int, ...]:
    given = tuple(mode) if mode._kind == "tuple" else (mode,) * count
    names = [getattr(item, "literal_value", "") for item in given]
    if len(names) != count or not set(names) <= set(_MODES):
        raise TypingError(f"mode must be one of the constants {_MODES}, or one for each axis")
    return tuple(map(_MODES.index, names))


@implements(np.ravel_multi_index, each=is_definite)
def ravel_multi_index(multi_index: Any, dims: Any, mode: Any = "raise", order: Any = None) -> Any:
    shape = _checked_shape(dims, "dims", order)
    if length(multi_index) != length(shape):
        raise ValueError(f"multi_index must hold {length(shape)} sequences")
    modes = _in_order(evaluate(_read_modes, type_of(mode), length(shape)), order)
    coordinates = _in_order(_first_items(multi_index, length(shape)), order)
    return _raveled_index(coordinates, shape, modes)


def _first_items(items: Any, count: Any) -> Any:
    return () if count == 0 else _first_items(items, count - 1) + (_integers(items[count - 1]),)


def _raveled_index(coordinates: Any, shape: Any, modes: Any) -> Any:
    if length(shape) == 0:
        return 0
    last = coordinates[-1]
    size = shape[-1]
    if np.size(last) > 0:
        if size == 0 or (modes[-1] == 0 and (np.min(last) < 0 or np.max(last) >= size)):
            raise ValueError("invalid entry in the array of coordinates")
    if type_of(last)._kind == "array":
        inner = map_arrays(_brought_inside, int64, None, last, size, modes[-1])
    else:
        inner = _brought_inside(last, size, modes[-1])
    return _raveled_index(coordinates[:-1], shape[:-1], modes[:-1]) * size + inner


def _brought_inside(index: Any, size: Any, mode: Any) -> Any:
    i = cast(index, int64)
    if mode == 0:
        return i
    return np.mod(i, size) if mode == 1 else min(max(i, 0), size - 1)
