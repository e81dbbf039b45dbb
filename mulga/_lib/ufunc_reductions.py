"""A binary ufunc's `reduce`, `accumulate` and `reduceat`.

Those that NumPy has a function for, such as `np.sum`, go to it. The others fold in NumPy's order.
"""

from typing import Any

import numpy as np

from mulga import types
from mulga._lib.axes import removed, replaced, section
from mulga._lib.broadcasting import element
from mulga._lib.in_order import store_each, visit
from mulga._lib.intrinsics import (
    allocate,
    cast,
    evaluate,
    length,
    make_view,
    refuse,
    strictly,
    sweep,
    type_of,
)
from mulga._lib.kinds import is_array, is_definite, is_none
from mulga._lib.options import constant_flag, numpy_dtype
from mulga._lib.reduce_axes import collapsed, deliver, read_axes, read_where, reduce_axes
from mulga._lib.reduction_support import converted
from mulga._lib.shapes import same_shape
from mulga._lib.ufunc_keywords import check_where, read_native_dtype
from mulga._lib.ufuncs import convert, element_function, scalar_type
from mulga.errors import TypingError

#: These have no identity, but may meet the elements in any order, and more than once.
_EXTREMES = (np.minimum, np.maximum, np.fmin, np.fmax)


def _plan(ufunc: Any, array: Any, dtype: Any, out: Any, is_uniform: bool) -> tuple[Any, Any]:
    """The type of the totals, and the function that takes a total and an element to the next.

    If `is_uniform`, the elements must be converted to that type too.
    """
    name = ufunc.__name__
    if ufunc.nin != 2 or ufunc.nout != 1:
        raise TypingError(f"{name} cannot reduce: that needs two operands and one result")
    if not (is_none(out) or is_array(out)):
        raise TypingError(f"out must be an array, not {out}")
    given = (None if is_none(out) else numpy_dtype(out), numpy_dtype(array), None)
    fixed = (read_native_dtype(ufunc, dtype), None, None)
    try:
        dtypes = ufunc.resolve_dtypes(given, signature=fixed, casting="unsafe", reduction=True)
    except TypeError:
        raise TypingError(f"NumPy does not reduce {array.dtype} with {name}") from None
    loop = tuple(map(scalar_type, dtypes))
    if is_uniform and loop[0] != loop[1]:
        raise TypingError(f"the operands of {name} differ in type, which only reduce() allows")
    return loop[0], element_function(ufunc, (array, array), loop)


def _delivered(result: Any, out: Any) -> Any:
    """What the method returns, given its result as a scalar or an array."""
    if out is None:
        return element(result)
    shape = np.shape(result)
    if out.ndim != length(shape) or not same_shape(out.shape, shape):
        raise ValueError(f"out has the shape {out.shape}, but the result has {shape}")
    np.copyto(out, result, casting="unsafe")
    return out


def _only(out: Any) -> Any:
    """An `out` argument may come in a tuple."""
    return out[0] if type_of(out)._kind == "tuple" and length(out) == 1 else out


def _chooser_for(implementation: Any) -> Any:
    def choose(*args: Any, **keywords: Any) -> Any:
        return implementation if all(map(is_definite, (*args, *keywords.values()))) else None

    return choose


# reduce


def reduce_of(ufunc: Any) -> Any:
    """The chooser of `ufunc.reduce`."""

    def reduce(
        array: Any,
        axis: Any = 0,
        dtype: Any = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = ...,
        where: Any = None,
    ) -> Any:
        a, target = np.asarray(array), _only(out)
        evaluate(check_where, type_of(where))
        total, step = evaluate(_plan, ufunc, type_of(a), type_of(dtype), type_of(target), False)
        axes = read_axes(a, axis)
        if length(axes) > 1 and not evaluate(_is_reorderable, ufunc):
            raise ValueError("this reduction is not reorderable, so it takes at most one axis")
        start = _start(ufunc, total, initial)
        if start is None and where is not None:
            raise ValueError("a reduction without an identity needs initial beside where")
        keeps = constant_flag(keepdims, "keepdims")
        mask = True if where is None else where
        if ufunc is np.add and start is not None:
            terms = _or_zero(a, read_where(a, mask))
            result = np.sum(terms, axis=axes, dtype=total, keepdims=keeps, initial=start)
        elif where is None and initial is ... and evaluate(_has_function, ufunc, type_of(a), total):
            result = _by_function(ufunc, a, axes, total, keeps)
        elif start is None:
            reducer = _reduce_from_first if evaluate(_is_extreme, ufunc) else _reduce_in_turn
            totals = strictly(reducer, step, total, a, axes)
            kept = removed(a.shape, axes)
            result = totals if keeps else make_view(totals, 0, kept, (), _order_for(a))
        else:
            # Given the ufunc itself, the sweep may know that it can take any order.
            fold = (
                ufunc if evaluate(_is_numpys, ufunc) and evaluate(_is_reorderable, ufunc) else step
            )
            totals = reduce_axes(fold, converted, start, a, axes, start, read_where(a, mask))
            result = deliver(totals, total, axes, keeps, None)
        return _delivered(result, target)

    return _chooser_for(reduce)


