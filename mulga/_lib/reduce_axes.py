"""What NumPy's reductions have in common: their axes, their sweep and their result.

*Totals* are what a reduction gives: a scalar if no axis remains, or else a new contiguous array
of the remaining axes. An *operand* is one scalar for all totals, or other totals of the same axes.
"""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axes, as_axis, holds, picked, removed
from mulga._lib.broadcasting import check_fits, check_out, element, map_arrays
from mulga._lib.intrinsics import (
    allocate,
    cast,
    evaluate,
    is_constant,
    length,
    make_view,
    refuse,
    select,
    strictly,
    sweep,
    type_of,
)
from mulga._lib.loops import fill
from mulga._lib.nested import as_array
from mulga._lib.options import constant_flag
from mulga._lib.shapes import product, same_shape
from mulga._lib.views import with_unit_axes
from mulga.types import boolean, complex128, float64

# For each kind of total, the ufuncs that a sweep can combine with, and its names for them.
# The order of a product of floats decides what overflows, so that is not among them.
_EXTREMES = {name: name for name in ("minimum", "maximum", "fmin", "fmax")}
_INTEGER_FOLDS = {
    **_EXTREMES,
    "add": "add",
    "multiply": "multiply",
    "bitwise_and": "and",
    "bitwise_or": "or",
    "bitwise_xor": "xor",
}
_FOLDS = {
    "b": {
        **dict.fromkeys(("add", "maximum", "fmax", "logical_or", "bitwise_or"), "or"),
        **dict.fromkeys(("multiply", "minimum", "fmin", "logical_and", "bitwise_and"), "and"),
        **dict.fromkeys(("logical_xor", "bitwise_xor"), "xor"),
    },
    "i": _INTEGER_FOLDS,
    "u": _INTEGER_FOLDS,
    "f": {**_EXTREMES, "add": "add"},
    "c": {"add": "add"},
}


def read_axes(a: Any, axis: Any) -> Any:
    """The tuple of the axes that an `axis` argument names."""
    if axis is None:
        return _first_axes(a.ndim)
    if a.ndim == 0 and type_of(axis)._kind != "tuple":
        # NumPy lets 0 and -1 pass here.
        as_axis(axis, 1)
        return ()
    return as_axes(axis, a.ndim)


def _first_axes(count: Any) -> Any:
    return () if count == 0 else _first_axes(count - 1) + (count - 1,)


def count_along(a: Any, axes: Any) -> Any:
    """How many elements go into each total."""
    return product(picked(a.shape, axes))


def read_where(a: Any, where: Any) -> Any:
    """A `where` argument as a bool array that broadcasts to `a`, or None if it selects all."""
    if type_of(where)._kind == "b" and is_constant(where) and where:
        return None
    mask = as_array(where)
    if type_of(mask).dtype != boolean:
        refuse("where must hold bools")
    check_fits(a, mask)
    return mask


def reduce_axes(
    step: Any, kernel: Any, start: Any, a: Any, axes: Any, operand: Any = 0, mask: Any = None
) -> Any:
    """Folds `kernel(element, operand)` by the ufunc `step`, in the type of `start` or a wider.

    A step that is not known to allow any order gets the elements in C order. `mask` comes from
    `read_where`.
    """
    has_axes = type_of(operand)._kind == "array"
    inputs: Any = (a, with_unit_axes(operand, axes) if has_axes else operand)
    if mask is not None:
        inputs += (("mask", mask),)
    # NaN must propagate, whatever the caller's `fastmath`.
    if length(axes) == a.ndim:
        wide = cast(start, evaluate(_scalar_total, step, type_of(start)))
        return strictly(_fold, step, kernel, wide, a.shape, inputs)[0]
    order = "F" if type_of(a).layout == "F" else "C"
    totals = allocate(collapsed(a.shape, axes), type_of(start), order, False)
    fill(totals, start)
    strictly(_fold, step, kernel, totals, a.shape, inputs)
    return make_view(totals, 0, removed(a.shape, axes), (), order)


def _scalar_total(step: Any, dtype: Any) -> Any:
    """One sum can be kept in double precision at no cost in memory."""
    return {"f": float64, "c": complex128}.get(dtype._kind, dtype) if step is np.add else dtype


def collapsed(shape: Any, axes: Any) -> Any:
    """The shape with length 1 along the axes."""
    if length(shape) == 0:
        return ()
    return collapsed(shape[:-1], axes) + (select(holds(axes, length(shape) - 1), 1, shape[-1]),)


def _how_to_fold(step: Any, totals: Any) -> str:
    dtype = getattr(totals, "dtype", totals)
    is_half = dtype._kind == "f" and dtype.bitwidth == 16
    return "update" if is_half else _FOLDS.get(dtype._kind, {}).get(step.__name__, "update")


def _fold(step: Any, kernel: Any, totals: Any, shape: Any, inputs: Any) -> Any:
    how = evaluate(_how_to_fold, step, type_of(totals))
    if how == "update":
        return sweep(_take_step, shape, ((how, totals),), step, kernel, *inputs)
    return sweep(kernel, shape, ((how, totals),), *inputs)


def _take_step(total: Any, step: Any, kernel: Any, x: Any, operand: Any) -> Any:
    return step(total, cast(kernel(x, operand), type_of(total)))


def map_totals(function: Any, totals: Any, operand: Any, dtype: Any) -> Any:
    """Totals of `function(total, operand)`, cast to the dtype."""
    if type_of(totals)._kind != "array":
        return cast(strictly(function, totals, element(operand)), dtype)
    return strictly(map_arrays, _apply, dtype, None, function, dtype, totals, operand)


def _apply(function: Any, dtype: Any, total: Any, operand: Any) -> Any:
    return cast(function(total, operand), dtype)


def _unchanged(total: Any, operand: Any) -> Any:
    return total


def deliver(totals: Any, dtype: Any, axes: Any, keepdims: Any, out: Any) -> Any:
    """The totals as the result that the `keepdims` and `out` arguments ask for."""
    keeps = constant_flag(keepdims, "keepdims") and length(axes) > 0
    if type_of(totals)._kind == "array":
        fits = type_of(totals).dtype == dtype
        result = totals if fits else map_totals(_unchanged, totals, 0, dtype)
    elif out is None and not keeps:
        return cast(totals, dtype)
    else:
        result = allocate((), dtype, "C", False)
        result[()] = cast(totals, dtype)
    return copied_to(out, with_unit_axes(result, axes) if keeps else result)


def copied_to(out: Any, result: Any) -> Any:
    """The `out` argument, filled with the result, or the result if there is none."""
    if out is None:
        return result
    evaluate(check_out, type_of(out), type_of(result).dtype)
    if out.ndim != result.ndim or not same_shape(out.shape, result.shape):
        raise ValueError(f"out has the shape {out.shape}, but the result has {result.shape}")
    out[...] = result
    return out
