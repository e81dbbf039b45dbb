"""Distinct elements, membership, and the set operations on arrays."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axis
from mulga._lib.dense import (
    check_memory,
    common_dtype,
    dense,
    dense_vector,
    element_code,
    is_whole,
    new_vector,
    or_null,
    reshaped,
)
from mulga._lib.intrinsics import (
    allocate,
    call_runtime,
    cast,
    is_constant,
    length,
    named,
    read_only,
    type_of,
)
from mulga._lib.kinds import is_definite
from mulga._lib.loops import copy_as, copy_into
from mulga._lib.named_results import UniqueAllResult, UniqueCountsResult, UniqueInverseResult
from mulga._lib.nested import as_array
from mulga._lib.options import constant_flag
from mulga._lib.registry import implements
from mulga._lib.shapes import flat, product
from mulga._lib.sorting import KEEP_ORDER, STABLE, argsort, sort_lanes
from mulga._lib.views import moveaxis
from mulga.types import boolean, int64


def _sort_vector(a: Any) -> None:
    # NumPy's stable sort of narrow integers is a radix sort, ten times as fast as its default.
    options = STABLE if is_whole(a) and a.itemsize <= 2 else 0
    sort_lanes(a, (1, 0, length(a), a.itemsize, 1), None, options)


def _order_of_rows(rows: Any) -> Any:
    count, width = rows.shape
    order = np.arange(count)
    for column in range(width - 1, -1, -1):
        lanes = (1, 0, count, width * rows.itemsize, 1)
        sort_lanes(rows[:, column], lanes, order, STABLE | KEEP_ORDER)
    return order


def _runs(rows: Any, order: Any, equal_nan: Any, wanted: Any, inverse_shape: Any) -> Any:
    """The distinct ones of the sorted rows, then the wanted ones of indices, inverse and counts."""
    code = element_code(rows)
    sorter = 0 if order is None else read_only(order)
    source = read_only(rows), length(rows), product(rows.shape[1:]), sorter, cast(equal_nan, int64)
    count = call_runtime("mulga_find_runs", int64, code, *source, 0, 0, 0, 0)
    values = allocate((count,) + rows.shape[1:], type_of(rows).dtype, "C", False)
    firsts = new_vector(count, int64) if wanted[0] else None
    inverse = allocate(inverse_shape, int64, "C", False) if wanted[1] else None
    counts = new_vector(count, int64) if wanted[2] else None
    outputs = values, or_null(firsts), or_null(counts), or_null(inverse)
    call_runtime("mulga_find_runs", int64, code, *source, *outputs)
    return (values,) + _unless_none(firsts) + _unless_none(inverse) + _unless_none(counts)


def _unless_none(x: Any) -> Any:
    return () if x is None else (x,)


def _in_dtype_of(a: Any, values: Any) -> Any:
    """Results keep their argument's byte order."""
    return copy_as(values, a.dtype, "C") if type_of(a)._swapped else values


def _unique_elements(a: Any, equal_nan: Any, wanted: Any) -> Any:
    if wanted[0] or wanted[1]:
        elements = dense_vector(a)
        order = argsort(elements, stable=wanted[0] or a.itemsize <= 2)
        return _runs(elements, order, equal_nan, wanted, a.shape)
    elements = flat(copy_as(a, type_of(a).dtype, "C"))
    _sort_vector(elements)
    return _runs(elements, None, equal_nan, wanted, ())


def _unique_along(a: Any, axis: Any, wanted: Any) -> Any:
    stack = dense(moveaxis(a, axis, 0))
    order = _order_of_rows(reshaped(stack, (length(stack), product(stack.shape[1:]))))
    found = _runs(stack, order, False, wanted, (length(stack),))
    is_leading = is_constant(axis) and axis == 0
    return (found[0] if is_leading else moveaxis(found[0], 0, axis),) + found[1:]


@implements(np.unique, each=is_definite)
def unique(
    ar: Any,
    return_index: Any = False,
    return_inverse: Any = False,
    return_counts: Any = False,
    axis: Any = None,
    *,
    equal_nan: Any = True,
    sorted: Any = True,
) -> Any:
    """`sorted=False` only permits another order."""
    a = as_array(ar)
    wanted = (
        constant_flag(return_index, "return_index"),
        constant_flag(return_inverse, "return_inverse"),
        constant_flag(return_counts, "return_counts"),
    )
    along = None if axis is None else as_axis(axis, a.ndim)
    if along is None or a.ndim == 1:
        found = _unique_elements(a, bool(equal_nan), wanted)
    else:
        found = _unique_along(a, along, wanted)
    values = _in_dtype_of(a, found[0])
    return values if length(found) == 1 else (values,) + found[1:]


