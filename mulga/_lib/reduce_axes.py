"""The one primitive under NumPy's reductions. It holds all their loops and handling of axes.

*Totals* are what a reduction gives: a scalar if no axis remains, or else a new contiguous array
of the remaining axes. An *operand* is one scalar for all totals, or other totals of the same axes.
"""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axes, as_axis, copies_of, holds, picked, removed
from mulga._lib.intrinsics import (
    allocate,
    cast,
    count_ones,
    evaluate,
    leading_zeros,
    length,
    make_view,
    refuse,
    select,
    strictly,
    type_of,
)
from mulga._lib.loops import fill
from mulga._lib.options import constant_flag
from mulga._lib.shapes import flat, product, same_shape, transposed
from mulga._lib.views import with_unit_axes

# A shorter run is folded in order, which needs no memory.
_SHORT = 32
_LANES = 128
# The elements that go into a lane at a time. More would cost compile time.
_LEAVES = 4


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


def reduce_axes(
    step: Any, kernel: Any, start: Any, a: Any, axes: Any, operand: Any = 0, numbered: Any = False
) -> Any:
    """Folds `kernel(element, operand, position)` into totals of the type of `start`.

    `step` is a binary ufunc, and may see the elements in any order. If the constant `numbered` is
    true, `position` counts a total's elements in C order.
    """
    # NaN must propagate, and sums keep their grouping, whatever the caller's `fastmath`.
    if length(axes) == a.ndim:
        return strictly(_reduce_all, step, kernel, start, a, operand, numbered)
    order = "F" if type_of(a).layout == "F" else "C"
    totals = allocate(removed(a.shape, axes), type_of(start), order, False)
    fill(totals, start)
    strictly(_reduce_some, step, kernel, totals, a, _flags(axes, a.ndim), operand)
    return totals


def _flags(axes: Any, ndim: Any) -> Any:
    return () if ndim == 0 else _flags(axes, ndim - 1) + (holds(axes, ndim - 1),)


def _weights(shape: Any, flags: Any, wanted: Any) -> Any:
    """What a step along each axis adds to a C-order count over those whose flag is `wanted`."""
    if length(shape) == 0:
        return ()
    return (select(flags[0] == wanted, _count(shape[1:], flags[1:], wanted), 0),) + _weights(
        shape[1:], flags[1:], wanted
    )


def _count(shape: Any, flags: Any, wanted: Any) -> Any:
    if length(shape) == 0:
        return 1
    return select(flags[0] == wanted, shape[0], 1) * _count(shape[1:], flags[1:], wanted)


def _is_backwards(a: Any) -> Any:
    """Whether a strided array's first axis makes a better inner loop than its last."""
    return (a.shape[0] > 1) & ((abs(a.strides[0]) < abs(a.strides[-1])) | (a.shape[-1] == 1))


def _reversed_if(condition: Any, values: Any) -> Any:
    return values[::-1] if condition else values


def _turned_if(condition: Any, a: Any) -> Any:
    return make_view(
        a, 0, _reversed_if(condition, a.shape), _reversed_if(condition, a.strides), "A"
    )


def _reduce_all(step: Any, kernel: Any, start: Any, a: Any, operand: Any, numbered: Any) -> Any:
    layout = type_of(a).layout
    if a.ndim == 0:
        return step(start, cast(kernel(a[()], operand, 0), type_of(start)))
    if a.ndim == 1 or layout == "C" or (layout == "F" and not numbered):
        return _fold_run(step, kernel, start, flat(a), operand, 0, 1)
    weights = _weights(a.shape, copies_of(True, a.ndim), True)
    if layout == "F":
        return _fold(step, kernel, start, transposed(a), operand, 0, weights[::-1])
    turns = _is_backwards(a)
    return _fold(
        step, kernel, start, _turned_if(turns, a), operand, 0, _reversed_if(turns, weights)
    )


def _fold(
    step: Any, kernel: Any, total: Any, a: Any, operand: Any, first: Any, weights: Any
) -> Any:
    if a.ndim == 1:
        return _fold_run(step, kernel, total, a, operand, first, weights[0])
    compensates = evaluate(_rounds, step, type_of(total))
    zero = lost = cast(0, type_of(total))
    for i in range(length(a)):
        start = zero if compensates else total
        part = _fold(step, kernel, start, a[i], operand, first + i * weights[0], weights[1:])
        if compensates:
            # Rows are added in order, so what each addition rounds away is kept.
            rounded = total + part
            taken = rounded - total
            lost += (total - (rounded - taken)) + (part - taken)
            part = rounded
        total = part
    return total + lost if compensates and lost - lost == 0 else total


def _rounds(step: Any, total: Any) -> bool:
    return step is np.add and total._kind in "fc"


def _reduce_some(step: Any, kernel: Any, totals: Any, a: Any, flags: Any, operand: Any) -> None:
    weights = _weights(a.shape, flags, True)
    if type_of(a).layout == "F":
        source = transposed(a)
        plan = (flags[::-1], _weights(source.shape, flags[::-1], False), weights[::-1])
    elif type_of(a).layout == "C" or a.ndim == 1:
        source = a
        plan = (flags, _weights(a.shape, flags, False), weights)
    else:
        turns = _is_backwards(a)
        source = _turned_if(turns, a)
        places = _reversed_if(turns, _weights(a.shape, flags, False))
        plan = (_reversed_if(turns, flags), places, _reversed_if(turns, weights))
    _gather(step, kernel, flat(totals), source, _flat_operand(operand), plan, 0, 0)


