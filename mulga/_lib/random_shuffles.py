"""`shuffle`, `permutation` and `permuted`, of `np.random` and of generators."""

from typing import Any

import numpy as np

from mulga._lib import generators
from mulga._lib.axes import as_axis
from mulga._lib.generators import method
from mulga._lib.intrinsics import (
    allocate,
    call_runtime,
    evaluate,
    is_constant,
    length,
    make_view,
    type_of,
)
from mulga._lib.kinds import is_array, is_integer, is_list, is_sequence
from mulga._lib.loops import copy_into
from mulga._lib.random_arguments import require
from mulga._lib.random_sources import up_to
from mulga._lib.registry import implements
from mulga._lib.scalars import to_index
from mulga._lib.shapes import is_c_contiguous, same_shape, transposed
from mulga.types import int64


def _has_rows(t: Any) -> bool:
    return is_array(t) and t.ndim > 0


def _is_count_or_sequence(t: Any) -> bool:
    return is_integer(t) or is_sequence(t)


def _swap(a: Any, i: Any, b: Any, j: Any) -> None:
    if a.ndim == 1:
        a[i], b[j] = b[j], a[i]
    else:
        for k in range(a.shape[1]):
            _swap(a[i], k, b[j], k)


def _partner(source: Any, i: Any) -> Any:
    """The position, up to `i`, whose item goes there."""
    return up_to(None, i) if source is None else generators.draw(source, "interval", int64, i)


def _shuffle_rows(source: Any, x: Any) -> None:
    """Draws for rows that are empty, too."""
    if source is not None and x.ndim == 1:
        size = x.itemsize
        call_runtime("mulga_generator_shuffle", None, source, x, length(x), x.strides[0], size)
        return
    for i in range(length(x) - 1, 0, -1):
        _swap(x, i, x, _partner(source, i))


def _shuffle_list(source: Any, x: Any, axis: Any) -> None:
    if axis != 0:
        raise NotImplementedError("only an array can be shuffled along an axis")
    for i in range(len(x) - 1, 0, -1):
        j = _partner(source, i)
        x[i], x[j] = x[j], x[i]


def _leading(x: Any, axis: Any) -> Any:
    """A view that has the axis first."""
    position = as_axis(axis, x.ndim)
    return (
        x if x.ndim == 1 or (is_constant(axis) and position == 0) else np.swapaxes(x, 0, position)
    )


def _check_writable(x: Any) -> None:
    if not type_of(x).mutable:
        raise ValueError("the array is read-only")


def _shuffle(source: Any, x: Any, axis: Any) -> None:
    if evaluate(is_list, type_of(x)):
        _shuffle_list(source, x, axis)
        return
    require(x, _has_rows, "x", "a list, or an array of rank 1 or more")
    _check_writable(x)
    rows = _leading(x, axis)
    if x.size != 0:
        _shuffle_rows(source, rows)


def shuffled_range(source: Any, count: Any) -> Any:
    indices = np.arange(count)
    _shuffle_rows(source, indices)
    return indices


def _permutation(source: Any, x: Any, axis: Any) -> Any:
    require(x, _is_count_or_sequence, "x", "an integer or a sequence")
    if type_of(x)._kind in ("b", "i", "u"):
        return shuffled_range(source, to_index(x))
    items = np.asarray(x)
    shuffled = allocate(items.shape, items.dtype, "C", False)
    rows, targets = _leading(items, axis), _leading(shuffled, axis)
    if items.ndim == 1:
        copy_into(targets, rows)
        _shuffle_rows(source, targets)
    else:
        for i, j in enumerate(shuffled_range(source, length(rows))):
            copy_into(targets[i], rows[j])
    return shuffled


@implements(np.random.shuffle)
def legacy_shuffle(x: Any) -> None:
    _shuffle(None, x, 0)


@implements(np.random.permutation)
def legacy_permutation(x: Any) -> Any:
    return _permutation(None, x, 0)


@method
def shuffle(rng: Any, x: Any, axis: Any = 0) -> None:
    _shuffle(rng, x, axis)


@method
def permutation(rng: Any, x: Any, axis: Any = 0) -> Any:
    return _permutation(rng, x, axis)


@method
def permuted(rng: Any, x: Any, *, axis: Any = None, out: Any = None) -> Any:
    items = np.asarray(x)
    if out is None:
        result = np.copy(items, order="K")
    else:
        require(out, is_array, "out", "an array")
        _check_writable(out)
        if out.ndim != items.ndim or not same_shape(out.shape, items.shape):
            raise ValueError("out must have the same shape as x")
        np.copyto(out, items, casting="safe")
        result = out
    if axis is None:
        _shuffle_elements(rng, result)
    else:
        _shuffle_lanes(rng, np.moveaxis(result, axis, -1))
    return result


def _shuffle_elements(rng: Any, a: Any) -> None:
    """In the order of memory if it is contiguous, and otherwise in C order."""
    if a.ndim == 1:
        _shuffle_rows(rng, a)
    elif is_c_contiguous(a) | is_c_contiguous(transposed(a)):
        _shuffle_rows(rng, make_view(a, 0, (a.size,), (a.itemsize,), "C"))
    else:
        elements = a.flatten()
        _shuffle_rows(rng, elements)
        a[...] = elements.reshape(a.shape)


def _shuffle_lanes(rng: Any, a: Any) -> None:
    if a.ndim == 1:
        _shuffle_rows(rng, a)
    else:
        for i in range(length(a)):
            _shuffle_lanes(rng, a[i])
