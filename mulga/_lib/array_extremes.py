"""The least and greatest elements along axes, and the range between them."""

from typing import Any

import numpy as np

from mulga._lib.array_sums import read_initial
from mulga._lib.intrinsics import cast, evaluate, refuse, type_of
from mulga._lib.kinds import is_definite
from mulga._lib.nested import as_array
from mulga._lib.reduce_axes import (
    count_along,
    deliver,
    map_totals,
    read_axes,
    read_where,
    reduce_axes,
)
from mulga._lib.reduction_support import computed, reduction
from mulga._lib.registry import implements
from mulga._lib.scalars import INF, NAN


def _neutral(step: Any, dtype: Any) -> Any:
    """The value that any element replaces."""
    rises = step in (np.maximum, np.fmax)
    if dtype._kind == "b":
        return not rises
    if dtype._kind in "iu":
        limits = np.iinfo(dtype.name)
        return limits.dtype.type(limits.min if rises else limits.max)
    bound = NAN if step in (np.fmin, np.fmax) else -INF if rises else INF
    return complex(bound, bound) if dtype._kind == "c" else bound


def _itself(x: Any, operand: Any) -> Any:
    return x


def _extremes(step: Any, a: Any, axes: Any, initial: Any, mask: Any = None) -> Any:
    dtype = type_of(a).dtype
    if initial is not None:
        start = read_initial(initial, dtype)
    elif mask is not None:
        raise ValueError("a least or greatest element with `where` needs `initial`")
    elif count_along(a, axes) == 0:
        raise ValueError("an empty selection has no least or greatest element")
    else:
        start = evaluate(_neutral, step, dtype)
    return reduce_axes(step, _itself, cast(start, evaluate(computed, dtype)), a, axes, 0, mask)


def _extreme_by(step: Any) -> Any:
    def extreme(
        a: Any,
        axis: Any = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        array = as_array(a)
        axes = read_axes(array, axis)
        totals = _extremes(step, array, axes, initial, read_where(array, where))
        return deliver(totals, type_of(array).dtype, axes, keepdims, out)

    return extreme


reduction(np.min)(_extreme_by(np.minimum))
reduction(np.max)(_extreme_by(np.maximum))
implements(np.amin, each=is_definite)(_extreme_by(np.minimum))
implements(np.amax, each=is_definite)(_extreme_by(np.maximum))
implements(np.nanmin, each=is_definite)(_extreme_by(np.fmin))
implements(np.nanmax, each=is_definite)(_extreme_by(np.fmax))


@implements(np.ptp, each=is_definite)
def ptp(a: Any, axis: Any = None, out: Any = None, keepdims: Any = False) -> Any:
    array = as_array(a)
    axes = read_axes(array, axis)
    dtype = type_of(array).dtype
    if type_of(out)._kind == "array" and type_of(out).dtype != dtype:
        refuse("the out argument of ptp() must have the array's dtype")
    high = _extremes(np.maximum, array, axes, None)
    low = _extremes(np.minimum, array, axes, None)
    return deliver(map_totals(np.subtract, high, low, dtype), dtype, axes, keepdims, out)
