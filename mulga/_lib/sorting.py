"""Sorting and partitioning along an axis, and the indices that do so."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axis, as_integer
from mulga._lib.dense import around, check_memory, dense, element_code, is_whole, or_null
from mulga._lib.intrinsics import (
    allocate,
    call_runtime,
    evaluate,
    length,
    read_only,
    refuse,
    select,
    type_of,
)
from mulga._lib.kinds import is_definite
from mulga._lib.loops import copy_as, copy_into
from mulga._lib.nested import as_array, as_arrays
from mulga._lib.registry import implements, overload_method
from mulga._lib.shapes import flat, same_shape, transposed
from mulga._lib.views import moveaxis, with_rank
from mulga.errors import TypingError
from mulga.types import Array, complex64, complex128, int64

# The options of src/runtime/sorting.h.
STABLE = 1
_DESCENDING = 2
KEEP_ORDER = 4


def sort_lanes(a: Any, lanes: Any, order: Any, options: Any) -> None:
    """`lanes` is `(outer, outer_stride, count, stride, inner)`, as in src/runtime/sorting.h."""
    code = element_code(a)
    check_memory(call_runtime("mulga_sort_lanes", int64, code, a, *lanes, or_null(order), options))


def _partition_lanes(a: Any, lanes: Any, order: Any, ranks: Any) -> None:
    given = (read_only(ranks), length(ranks)) if type_of(ranks)._kind == "array" else (0, ranks)
    code = element_code(a)
    check_memory(
        call_runtime("mulga_partition_lanes", int64, code, a, *lanes, or_null(order), *given)
    )


def _arrange(routine: Any, a: Any, axis: Any, order: Any, detail: Any) -> None:
    """Runs a routine along an axis. An array that comes with indices must be 1-d or in C order."""
    if a.ndim == 1:
        routine(a, (1, 0, length(a), a.strides[0], 1), order, detail)
    elif type_of(a).layout == "C":
        outer, inner = around(a.shape, axis)
        stride = inner * a.itemsize
        routine(a, (outer, a.shape[axis] * stride, a.shape[axis], stride, inner), order, detail)
    elif type_of(a).layout == "F":
        _arrange(routine, transposed(a), a.ndim - 1 - axis, None, detail)
    else:
        _arrange_rows(routine, moveaxis(a, axis, -1), detail)


def _arrange_rows(routine: Any, a: Any, detail: Any) -> None:
    if a.ndim == 2:
        routine(a, (a.shape[0], a.strides[0], a.shape[1], a.strides[1], 1), None, detail)
    else:
        for i in range(length(a)):
            _arrange_rows(routine, a[i], detail)


def _arrange_in_place(routine: Any, a: Any, axis: Any, detail: Any) -> None:
    if not type_of(a).mutable:
        raise ValueError("cannot rearrange a read-only array")
    if type_of(a)._swapped:
        native = copy_as(a, type_of(a).dtype, "C")
        _arrange(routine, native, axis, None, detail)
        copy_into(a, native)
    else:
        _arrange(routine, a, axis, None, detail)


def _copy_to_arrange(value: Any, axis: Any) -> Any:
    a = as_array(value)
    if axis is None:
        return flat(copy_as(a, a.dtype, "C")), 0
    return copy_as(a, a.dtype, "F" if type_of(a).layout == "F" else "C"), as_axis(axis, a.ndim)


def _readable(a: Any) -> Any:
    return read_only(a) if a.ndim == 1 and not type_of(a)._swapped else dense(a)


def _keys_to_arrange(value: Any, axis: Any) -> Any:
    a = _readable(with_rank(as_array(value), 1))
    if axis is None:
        return flat(a), 0
    return a, as_axis(axis, a.ndim)


def _indices(routine: Any, a: Any, axis: Any, detail: Any) -> Any:
    order = allocate(a.shape, int64, "C", False)
    _arrange(routine, a, axis, order, detail)
    return order


def _kind_is_stable(kind: Any) -> bool:
    letter = str(getattr(kind, "literal_value", ""))[:1].lower()
    if letter not in ("q", "h", "m", "s"):
        choices = "'quicksort', 'heapsort', 'mergesort' or 'stable'"
        raise TypingError(f"kind must be the constant {choices}, not {kind}")
    return letter in "ms"


def _refuse_fields(order: Any) -> None:
    if order is not None:
        refuse("order is not supported: compiled code does not sort by fields")


def _options(kind: Any, order: Any, stable: Any, descending: Any) -> Any:
    _refuse_fields(order)
    if kind is None:
        return select(bool(stable), STABLE, 0) | select(bool(descending), _DESCENDING, 0)
    if stable is not None or descending is not None:
        raise ValueError("kind cannot be given together with stable or descending")
    return STABLE if evaluate(_kind_is_stable, type_of(kind)) else 0


@implements(np.sort, each=is_definite)
def sort(
    a: Any,
    axis: Any = -1,
    kind: Any = None,
    order: Any = None,
    *,
    stable: Any = None,
    descending: Any = None,
) -> Any:
    result, along = _copy_to_arrange(a, axis)
    _arrange_in_place(sort_lanes, result, along, _options(kind, order, stable, descending))
    return result


def _sort_in_place(
    a: Any,
    axis: Any = -1,
    kind: Any = None,
    order: Any = None,
    *,
    stable: Any = None,
    descending: Any = None,
) -> None:
    options = _options(kind, order, stable, descending)
    _arrange_in_place(sort_lanes, a, as_axis(axis, a.ndim), options)


@implements(np.argsort, each=is_definite)
def argsort(
    a: Any,
    axis: Any = -1,
    kind: Any = None,
    order: Any = None,
    *,
    stable: Any = None,
    descending: Any = None,
) -> Any:
    keys, along = _keys_to_arrange(a, axis)
    return _indices(sort_lanes, keys, along, _options(kind, order, stable, descending))


@implements(np.sort_complex, each=is_definite)
def sort_complex(a: Any) -> Any:
    result = sort(a)
    if type_of(result).dtype._kind == "c":
        return result
    is_narrow = type_of(result).dtype._kind != "b" and is_whole(result) and result.itemsize <= 2
    return copy_as(result, complex64 if is_narrow else complex128, "C")


@implements(np.lexsort, each=is_definite)
def lexsort(keys: Any, axis: Any = -1) -> Any:
    is_stacked = type_of(keys)._kind != "tuple"
    arrays = dense(as_array(keys)) if is_stacked else as_arrays(keys)
    if length(arrays) == 0:
        raise TypeError("lexsort() needs at least one key")
    first = _readable(arrays[0, ...] if is_stacked else arrays[0])
    if first.ndim == 0:
        as_axis(axis, 1)
        return 0
    along = as_axis(axis, first.ndim)
    order = _indices(sort_lanes, first, along, STABLE)
    if is_stacked:
        for i in range(1, length(arrays)):
            _arrange(sort_lanes, arrays[i], along, order, STABLE | KEEP_ORDER)
    else:
        _refine_order(order, arrays[1:], along)
    return order


def _refine_order(order: Any, keys: Any, axis: Any) -> None:
    if length(keys) > 0:
        if keys[0].ndim != order.ndim or not same_shape(keys[0].shape, order.shape):
            raise ValueError("all keys need to be the same shape")
        _arrange(sort_lanes, _readable(keys[0]), axis, order, STABLE | KEEP_ORDER)
        _refine_order(order, keys[1:], axis)


def _rank(kth: Any, a: Any, axis: Any) -> Any:
    given = as_integer(kth, "kth")
    count = a.shape[axis]
    if a.size != 0 and (given < -count) | (given >= count):
        raise ValueError(f"kth(={given}) out of bounds ({count})")
    return select(given < 0, given + count, given)


def _ranks(kth: Any, a: Any, axis: Any, kind: Any, order: Any) -> Any:
    """Checks a partition's arguments. Gives one rank, or an array of them."""
    _refuse_fields(order)
    if kind != "introselect":
        raise ValueError("the kind of a partition must be 'introselect'")
    if type_of(kth)._kind == "i" or type_of(kth)._kind == "u":
        return _rank(kth, a, axis)
    given = with_rank(as_array(kth), 1)
    if given.ndim > 1:
        raise ValueError("kth must have at most one dimension")
    ranks = allocate(given.shape, int64, "C", False)
    for i in range(length(given)):
        ranks[i] = _rank(given[i], a, axis)
    return ranks


