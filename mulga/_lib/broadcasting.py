"""What goes before `map_elements`: checking shapes, making the result, and undoing overlap."""

from typing import Any

import numpy as np

from mulga._lib.assignment import may_overlap
from mulga._lib.intrinsics import address, allocate, evaluate, length, select, type_of
from mulga._lib.kinds import is_array, is_none
from mulga._lib.loops import copy_as
from mulga._lib.mapping import map_elements
from mulga._lib.shapes import same_shape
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


def broadcast_shape(*operands: Any) -> Any:
    """The shape that the arrays among the operands broadcast to. Raises if there is none."""
    if length(operands) == 0:
        return ()
    rest = broadcast_shape(*operands[1:])
    if type_of(operands[0])._kind != "array":
        return rest
    own = operands[0].shape
    shape, fits = _joined(own, rest)
    if not fits:
        raise ValueError(f"the shapes {own} and {rest} do not broadcast together")
    return shape


def _joined(a: Any, b: Any) -> Any:
    if length(a) == 0 or length(b) == 0:
        return a + b, True
    shape, fits = _joined(a[:-1], b[:-1])
    last = select(a[-1] == 1, b[-1], a[-1])
    return shape + (last,), fits & ((b[-1] == last) | (b[-1] == 1))


def check_fits(out: Any, *operands: Any) -> None:
    """Raises unless the operands broadcast to the shape of `out`."""
    shape = broadcast_shape(out, *operands)
    if length(shape) > out.ndim or not same_shape(shape, out.shape):
        raise ValueError(f"a result of shape {shape} does not fit an output of shape {out.shape}")


def _result_layout(operands: Any) -> str:
    layouts = {t.layout for t in operands if is_array(t) and t.ndim > 1}
    return "F" if layouts == {"F"} else "C"


def new_result(dtype: Any, *operands: Any) -> Any:
    """An unfilled array of the broadcast shape, in the operands' memory order."""
    layout = evaluate(_result_layout, type_of(operands))
    return allocate(broadcast_shape(*operands), dtype, layout, False)


def detached(operands: Any, out: Any) -> Any:
    """The operands, safe from stores to `out`: 0-d arrays are read, and overlapping ones copied.

    `out` is None for a new array.
    """
    if length(operands) == 0:
        return ()
    x = element(operands[0])
    if out is not None and type_of(x)._kind == "array" and _is_overwritten(x, out):
        x = copy_as(x, x.dtype, "F" if type_of(x).layout == "F" else "C")
    return (x,) + detached(operands[1:], out)


def _is_overwritten(x: Any, out: Any) -> Any:
    """Whether a store to `out` could change an element of `x` that is still to be read."""
    if x.ndim != out.ndim or x.itemsize != out.itemsize:
        return may_overlap(x, out)
    coincides = (address(x) == address(out)) & same_shape(
        x.shape + x.strides, out.shape + out.strides
    )
    return (not coincides) & may_overlap(x, out)


def map_arrays(kernel: Any, dtype: Any, out: Any, *operands: Any) -> Any:
    """The kernel's results, in `out` or, if that is None, in a new array of the dtype."""
    if out is None:
        result = new_result(dtype, *operands)
    else:
        check_fits(out, *operands)
        result = out
    map_elements(kernel, result, *detached(operands, out))
    return result


def map_to_pair(kernel: Any, dtypes: Any, outs: Any, *operands: Any) -> Any:
    """`map_arrays` for a kernel with two results."""
    first = _one_of_pair(dtypes[0], outs[0], outs[1], operands)
    second = _one_of_pair(dtypes[1], outs[1], outs[0], operands)
    map_elements(kernel, (first, second), *detached(detached(operands, outs[0]), outs[1]))
    return first, second


def _one_of_pair(dtype: Any, out: Any, other: Any, operands: Any) -> Any:
    if out is None:
        return new_result(dtype, other, *operands)
    check_fits(out, other, *operands)
    return out
