"""The loops of every elementwise operation on arrays.

An *operand* is an array of rank 1 or more, or any other value, which each call of the kernel gets
as it is.
"""

from typing import Any

from mulga._lib.intrinsics import length, make_view, select, type_of
from mulga._lib.shapes import product


def map_elements(kernel: Any, out: Any, *operands: Any) -> None:
    """Stores `kernel(*elements)` in each element of `out`, in no particular order.

    `out` is an array, or a tuple of arrays of one shape if the kernel returns a tuple. The operands
    must broadcast to that shape, and may share memory with `out` only element for element.
    """
    targets = out if type_of(out)._kind == "tuple" else (out,)
    first = targets[0]
    if first.ndim == 0:
        _store(targets, (), kernel(*operands))
        return
    arrays = targets + operands
    # Arrays that run through memory in step are one long row, however short their last axis is.
    in_step = first.ndim > 1 and _are_in_step(arrays, first)
    backwards = type_of(first).layout == "F"
    shape = first.shape[::-1] if backwards else first.shape
    views = _stretched(arrays, _merged(shape, in_step), first.shape, backwards, in_step)
    _walk(kernel, length(targets), views)


def _is_array(x: Any) -> Any:
    return type_of(x)._kind == "array"


def _are_in_step(arrays: Any, model: Any) -> Any:
    if length(arrays) == 0:
        return True
    a = arrays[0]
    if not _is_array(a):
        return _are_in_step(arrays[1:], model)
    layout = type_of(a).layout
    if layout == "A" or layout != type_of(model).layout or a.ndim != model.ndim:
        return False
    return (product(a.shape) == product(model.shape)) & _are_in_step(arrays[1:], model)


def _merged(shape: Any, merges: Any) -> Any:
    """If `merges` is true, the shape of the same rank and size that has only one row."""
    if length(shape) == 1:
        return shape
    rest = (shape[1] * select(merges, shape[0], 1),) + shape[2:]
    return (select(merges, 1, shape[0]),) + _merged(rest, merges)


def _stretched(arrays: Any, shape: Any, full: Any, backwards: Any, in_step: Any) -> Any:
    """Views of the loops' `shape`, which is the `full` one, perhaps reversed and merged."""
    if length(arrays) == 0:
        return ()
    a = arrays[0]
    if _is_array(a):
        steps = _steps(a.shape, a.strides, full)
        steps = steps[::-1] if backwards else steps
        a = make_view(a, 0, shape, steps[:-1] + (select(in_step, a.itemsize, steps[-1]),), "A")
    return (a,) + _stretched(arrays[1:], shape, full, backwards, in_step)


def _steps(shape: Any, strides: Any, full: Any) -> Any:
    """The strides, with 0 along the axes that are broadcast."""
    if length(shape) == 0:
        return (0,) * length(full)
    step = select(shape[-1] == full[-1], strides[-1], 0)
    return _steps(shape[:-1], strides[:-1], full[:-1]) + (step,)


def _walk(kernel: Any, target_count: Any, views: Any) -> None:
    if views[0].ndim > 1:
        for i in range(length(views[0])):
            _walk(kernel, target_count, _at(views, i))
    elif _are_dense(views):
        _map_row(kernel, target_count, _as_dense(views))  # the copy that vectorises
    else:
        _map_row(kernel, target_count, views)


def _map_row(kernel: Any, target_count: Any, rows: Any) -> None:
    for i in range(length(rows[0])):
        _store(rows[:target_count], i, kernel(*_at(rows[target_count:], i)))


def _at(views: Any, i: Any) -> Any:
    if length(views) == 0:
        return ()
    return (views[0][i] if _is_array(views[0]) else views[0],) + _at(views[1:], i)


def _are_dense(rows: Any) -> Any:
    if length(rows) == 0:
        return True
    if not _is_array(rows[0]):
        return _are_dense(rows[1:])
    return (rows[0].strides[0] == rows[0].itemsize) & _are_dense(rows[1:])


def _as_dense(rows: Any) -> Any:
    if length(rows) == 0:
        return ()
    row = rows[0]
    if _is_array(row):
        row = make_view(row, 0, row.shape, row.strides, "C")
    return (row,) + _as_dense(rows[1:])


def _store(targets: Any, index: Any, value: Any) -> None:
    if type_of(value)._kind != "tuple":
        targets[0][index] = value
    elif length(value) > 0:
        targets[0][index] = value[0]
        _store(targets[1:], index, value[1:])
