"""Reductions and running totals of times, by the same operations on their counts.

NaT is the least int64. It stays so when the counts are negated.
"""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axis
from mulga._lib.intrinsics import cast, evaluate, length, make_view, refuse, reinterpret, type_of
from mulga._lib.kinds import is_array, is_definite, is_time
from mulga._lib.registry import overload_special
from mulga._lib.shapes import product, same_shape
from mulga._lib.time_kernels import NAT, add
from mulga.types import int64


def _count_dtype(a: Any) -> str:
    return np.dtype("int64").newbyteorder("S" if a._swapped else "=").str


def _counts(a: Any) -> Any:
    return reinterpret(a, evaluate(_count_dtype, type_of(a)))


def _as_times(counts: Any, a: Any) -> Any:
    """A new array of counts, or one count, in the unit of the array `a`."""
    if type_of(counts)._kind == "array":
        return reinterpret(counts, type_of(a).dtype)
    return cast(counts, type_of(a).dtype)


def _deliver(result: Any, out: Any) -> Any:
    if out is None:
        return result
    if type_of(out)._kind != "array" or out.dtype != result.dtype:
        refuse("out must be an array of the result's dtype")
    if not same_shape(out.shape, np.shape(result)) or out.ndim != np.ndim(result):
        raise ValueError(f"out has the shape {out.shape}, not {np.shape(result)}")
    out[...] = result
    return out


def _register(implementation: Any, kinds: str, *targets: Any) -> None:
    """For an array of one of the kinds of time. The implementation also serves as the model."""

    def choose(*args: Any, **kwargs: Any) -> Any:
        a = args[0] if args else kwargs["a"]
        fits = is_array(a) and is_time(a.dtype) and a.dtype._kind in kinds
        return implementation if fits and all(map(is_definite, (*args, *kwargs.values()))) else None

    overload_special("time", *targets, model=implementation)(choose)


def _extreme_by(reduce: Any, sign: int) -> Any:
    def signed(counts: Any) -> Any:
        return counts if sign == 1 else -counts

    def extreme(
        a: Any, axis: Any = None, out: Any = None, keepdims: Any = False, initial: Any = None
    ) -> Any:
        counts = signed(_counts(a))
        if initial is None:
            best = reduce(counts, axis, keepdims=keepdims)
        else:
            start = signed(cast(cast(initial, type_of(a).dtype), int64))
            best = reduce(counts, axis, keepdims=keepdims, initial=start)
        return _deliver(_as_times(signed(best), a), out)

    return extreme


def _argmin(a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Any:
    return np.argmin(_counts(a), axis, out, keepdims=keepdims)


def _argmax(a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Any:
    return np.argmin(-_counts(a), axis, out, keepdims=keepdims)


def _ptp(a: Any, axis: Any = None, out: Any = None, keepdims: Any = False) -> Any:
    return np.subtract(np.max(a, axis, None, keepdims), np.min(a, axis, None, keepdims), out=out)


def _refuse_dtype(dtype: Any) -> None:
    if dtype is not None:
        refuse("a sum or a mean of timedelta64 values takes no dtype: use .astype() first")


def _sum(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: Any = False
) -> Any:
    _refuse_dtype(dtype)
    counts = _counts(a)
    total = np.sum(counts, axis, keepdims=keepdims)
    has_nat = np.min(counts, axis, keepdims=keepdims, initial=0) == NAT
    estimate = np.sum(counts, axis, np.float64, keepdims=keepdims)
    if np.any(((np.abs(estimate - total) > 2.0**63) | (total == NAT)) & ~has_nat):
        raise OverflowError("overflow in a sum of timedelta64 values")
    return _deliver(_as_times(np.where(has_nat, NAT, total), a), out)


def _mean(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: Any = False
) -> Any:
    total = _sum(a, axis, dtype, None, keepdims)
    return _deliver(total / (a.size // max(np.size(total), 1)), out)


def _cumsum(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
    _refuse_dtype(dtype)
    if axis is None or a.ndim == 0:
        return _cumsum(a.ravel(), 0 if axis is None else axis, None, out)
    along = as_axis(axis, a.ndim)
    counts = np.ascontiguousarray(_counts(a))
    totals = np.empty(a.shape, np.int64)
    steps = a.shape[along]
    inner = totals.strides[along] // totals.itemsize
    shape = (product(a.shape) // max(steps * inner, 1), steps, inner)
    _accumulate(make_view(totals, 0, shape, (), "C"), make_view(counts, 0, shape, (), "C"))
    return _deliver(_as_times(totals, a), out)


def _accumulate(totals: Any, counts: Any) -> None:
    """Along the middle one of three axes."""
    for block in range(length(counts)):
        for j in range(counts.shape[2]):
            total = cast(0, int64)
            for i in range(counts.shape[1]):
                total = add(total, counts[block, i, j])
                totals[block, i, j] = total


_register(_extreme_by(np.min, 1), "mM", np.min, np.amin, "min")
_register(_extreme_by(np.min, -1), "mM", np.max, np.amax, "max")
_register(_extreme_by(np.max, -1), "mM", np.nanmin)
_register(_extreme_by(np.max, 1), "mM", np.nanmax)
_register(_argmin, "mM", np.argmin, "argmin")
_register(_argmax, "mM", np.argmax, "argmax")
_register(_ptp, "mM", np.ptp)
_register(_sum, "m", np.sum, "sum")
_register(_mean, "m", np.mean, "mean")
_register(_cumsum, "m", np.cumsum, "cumsum")
