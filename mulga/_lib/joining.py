"""np.concatenate, and the functions that stack arrays with it."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axis, replaced, section
from mulga._lib.copies import each_raveled, raveled
from mulga._lib.intrinsics import allocate, evaluate, length, list_append, new_list, refuse, type_of
from mulga._lib.kinds import is_definite, is_list, is_scalar
from mulga._lib.loops import copy_into
from mulga._lib.nested import as_array, as_arrays
from mulga._lib.options import check_cast, dtype_or
from mulga._lib.registry import implements
from mulga._lib.shapes import same_shape
from mulga._lib.views import with_depth, with_rank, with_unit_axes


def _each(function: Any, arrays: Any, *arguments: Any) -> Any:
    """The function's results: a tuple for a tuple, and otherwise a list."""
    if type_of(arrays)._kind != "tuple":
        results = new_list()
        for a in arrays:
            list_append(results, function(a, *arguments))
        return results
    if length(arrays) == 0:
        return ()
    return (function(arrays[0], *arguments),) + _each(function, arrays[1:], *arguments)


def _as_parts(arrays: Any) -> Any:
    if type_of(arrays)._kind not in ("tuple", "list", "array"):
        refuse("the arrays to join must be in a tuple, a list or an array, as in (a, b)")
    if length(arrays) == 0:
        raise ValueError("need at least one array to concatenate")
    return _each(as_array, arrays)


def _item_types(arrays: Any) -> Any:
    return (arrays.dtype,) if is_list(arrays) else arrays


def _common_dtype(arrays: Any) -> Any:
    return np.result_type(*(a.dtype._code for a in _item_types(arrays)))


def _common_layout(arrays: Any) -> str:
    return "F" if all(a.layout == "F" and a.ndim > 1 for a in _item_types(arrays)) else "C"


def _has_python_number(arrays: Any) -> bool:
    return arrays._kind != "array" and any(is_scalar(a) and a._weak for a in _item_types(arrays))


def _joined_length(arrays: Any, shape: Any, axis: Any) -> Any:
    """The sum of the lengths along the axis. All the others must be those of `shape`."""
    if type_of(arrays)._kind == "list":
        total = 0
        for a in arrays:
            total = _longer(total, a, shape, axis)
        return total
    if length(arrays) == 0:
        return 0
    return _longer(_joined_length(arrays[:-1], shape, axis), arrays[-1], shape, axis)


def _longer(before: Any, a: Any, shape: Any, axis: Any) -> Any:
    if a.ndim != length(shape):
        raise ValueError("all the input arrays must have the same number of dimensions")
    if not same_shape(replaced(a.shape, axis, 0), replaced(shape, axis, 0)):
        raise ValueError(f"cannot join arrays of shapes {shape} and {a.shape} along axis {axis}")
    total = before + a.shape[axis]
    if total < 0:
        raise ValueError("the joined array is too big")
    return total


def _join(
    arrays: Any, axis: Any, out: Any = None, dtype: Any = None, casting: Any = "same_kind"
) -> Any:
    first = arrays[0]
    if first.ndim == 0:
        raise ValueError("zero-dimensional arrays cannot be concatenated")
    along = as_axis(axis, first.ndim)
    shape = replaced(first.shape, along, _joined_length(arrays, first.shape, along))
    if out is None:
        element = dtype_or(dtype, evaluate(_common_dtype, type_of(arrays)))
        return _gather(arrays, along, shape, element, casting)
    if type_of(out)._kind != "array" or dtype is not None:
        refuse("out must be an array, and cannot be given together with dtype")
    if out.ndim != first.ndim or not same_shape(out.shape, shape):
        raise ValueError(f"out has the shape {out.shape}, not {shape}")
    # Through a new array, as `out` may overlap the inputs.
    out[...] = _gather(arrays, along, shape, out.dtype, casting)
    return out


def _gather(arrays: Any, axis: Any, shape: Any, dtype: Any, casting: Any) -> Any:
    result = allocate(shape, dtype, evaluate(_common_layout, type_of(arrays)), False)
    start = 0
    # Arrays of one type share one copy of this body.
    for a in arrays:
        check_cast(a, result, casting)
        copy_into(section(result, axis, start, a.shape[axis]), a)
        start += a.shape[axis]
    return result


@implements(np.concatenate, each=is_definite)
def concatenate(
    arrays: Any, /, axis: Any = 0, out: Any = None, *, dtype: Any = None, casting: Any = "same_kind"
) -> Any:
    parts = _as_parts(arrays)
    if axis is not None:
        return _join(parts, axis, out, dtype, casting)
    if evaluate(_has_python_number, type_of(arrays)):
        refuse("np.concatenate() does not take a Python number among its arrays: use np.append()")
    return _join(_each(raveled, parts), 0, out, dtype, casting)


@implements(np.append, each=is_definite)
def append(arr: Any, values: Any, axis: Any = None) -> Any:
    if axis is None:
        return _join(each_raveled((arr, values)), 0)
    return _join(as_arrays((arr, values)), axis)


@implements(np.stack, each=is_definite)
def stack(
    arrays: Any, axis: Any = 0, out: Any = None, *, dtype: Any = None, casting: Any = "same_kind"
) -> Any:
    parts = _as_parts(arrays)
    shape = parts[0].shape
    for a in parts:
        if a.ndim != length(shape) or not same_shape(a.shape, shape):
            raise ValueError("all input arrays must have the same shape")
    along = as_axis(axis, length(shape) + 1)
    return _join(_each(with_unit_axes, parts, (along,)), along, out, dtype, casting)


@implements(np.vstack, each=is_definite)
def vstack(tup: Any, *, dtype: Any = None, casting: Any = "same_kind") -> Any:
    return _join(_each(with_rank, _as_parts(tup), 2), 0, None, dtype, casting)


@implements(np.hstack, each=is_definite)
def hstack(tup: Any, *, dtype: Any = None, casting: Any = "same_kind") -> Any:
    parts = _each(with_rank, _as_parts(tup), 1)
    return _join(parts, 0 if parts[0].ndim == 1 else 1, None, dtype, casting)


@implements(np.dstack, each=is_definite)
def dstack(tup: Any) -> Any:
    return _join(_each(with_depth, _as_parts(tup)), 2)


@implements(np.column_stack, each=is_definite)
def column_stack(tup: Any) -> Any:
    return _join(_each(_as_columns, _as_parts(tup)), 1)


def _as_columns(a: Any) -> Any:
    return a if a.ndim >= 2 else with_unit_axes(with_rank(a, 1), (1,))
