"""The least and greatest elements along axes, their positions, and the range between them."""

from typing import Any

import numpy as np

from mulga._lib.array_sums import read_initial
from mulga._lib.intrinsics import cast, evaluate, refuse, select, type_of
from mulga._lib.kinds import is_definite
from mulga._lib.nested import as_array
from mulga._lib.reduce_axes import count_along, deliver, map_totals, read_axes, reduce_axes
from mulga._lib.reduction_support import computed, reduction
from mulga._lib.registry import implements
from mulga._lib.scalars import INF, INT64_MAX, NAN
from mulga.types import int64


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


def _itself(x: Any, operand: Any, position: Any) -> Any:
    return x


def _extremes(step: Any, a: Any, axes: Any, initial: Any) -> Any:
    dtype = type_of(a).dtype
    if initial is not None:
        start = read_initial(initial, dtype)
    elif count_along(a, axes) == 0:
        raise ValueError("an empty selection has no least or greatest element")
    else:
        start = evaluate(_neutral, step, dtype)
    return reduce_axes(step, _itself, cast(start, evaluate(computed, dtype)), a, axes)


def _extreme_by(step: Any) -> Any:
    def extreme(
        a: Any, axis: Any = None, out: Any = None, keepdims: Any = False, initial: Any = None
    ) -> Any:
        array = as_array(a)
        axes = read_axes(array, axis)
        totals = _extremes(step, array, axes, initial)
        return deliver(totals, type_of(array).dtype, axes, keepdims, out)

    return extreme


reduction(np.min)(_extreme_by(np.minimum))
reduction(np.max)(_extreme_by(np.maximum))
implements(np.amin, each=is_definite)(_extreme_by(np.minimum))
implements(np.amax, each=is_definite)(_extreme_by(np.maximum))
implements(np.nanmin, each=is_definite)(_extreme_by(np.fmin))
implements(np.nanmax, each=is_definite)(_extreme_by(np.fmax))


def _position_if_best(x: Any, best: Any, position: Any) -> Any:
    return select((x == best) | (x != x), position, INT64_MAX)


def _position_if_number(bound: float) -> Any:
    """As in NumPy, NaN counts as the infinity that loses, and so ties with it."""

    def kernel(x: Any, best: Any, position: Any) -> Any:
        return select((x == best) | ((x != x) & (best == bound)), position, INT64_MAX)

    return kernel


def _found(position: Any, operand: Any) -> Any:
    if position == INT64_MAX:
        raise ValueError("a selection holds nothing but NaN")
    return position


def _position_by(step: Any, kernel: Any) -> Any:
    skips_nan = step in (np.fmin, np.fmax)

    def position(a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Any:
        if type_of(axis)._kind == "tuple":
            refuse("axis must be an integer or None here, not a tuple")
        array = as_array(a)
        axes = read_axes(array, axis)
        # Two passes vectorise, where one that carries a value and its position would not.
        best = _extremes(step, array, axes, None)
        totals = reduce_axes(np.minimum, kernel, cast(INT64_MAX, int64), array, axes, best, True)
        if skips_nan:
            totals = map_totals(_found, totals, 0, int64)
        return deliver(totals, int64, axes, keepdims, out)

    return position


reduction(np.argmin)(_position_by(np.minimum, _position_if_best))
reduction(np.argmax)(_position_by(np.maximum, _position_if_best))
implements(np.nanargmin, each=is_definite)(_position_by(np.fmin, _position_if_number(INF)))
implements(np.nanargmax, each=is_definite)(_position_by(np.fmax, _position_if_number(-INF)))


@implements(np.ptp, each=is_definite)
def ptp(a: Any, axis: Any = None, out: Any = None, keepdims: Any = False) -> Any:
    array = as_array(a)
    axes = read_axes(array, axis)
    dtype = type_of(array).dtype
    high = _extremes(np.maximum, array, axes, None)
    low = _extremes(np.minimum, array, axes, None)
    return deliver(map_totals(np.subtract, high, low, dtype), dtype, axes, keepdims, out)