def _gather(
    step: Any, kernel: Any, totals: Any, a: Any, operand: Any, plan: Any, place: Any, first: Any
) -> None:
    """Walks `a` in order.

    `plan` holds, for each axis, whether it is reduced, and what a step along it adds to `place`,
    the index of the total, and to `first`, the position.
    """
    flags, places, weights = plan
    if a.ndim > 1:
        for i in range(length(a)):
            here, position = place + i * places[-a.ndim], first + i * weights[-a.ndim]
            _gather(step, kernel, totals, a[i], operand, plan, here, position)
    elif flags[-1]:
        own = _item(operand, place)
        totals[place] = _fold_run(step, kernel, totals[place], a, own, first, weights[-1])
    else:
        row = _row(totals, place, places[-1], a)
        operands = _row(operand, place, places[-1], a)
        for i in range(length(a)):
            value = kernel(a[i], _item(operands, i), first)
            row[i] = step(row[i], cast(value, type_of(row).dtype))


def _row(values: Any, place: Any, spacing: Any, run: Any) -> Any:
    """The totals or operands that go with the elements of a run."""
    if type_of(values)._kind != "array":
        return values
    size = values.itemsize
    return make_view(values, place * size, run.shape, (spacing * size,), type_of(run).layout)


def _flat_operand(operand: Any) -> Any:
    return flat(operand) if type_of(operand)._kind == "array" else operand


def _item(operand: Any, i: Any) -> Any:
    return operand[i] if type_of(operand)._kind == "array" else operand


def _regroups(step: Any, total: Any) -> bool:
    """LLVM vectorises a fold of integers by itself. A product's order decides what overflows."""
    return step is not np.multiply if total._kind == "f" else total._kind == "c" and step is np.add


def _fold_run(
    step: Any, kernel: Any, total: Any, run: Any, operand: Any, first: Any, weight: Any
) -> Any:
    rest = run
    if evaluate(_regroups, step, type_of(total)) and length(run) >= _SHORT:
        total = step(total, _fold_pairwise(step, kernel, total, run, operand, first, weight))
        rest = _part(run, length(run) & -_LEAVES, length(run) & (_LEAVES - 1))
        first += (length(run) & -_LEAVES) * weight
    for i in range(length(rest)):
        total = step(total, cast(kernel(rest[i], operand, first + i * weight), type_of(total)))
    return total


def _part(run: Any, start: Any, count: Any) -> Any:
    return make_view(run, start * run.strides[0], (count,), run.strides, type_of(run).layout)


def _fold_pairwise(
    step: Any, kernel: Any, model: Any, run: Any, operand: Any, first: Any, weight: Any
) -> Any:
    """Folds all but the last `len(run) % _LEAVES` elements as a balanced tree.

    Rows of partial results go on a stack, and merge as the bits of a counter carry. The lanes of a
    row are independent, so the loops vectorise with no licence to reorder.
    """
    gap = length(run) // _LEAVES
    lanes = min(gap, _LANES)
    blocks = (gap + _LANES - 1) // _LANES
    stack = allocate(((65 - leading_zeros(blocks)) * lanes,), type_of(model), "C", False)
    depth = 0
    for block in range(blocks):
        start = block * _LANES
        row = _part(stack, depth * lanes, min(gap - start, lanes))
        for i in range(length(row)):
            row[i] = _tree(
                step, kernel, model, run, operand, first, weight, start + i, gap, _LEAVES
            )
        depth += 1
        kept = select(block == blocks - 1, 1, count_ones(block + 1))
        while depth > kept:
            depth -= 1
            below = _part(stack, (depth - 1) * lanes, lanes)
            for i in range(length(row)):
                below[i] = step(below[i], row[i])
            row = below
    # As a queue: each pair from the front puts its result at the back.
    for i in range(lanes - 1):
        stack[lanes + i] = step(stack[2 * i], stack[2 * i + 1])
    return stack[2 * lanes - 2]


def _tree(
    step: Any,
    kernel: Any,
    model: Any,
    run: Any,
    operand: Any,
    first: Any,
    weight: Any,
    i: Any,
    gap: Any,
    count: Any,
) -> Any:
    """Folds a constant `count` of elements that lie `gap` apart, from the one at `i`."""
    if count == 1:
        return cast(kernel(_part(run, i, 1)[0], operand, first + i * weight), type_of(model))
    half = count // 2
    return step(
        _tree(step, kernel, model, run, operand, first, weight, i, gap, half),
        _tree(step, kernel, model, run, operand, first, weight, i + half * gap, gap, half),
    )


def map_totals(function: Any, totals: Any, operand: Any, dtype: Any) -> Any:
    """Totals of `function(total, operand)`, cast to the dtype. The old ones may be overwritten."""
    if type_of(totals)._kind != "array":
        return cast(strictly(function, totals, operand), dtype)
    if type_of(totals).dtype == dtype:
        result = totals
    else:
        result = allocate(totals.shape, dtype, type_of(totals).layout, False)
    source, target, operands = flat(totals), flat(result), _flat_operand(operand)
    for i in range(length(target)):
        target[i] = cast(strictly(function, source[i], _item(operands, i)), dtype)
    return result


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
    if type_of(out)._kind != "array" or type_of(out).dtype != type_of(result).dtype:
        refuse(evaluate(_wrong_out, type_of(result).dtype.name))
    if out.ndim != result.ndim or not same_shape(out.shape, result.shape):
        raise ValueError(f"out has the shape {out.shape}, but the result has {result.shape}")
    out[...] = result
    return out


def _wrong_out(name: str) -> str:
    return f"out must be an array of the result's dtype, {name}"