@implements(np.partition, each=is_definite)
def partition(
    a: Any, kth: Any, axis: Any = -1, kind: Any = "introselect", order: Any = None
) -> Any:
    result, along = _copy_to_arrange(a, axis)
    _partition_in_place(result, kth, along, kind, order)
    return result


def _partition_in_place(
    a: Any, kth: Any, axis: Any = -1, kind: Any = "introselect", order: Any = None
) -> None:
    along = as_axis(axis, a.ndim)
    _arrange_in_place(_partition_lanes, a, along, _ranks(kth, a, along, kind, order))


@implements(np.argpartition, each=is_definite)
def argpartition(
    a: Any, kth: Any, axis: Any = -1, kind: Any = "introselect", order: Any = None
) -> Any:
    keys, along = _keys_to_arrange(a, axis)
    return _indices(_partition_lanes, keys, along, _ranks(kth, keys, along, kind, order))


def _register_sort_method(name: str, implementation: Any) -> None:
    @overload_method(Array, name)
    def choose(
        a: Any,
        axis: Any = None,
        kind: Any = None,
        order: Any = None,
        *,
        stable: Any = None,
        descending: Any = None,
    ) -> Any:
        return implementation if all(map(is_definite, (axis, stable, descending))) else None


def _register_partition_method(name: str, implementation: Any) -> None:
    @overload_method(Array, name)
    def choose(a: Any, kth: Any, axis: Any = None, kind: Any = None, order: Any = None) -> Any:
        return implementation if is_definite(kth) and is_definite(axis) else None


_register_sort_method("sort", _sort_in_place)
_register_sort_method("argsort", argsort)
_register_partition_method("partition", _partition_in_place)
_register_partition_method("argpartition", argpartition)