def _is_numpys(ufunc: Any) -> bool:
    return vars(np).get(ufunc.__name__) is ufunc


def _is_extreme(ufunc: Any) -> bool:
    return ufunc in _EXTREMES


def _is_reorderable(ufunc: Any) -> bool:
    return ufunc.identity is not None or getattr(ufunc, "reorderable", _is_extreme(ufunc))


def _start(ufunc: Any, total: Any, initial: Any) -> Any:
    """What a total starts as, or None if that is its first element."""
    if initial is ...:
        return None if ufunc.identity is None else cast(ufunc.identity, total)
    return None if initial is None else convert(initial, total)


def _or_zero(a: Any, mask: Any) -> Any:
    """Adding zeros is several times faster than skipping elements."""
    return a if mask is None else np.where(mask, a, cast(0, type_of(a).dtype))


def _has_function(ufunc: Any, a: Any, total: Any) -> bool:
    if ufunc in (np.logical_and, np.logical_or):
        return bool(total == types.boolean)
    is_plain_extreme = _is_extreme(ufunc) and total == a.dtype and total._kind != "c"
    return is_plain_extreme or ufunc is np.multiply


def _by_function(ufunc: Any, a: Any, axes: Any, total: Any, keeps: Any) -> Any:
    if ufunc is np.multiply:
        return np.prod(a, axis=axes, dtype=total, keepdims=keeps)
    if ufunc is np.minimum:
        return np.min(a, axis=axes, keepdims=keeps)
    if ufunc is np.maximum:
        return np.max(a, axis=axes, keepdims=keeps)
    if ufunc is np.fmin:
        return np.nanmin(a, axis=axes, keepdims=keeps)
    if ufunc is np.fmax:
        return np.nanmax(a, axis=axes, keepdims=keeps)
    if ufunc is np.logical_and:
        return np.all(a, axis=axes, keepdims=keeps)
    return np.any(a, axis=axes, keepdims=keeps)


def _order_for(a: Any) -> Any:
    return "F" if type_of(a).layout == "F" else "C"


def _reduce_from_first(step: Any, total: Any, a: Any, axes: Any) -> Any:
    """The totals in a new contiguous array, with axes of length 1 for those that are reduced."""
    if _is_empty_along(a.shape, axes):
        raise ValueError("zero-size array to a reduction operation which has no identity")
    totals = allocate(collapsed(a.shape, axes), total, _order_for(a), False)
    firsts = make_view(a, 0, totals.shape, a.strides, "A")
    sweep(cast, totals.shape, (("write", totals),), firsts, total)
    if length(axes) > 0:
        # Only an extreme comes with several axes, and meeting the first element again is harmless.
        rest = a if length(axes) > 1 else section(a, axes[0], 1, a.shape[axes[0]] - 1)
        sweep(step, rest.shape, (("update", totals),), rest)
    return totals


def _reduce_in_turn(step: Any, total: Any, a: Any, axes: Any) -> Any:
    """The same for a step that must meet each element once."""
    totals = _reduce_from_first(step, total, a, axes[:1])
    return _reduce_in_turn(step, total, totals, axes[1:]) if length(axes) > 1 else totals


def _is_empty_along(shape: Any, axes: Any) -> Any:
    return length(axes) > 0 and ((shape[axes[0]] == 0) | _is_empty_along(shape, axes[1:]))


# accumulate and reduceat


def _with_axes(array: Any) -> Any:
    a = np.asarray(array)
    if a.ndim == 0:
        refuse("accumulate() and reduceat() need an array of rank 1 or more")
    return a


