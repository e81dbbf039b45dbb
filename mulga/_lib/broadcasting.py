"""Elementwise operations on arrays: checking the shapes, making the result, and the sweep.

An *operand* is an array, or any other value, which each call of the kernel gets as it is.
"""

from typing import Any

import numpy as np

from mulga._lib.intrinsics import allocate, broadcast_shape, evaluate, length, sweep, type_of
from mulga._lib.kinds import is_array, is_none
from mulga._lib.shapes import broadcasts_to
from mulga.errors import TypingError


def has_axes(*operands: Any) -> bool:
    """For choosers: whether any is an array of rank 1 or more."""
    return any(is_array(t) and t.ndim > 0 for t in operands)


def element_types(*operands: Any) -> tuple[Any, ...]:
    """For choosers: the types, with an array's element in its place."""
    return tuple(t.dtype if is_array(t) else t for t in operands)


def check_out(out: Any, result: Any) -> None:
    """For choosers: refuses an `out` argument that cannot take results of this type."""
    if is_none(out):
        return
    if not is_array(out):
        raise TypingError(f"out must be an array, not {out}")
    if not np.can_cast(result.name, out.dtype.name, "same_kind"):
        raise TypingError(f"the result is {result}, which an array of {out.dtype} cannot hold")


def element(x: Any) -> Any:
    """The only element of a 0-d array, and anything else as it is."""
    return x[()] if type_of(x)._kind == "array" and x.ndim == 0 else x


def check_fits(out: Any, *operands: Any) -> None:
    """Raises unless the operands broadcast to the shape of `out`."""
    if length(operands) == 0:
        return
    x = operands[0]
    if type_of(x)._kind == "array" and (x.ndim > out.ndim or not broadcasts_to(x.shape, out.shape)):
        raise ValueError(f"an operand of shape {x.shape} does not fit an output of {out.shape}")
    check_fits(out, *operands[1:])


def _result_layout(operands: Any) -> str:
    layouts = {t.layout for t in operands if is_array(t) and t.ndim > 1}
    return "F" if layouts == {"F"} else "C"


def new_result(dtype: Any, *operands: Any) -> Any:
    """An unfilled array of the broadcast shape, in the operands' memory order."""
    layout = evaluate(_result_layout, type_of(operands))
    return allocate(broadcast_shape(*operands), dtype, layout, False)


def map_arrays(kernel: Any, dtype: Any, out: Any, *operands: Any) -> Any:
    """The kernel's results, in `out` or, if that is None, in a new array of the dtype."""
    if out is None:
        result = new_result(dtype, *operands)
    else:
        check_fits(out, *operands)
        result = out
    sweep(kernel, result.shape, (("write", result),), *operands)
    return result


def map_to_pair(kernel: Any, dtypes: Any, outs: Any, *operands: Any) -> Any:
    """`map_arrays` for a kernel with two results."""
    first = _one_of_pair(dtypes[0], outs[0], outs[1], operands)
    second = _one_of_pair(dtypes[1], outs[1], outs[0], operands)
    check_fits(first, second)
    check_fits(second, first)
    sweep(kernel, first.shape, (("write", first), ("write", second)), *operands)
    return first, second


def _one_of_pair(dtype: Any, out: Any, other: Any, operands: Any) -> Any:
    if out is None:
        return new_result(dtype, other, *operands)
    check_fits(out, *operands)
    return out