def _register_unique_form(target: Any, cls: Any, index: bool, inverse: bool, counts: bool) -> None:
    @implements(target, each=is_definite)
    def unique_form(x: Any, /) -> Any:
        found = unique(x, index, inverse, counts, equal_nan=False)
        return found if cls is None else named(cls, found)


_register_unique_form(np.unique_values, None, False, False, False)
_register_unique_form(np.unique_counts, UniqueCountsResult, False, False, True)
_register_unique_form(np.unique_inverse, UniqueInverseResult, False, True, False)
_register_unique_form(np.unique_all, UniqueAllResult, True, True, True)


def _members(a: Any, tests: Any, invert: Any) -> Any:
    # A uint64 and a signed integer have only float64 in common, so their bits are compared.
    signs_differ = is_whole(a) and is_whole(tests) and common_dtype(a, tests)._kind == "f"
    dtype = int64 if signs_differ else common_dtype(a, tests)
    values = dense(a, dtype)
    marks = allocate(a.shape, boolean, "C", False)
    operands = element_code(values), values, a.size, dense(tests, dtype), tests.size
    flags = cast(signs_differ, int64), cast(invert, int64)
    check_memory(call_runtime("mulga_mark_members", int64, *operands, *flags, marks))
    return marks


@implements(np.isin, each=is_definite)
def isin(
    element: Any,
    test_elements: Any,
    assume_unique: Any = False,
    invert: Any = False,
    *,
    kind: Any = None,
) -> Any:
    """`assume_unique` and `kind` are hints for speed, which the runtime does not need."""
    a, tests = as_array(element), as_array(test_elements)
    if kind is not None and kind != "sort":
        if kind != "table":
            raise ValueError("kind must be None, 'sort' or 'table'")
        if not (is_whole(a) and is_whole(tests)):
            raise ValueError("the kind 'table' is only for integers and bools")
    return _members(a, tests, bool(invert))


def marked(values: Any, marks: Any) -> Any:
    kept = new_vector(np.count_nonzero(marks), type_of(values).dtype)
    source = dense(values), read_only(marks), length(marks)
    call_runtime("mulga_keep_marked", None, element_code(values), *source, kept)
    return kept


def _as_set(value: Any, assume_unique: Any) -> Any:
    elements = dense_vector(value)
    return elements if assume_unique else read_only(unique(elements))


def _joined(a: Any, b: Any) -> Any:
    both = new_vector(length(a) + length(b), common_dtype(a, b))
    copy_into(both[: length(a)], a)
    copy_into(both[length(a) :], b)
    return both


def _merged(ar1: Any, ar2: Any, assume_unique: Any) -> Any:
    """Both sets' elements in order, so that those in both are neighbours."""
    both = _joined(_as_set(ar1, assume_unique), _as_set(ar2, assume_unique))
    _sort_vector(both)
    return both


@implements(np.union1d, each=is_definite)
def union1d(ar1: Any, ar2: Any) -> Any:
    return _runs(_merged(ar1, ar2, True), None, True, (False, False, False), ())[0]


@implements(np.intersect1d, each=is_definite)
def intersect1d(ar1: Any, ar2: Any, assume_unique: Any = False, return_indices: Any = False) -> Any:
    if constant_flag(return_indices, "return_indices"):
        return _intersection_and_indices(ar1, ar2)
    both = _merged(ar1, ar2, assume_unique)
    return marked(both, both[1:] == both[:-1])


def _intersection_and_indices(ar1: Any, ar2: Any) -> Any:
    first, first_indices = unique(dense_vector(ar1), True)
    second, second_indices = unique(dense_vector(ar2), True)
    both = _joined(first, second)
    order = argsort(both, stable=True)
    values = _taken(both, order)
    indices = _taken(_joined(first_indices, second_indices), order)
    repeats = values[1:] == values[:-1]
    return marked(values, repeats), marked(indices, repeats), marked(indices[1:], repeats)


def _taken(a: Any, order: Any) -> Any:
    result = new_vector(length(order), type_of(a).dtype)
    for i in range(length(order)):
        result[i] = a[order[i]]
    return result


@implements(np.setdiff1d, each=is_definite)
def setdiff1d(ar1: Any, ar2: Any, assume_unique: Any = False) -> Any:
    a = as_array(ar1)
    first = _as_set(a, assume_unique)
    return _in_dtype_of(a, marked(first, _members(first, as_array(ar2), True)))


@implements(np.setxor1d, each=is_definite)
def setxor1d(ar1: Any, ar2: Any, assume_unique: Any = False) -> Any:
    both = _merged(ar1, ar2, assume_unique)
    changes = np.ones(length(both) + 1, bool)
    changes[1:-1] = both[1:] != both[:-1]
    return marked(both, changes[1:] & changes[:-1])
