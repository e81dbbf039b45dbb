"""Running sums and products along an axis."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axis, replaced, section
from mulga._lib.intrinsics import (
    allocate,
    cast,
    is_constant,
    length,
    make_view,
    select,
    strictly,
    sweep,
    type_of,
)
from mulga._lib.kinds import is_definite
from mulga._lib.nested import as_array
from mulga._lib.reduce_axes import copied_to
from mulga._lib.reduction_support import chosen_dtype, reduction, sum_dtype
from mulga._lib.registry import implements
from mulga._lib.shapes import flat, product
from mulga._lib.views import with_rank


def _around(shape: Any, axis: Any) -> Any:
    """The numbers of positions before and after the axis."""
    if length(shape) == 0:
        return 1, 1
    before, after = _around(shape[1:], axis - 1)
    return before * select(axis > 0, shape[0], 1), after * select(axis < 0, shape[0], 1)


def _scan(step: Any, a: Any, axis: Any) -> None:
    """Accumulates in place, in an array in C order."""
    before, after = _around(a.shape, axis)
    if product(a.shape) == 0:
        return
    blocks = make_view(a, 0, (before, a.shape[axis], after), (0, 0, 0), "C")
    for block in blocks:
        if after == 1:
            run = flat(block)
            total = run[0]
            for i in range(1, length(run)):
                total = step(total, run[i])
                run[i] = total
        else:
            for i in range(1, length(block)):
                previous, row = block[i - 1], block[i]
                for j in range(after):
                    row[j] = step(previous[j], row[j])


def _term(x: Any, dtype: Any, substitute: Any) -> Any:
    """The element in the dtype, or the substitute, if there is one, for NaN."""
    if substitute is None:
        return cast(x, dtype)
    return select(x != x, cast(substitute, dtype), cast(x, dtype))


def _advance(total: Any, step: Any, x: Any, substitute: Any, position: Any) -> Any:
    term = _term(x, type_of(total), substitute)
    following = select(position == 0, term, step(total, term))
    return following, following


def _scan_runs(step: Any, a: Any, dtype: Any, substitute: Any, is_one_run: Any) -> Any:
    """Accumulates along the last axis, or through all, in one pass."""
    result = allocate(a.shape, dtype, "C", False)
    start = cast(0, dtype)
    position: Any = ("position", 0, result.strides if is_one_run else (0,) * (a.ndim - 1) + (1,))
    if is_one_run and dtype._kind != "c":
        # Starting from the identity takes the test out of the chain of steps.
        start = cast(-0.0 if step is np.add else 1.0, dtype)
        position = 1
    sweep(_advance, a.shape, (("update", start), ("write", result)), step, a, substitute, position)
    return result


def _accumulated(step: Any, a: Any, axis: Any, dtype: Any, substitute: Any) -> Any:
    along = 0 if axis is None else as_axis(axis, max(a.ndim, 1))
    if axis is None or a.ndim <= 1:
        return flat(_scan_runs(step, a, dtype, substitute, True))
    if is_constant(along) and along == a.ndim - 1:
        return _scan_runs(step, a, dtype, substitute, False)
    result = allocate(a.shape, dtype, "C", False)
    sweep(_term, a.shape, (("write", result),), a, dtype, substitute)
    _scan(step, result, along)
    return result


def _cumulative_of(step: Any, skips_nan: bool) -> Any:
    substitute = step.identity if skips_nan else None

    def cumulative(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        array = as_array(a)
        result = chosen_dtype(array, dtype, sum_dtype, out)
        return copied_to(out, strictly(_accumulated, step, array, axis, result, substitute))

    return cumulative


def _standard_form_of(step: Any) -> Any:
    """The function as the array API standard has it."""

    def cumulative(
        x: Any,
        /,
        *,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        include_initial: Any = False,
    ) -> Any:
        a = with_rank(as_array(x), 1)
        if axis is None and a.ndim > 1:
            raise ValueError("an array with more than one dimension needs an axis here")
        along = as_axis(0 if axis is None else axis, a.ndim)
        element = chosen_dtype(a, dtype, sum_dtype, out)
        totals = strictly(_accumulated, step, a, along, element, None)
        return copied_to(out, _after(step.identity, totals, along) if include_initial else totals)

    return cumulative


def _after(identity: Any, totals: Any, axis: Any) -> Any:
    count = totals.shape[axis]
    result = allocate(replaced(totals.shape, axis, count + 1), totals.dtype, "C", False)
    section(result, axis, 0, 1)[...] = identity
    section(result, axis, 1, count)[...] = totals
    return result


reduction(np.cumsum)(_cumulative_of(np.add, False))
reduction(np.cumprod)(_cumulative_of(np.multiply, False))
implements(np.nancumsum, each=is_definite)(_cumulative_of(np.add, True))
implements(np.nancumprod, each=is_definite)(_cumulative_of(np.multiply, True))
if hasattr(np, "cumulative_sum"):  # since NumPy 2.1
    implements(np.cumulative_sum, each=is_definite)(_standard_form_of(np.add))
    implements(np.cumulative_prod, each=is_definite)(_standard_form_of(np.multiply))
