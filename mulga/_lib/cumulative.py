"""Running sums and products along an axis."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axis
from mulga._lib.intrinsics import cast, length, make_view, select, strictly, type_of
from mulga._lib.kinds import is_definite
from mulga._lib.loops import copy_as
from mulga._lib.nested import as_array
from mulga._lib.reduce_axes import copied_to
from mulga._lib.reduction_support import chosen_dtype, reduction, sum_dtype
from mulga._lib.registry import implements
from mulga._lib.shapes import flat, product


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


def _without_nan(a: Any, substitute: Any) -> Any:
    result = copy_as(a, type_of(a).dtype, "C")
    elements = flat(result)
    for i in range(length(elements)):
        x = elements[i]
        elements[i] = select(x != x, cast(substitute, type_of(x)), x)
    return result


def _cumulative_of(step: Any, skips_nan: bool) -> Any:
    identity = step.identity

    def cumulative(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        array = strictly(_without_nan, as_array(a), identity) if skips_nan else as_array(a)
        copy = copy_as(array, chosen_dtype(array, dtype, sum_dtype), "C")
        result = flat(copy) if axis is None or copy.ndim == 0 else copy
        strictly(_scan, step, result, 0 if axis is None else as_axis(axis, result.ndim))
        return copied_to(out, result)

    return cumulative


reduction(np.cumsum)(_cumulative_of(np.add, False))
reduction(np.cumprod)(_cumulative_of(np.multiply, False))
implements(np.nancumsum, each=is_definite)(_cumulative_of(np.add, True))
implements(np.nancumprod, each=is_definite)(_cumulative_of(np.multiply, True))
