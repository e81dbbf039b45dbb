"""New arrays that repeat the elements of others: repeat and tile."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axis, as_integer, as_integers, copies_of, replaced
from mulga._lib.copies import contiguous, raveled
from mulga._lib.intrinsics import (
    allocate,
    cast,
    evaluate,
    length,
    refuse,
    select,
    type_of,
)
from mulga._lib.kinds import is_definite, is_integer, is_scalar
from mulga._lib.nested import as_array
from mulga._lib.registry import implements, overload_method
from mulga._lib.shapes import flat, product
from mulga._lib.views import with_rank
from mulga.types import Array, int64


def _times(size: Any, count: Any) -> Any:
    """The length of `count` copies."""
    if count < 0:
        raise ValueError("the number of repetitions must not be negative")
    if float(size) * count >= 2.0**63:
        raise ValueError("the array is too big")
    return size * count


@implements(np.repeat, each=is_definite)
def repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    array = as_array(a)
    source = raveled(array) if axis is None else contiguous(with_rank(array, 1), "C")
    along = 0 if axis is None else as_axis(axis, source.ndim)
    size = source.shape[along]
    counts = _as_counts(repeats)
    shape = replaced(source.shape, along, _total(counts, size))
    result = allocate(shape, source.dtype, "C", False)
    if product(shape) != 0:
        inner = _size_after(shape, along)
        _repeat_blocks(flat(result), flat(source), counts, size, inner)
    return result


@overload_method(Array, "repeat")
def choose_repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    return repeat if is_definite(repeats) and is_definite(axis) else None


def _as_counts(repeats: Any) -> Any:
    """A tuple of one count, or a 1-d array."""
    if evaluate(is_scalar, type_of(repeats)):
        is_bool = type_of(repeats)._kind == "b"
        return (cast(repeats, int64) if is_bool else as_integer(repeats, "repeats"),)
    counts = with_rank(as_array(repeats), 1)
    if not evaluate(_holds_integers, type_of(counts)):
        refuse("repeats must hold integers")
    if counts.ndim > 1:
        raise ValueError("repeats must not have more than one dimension")
    return counts


def _holds_integers(a: Any) -> bool:
    return is_integer(a.dtype)


def _total(counts: Any, size: Any) -> Any:
    if length(counts) == 1:
        # With nothing to repeat, NumPy lets a negative count pass.
        return _times(size, select(size == 0, 0, cast(counts[0], int64)))
    if length(counts) != size:
        raise ValueError(f"cannot repeat {size} elements by {length(counts)} counts")
    total = 0
    for count in counts:
        total += cast(count, int64)
        if (cast(count, int64) < 0) | (total < 0):
            raise ValueError("the number of repetitions is negative or too large")
    return total


def _size_after(shape: Any, axis: Any) -> Any:
    if length(shape) == 1:
        return 1
    return select(axis <= 0, shape[1], 1) * _size_after(shape[1:], axis - 1)


def _repeat_blocks(target: Any, source: Any, counts: Any, size: Any, inner: Any) -> None:
    """The source is runs of `size` blocks, each of `inner` elements."""
    written = 0
    for run in range(length(source) // (size * inner)):
        for i in range(size):
            start = (run * size + i) * inner
            count = cast(counts[select(length(counts) == 1, 0, i)], int64)
            for copy in range(count):
                for j in range(inner):
                    target[written + copy * inner + j] = source[start + j]
            written += count * inner


@implements(np.tile, each=is_definite)
def tile(A: Any, reps: Any) -> Any:
    given = as_integers(reps, "reps")
    source = with_rank(as_array(A), length(given))
    counts = copies_of(1, source.ndim - length(given)) + given
    result = allocate(_tiled_shape(source.shape, counts), source.dtype, "C", False)
    if product(result.shape) != 0:
        _tile(result, source, counts)
    return result


def _tiled_shape(shape: Any, counts: Any) -> Any:
    if length(shape) == 0:
        return ()
    return (_times(shape[0], counts[0]),) + _tiled_shape(shape[1:], counts[1:])


def _tile(target: Any, source: Any, counts: Any) -> None:
    if source.ndim == 0:
        target[()] = source[()]
        return
    for copy in range(counts[0]):
        for i in range(length(source)):
            _tile(target[copy * length(source) + i, ...], source[i, ...], counts[1:])