def _one_axis(a: Any, axis: Any) -> Any:
    axes = read_axes(a, axis)
    if length(axes) != 1:
        raise ValueError("accumulate() and reduceat() take exactly one axis")
    return axes[0]


def accumulate_of(ufunc: Any) -> Any:
    """The chooser of `ufunc.accumulate`."""

    def accumulate(array: Any, axis: Any = 0, dtype: Any = None, out: Any = None) -> Any:
        a, target = _with_axes(array), _only(out)
        total, step = evaluate(_plan, ufunc, type_of(a), type_of(dtype), type_of(target), True)
        along = _one_axis(a, axis)
        if ufunc is np.add:
            return _delivered(np.cumsum(a, along, total), target)
        totals = a.astype(total, order="C")
        strictly(_scan, step, totals, along)
        return _delivered(totals, target)

    return _chooser_for(accumulate)


def _scan(step: Any, totals: Any, axis: Any) -> None:
    if totals.size == 0:
        return
    if totals.ndim == 1:
        total = totals[0]
        for i in range(1, length(totals)):
            total = totals[i] = step(total, totals[i])
        return
    count = totals.shape[axis] - 1
    later = section(totals, axis, 1, count)
    store_each(step, later, (section(totals, axis, 0, count), later))


def reduceat_of(ufunc: Any) -> Any:
    """The chooser of `ufunc.reduceat`."""

    def reduceat(
        array: Any, indices: Any, axis: Any = 0, dtype: Any = None, out: Any = None
    ) -> Any:
        a, starts, target = _with_axes(array), np.asarray(indices), _only(out)
        if starts.ndim != 1 or type_of(starts).dtype._kind not in ("i", "u"):
            refuse("the indices of reduceat() must be a 1-d array of integers")
        total, step = evaluate(_plan, ufunc, type_of(a), type_of(dtype), type_of(target), True)
        along = _one_axis(a, axis)
        size, count = a.shape[along], length(starts)
        visit(_test_start, starts.shape, (starts, size))
        totals = allocate(replaced(a.shape, along, count), total, "C", False)
        for i in range(count):
            start = int(starts[i])
            stop = int(starts[i + 1]) if i + 1 < count else size
            part = section(a, along, start, max(stop - start, 1))
            strictly(_reduce_part, ufunc, step, section(totals, along, i, 1), part, along)
        return _delivered(totals, target)

    return _chooser_for(reduceat)


def _test_start(start: Any, size: Any) -> None:
    if not 0 <= start < size:
        raise IndexError(f"index {start} is out of bounds in reduceat for an axis of size {size}")


#: Up to this length, preparing a pairwise sum costs more than adding.
_SHORT_PART = 32


def _store_short_sums(totals: Any, part: Any, axis: Any) -> None:
    dtype = type_of(totals).dtype
    for index in np.ndindex(totals.shape):
        total = cast(cast(part[index], dtype), np.complex128 if dtype._kind == "c" else np.float64)
        for i in range(1, part.shape[axis]):
            total += cast(part[replaced(index, axis, i)], dtype)
        totals[index] = total


def _reduce_part(ufunc: Any, step: Any, totals: Any, part: Any, axis: Any) -> None:
    total = type_of(totals).dtype
    if ufunc is np.add and total._kind in ("f", "c"):  # which must add pairwise, as NumPy does
        if part.shape[axis] <= _SHORT_PART:
            _store_short_sums(totals, part, axis)
        else:
            totals[...] = np.sum(part, axis=axis, dtype=total, keepdims=part.ndim > 1)
        return
    store_each(cast, totals, (section(part, axis, 0, 1), total))
    rest = section(part, axis, 1, part.shape[axis] - 1)
    _fold(step, make_view(totals, 0, rest.shape, replaced(totals.strides, axis, 0), "A"), rest)


def _fold(step: Any, totals: Any, a: Any) -> None:
    """Plain loops, as parts are often short. `totals` has a stride of 0 along the reduced axis."""
    if a.ndim > 1:
        for i in range(length(a)):
            _fold(step, totals[i], a[i])
    elif totals.strides[0] != 0:
        store_each(step, totals, (totals, a))
    elif length(a) > 0:
        total = totals[0]
        for x in a:
            total = step(total, x)
        totals[0] = total
