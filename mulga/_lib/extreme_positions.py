"""The positions of the least and greatest elements along an axis."""

from typing import Any

import numpy as np

from mulga._lib.axes import copies_of, removed
from mulga._lib.broadcasting import element
from mulga._lib.intrinsics import (
    allocate,
    cast,
    evaluate,
    length,
    make_view,
    refuse,
    select,
    strictly,
    sweep,
    type_of,
)
from mulga._lib.kinds import is_definite
from mulga._lib.loops import fill
from mulga._lib.nested import as_array
from mulga._lib.reduce_axes import count_along, deliver, read_axes, reduce_axes
from mulga._lib.reduction_support import computed, converted, reduction, unless_nan
from mulga._lib.registry import implements
from mulga._lib.scalars import INF
from mulga.types import boolean, int64


def _is_number(x: Any, operand: Any) -> Any:
    return x == x


def _keep_better(
    best: Any, found: Any, seen: Any, beats: Any, kernel: Any, x: Any, worst: Any
) -> Any:
    value = kernel(x, worst)
    wins = (seen == 0) | ((best == best) & ((value != value) | beats(value, best)))
    return select(wins, value, best), select(wins, seen, found), seen + 1


def _search_complex(how: Any, kernel: Any, a: Any, positions: Any, worst: Any) -> None:
    best = allocate(positions.shape, type_of(worst), "C", True)
    seen = allocate(positions.shape, int64, "C", True)
    fill(positions, 0)
    outputs = (("update", best), ("update", positions), ("update", seen))
    sweep(
        _keep_better, a.shape, outputs, np.less if how == "argmin" else np.greater, kernel, a, worst
    )


def _search(how: Any, kernel: Any, a: Any, axes: Any, worst: Any) -> Any:
    """Totals of the position of the first best `kernel(element, worst)`, over one axis or all."""
    shape = removed(a.shape, axes)
    if length(axes) < a.ndim:
        a = np.moveaxis(a, axes[0], -1)
    positions = allocate(shape + copies_of(1, length(axes)), int64, "C", False)
    if type_of(worst)._kind == "c":
        _search_complex(how, kernel, a, positions, worst)
    else:
        sweep(kernel, a.shape, ((how, positions, worst),), a, worst)
    return element(make_view(positions, 0, shape, (), "C"))


def _position_by(how: str, worst: float | None) -> Any:
    """As in NumPy, the forms that skip NaN take it for the infinity that loses."""

    def position(a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Any:
        if type_of(axis)._kind == "tuple":
            refuse("axis must be an integer or None here, not a tuple")
        array = as_array(a)
        axes = read_axes(array, axis)
        dtype = evaluate(computed, type_of(array).dtype)
        if count_along(array, axes) == 0:
            raise ValueError("an empty selection has no least or greatest element")
        if worst is None or dtype._kind not in ("f", "c"):
            totals = strictly(_search, how, converted, array, axes, cast(0, dtype))
            return deliver(totals, int64, axes, keepdims, out)
        if not np.all(reduce_axes(np.logical_or, _is_number, cast(False, boolean), array, axes)):
            raise ValueError("a selection holds nothing but NaN")
        totals = strictly(_search, how, unless_nan, array, axes, cast(worst, dtype))
        return deliver(totals, int64, axes, keepdims, out)

    return position


reduction(np.argmin)(_position_by("argmin", None))
reduction(np.argmax)(_position_by("argmax", None))
implements(np.nanargmin, each=is_definite)(_position_by("argmin", INF))
implements(np.nanargmax, each=is_definite)(_position_by("argmax", -INF))
