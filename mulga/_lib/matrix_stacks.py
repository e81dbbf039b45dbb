"""What products, factorisations and transforms share: views of stacks, dtypes, and results."""

from typing import Any

import numpy as np

from mulga._lib.axes import picked, removed
from mulga._lib.broadcasting import element
from mulga._lib.intrinsics import broadcast_shape, cast, evaluate, length, make_view, type_of
from mulga._lib.kinds import is_array
from mulga._lib.loops import copy_as, copy_into
from mulga._lib.options import numpy_dtype
from mulga._lib.shapes import same_shape, transposed
from mulga._lib.ufuncs import scalar_type
from mulga.errors import TypingError


def _promoted(arrays: Any) -> Any:
    dtypes = [numpy_dtype(t) for t in arrays]
    if any(dtype.kind not in "biufc" for dtype in dtypes):
        raise TypingError(f"linear algebra needs arrays of numbers, not {arrays}")
    return scalar_type(np.result_type(*dtypes))


def common_dtype(*arrays: Any) -> Any:
    """`np.result_type` of the arrays. A constant."""
    return evaluate(_promoted, type_of(arrays))


def real_dtype(dtype: Any) -> Any:
    """For `evaluate`: the type of the parts of a float or complex type."""
    return scalar_type(np.finfo(dtype.name).dtype)


def complex_dtype(dtype: Any) -> Any:
    """For `evaluate`: the complex type as precise as a float or complex type."""
    return scalar_type(np.result_type(dtype.name, np.complex64))


def stack_of(a: Any, core_rank: Any) -> Any:
    """A view that only serves for its shape, which is that of `a` without its last axes."""
    rank = a.ndim - core_rank
    return make_view(a, 0, a.shape[:rank], a.strides[:rank], "A")


def stack_shape(a: Any, a_rank: Any, b: Any, b_rank: Any) -> Any:
    """What two stacks of cores of these ranks broadcast to. Raises if they don't."""
    return broadcast_shape(stack_of(a, a_rank), stack_of(b, b_rank))


def matrices_transposed(a: Any) -> Any:
    """A view with the last two axes swapped."""
    if a.ndim == 2:
        return transposed(a)
    return make_view(a, 0, _last_swapped(a.shape), _last_swapped(a.strides), "A")


def _last_swapped(values: Any) -> Any:
    return values[:-2] + (values[-1], values[-2])


def moved_last(a: Any, axes: Any) -> Any:
    """A view with these distinct, checked axes behind the others."""
    shape = removed(a.shape, axes) + picked(a.shape, axes)
    return make_view(a, 0, shape, removed(a.strides, axes) + picked(a.strides, axes), "A")


def moved_first(a: Any, axes: Any) -> Any:
    """A view with these distinct, checked axes ahead of the others."""
    shape = picked(a.shape, axes) + removed(a.shape, axes)
    return make_view(a, 0, shape, picked(a.strides, axes) + removed(a.strides, axes), "A")


def conjugated(a: Any) -> Any:
    """The complex conjugate, which for a real array is the array itself."""
    return np.conjugate(a) if type_of(a).dtype._kind == "c" else a


def as_result(a: Any, dtype: Any) -> Any:
    """A new array as a result of this dtype, which is a scalar if it has no axes."""
    if a.ndim == 0:
        return cast(element(a), dtype)
    return a if type_of(a).dtype == dtype else copy_as(a, dtype, "C")


def _check_output_type(out: Any, result: Any, casting: Any) -> None:
    if not is_array(out):
        raise TypingError(f"out must be an array, not {out}")
    if not out.mutable:
        raise TypingError(f"out must be writable, but is {out}")
    if not np.can_cast(result.name, out.dtype.name, casting):
        raise TypingError(f"the result is {result}, which an array of {out.dtype} cannot hold")


def check_output(out: Any, shape: Any, dtype: Any, casting: Any = "same_kind") -> None:
    """Raises unless an `out` argument can take a result of this shape and dtype."""
    evaluate(_check_output_type, type_of(out), dtype, casting)
    if out.ndim != length(shape) or not same_shape(out.shape, shape):
        raise ValueError(f"a result of shape {shape} does not fit an output of shape {out.shape}")


def delivered(result: Any, out: Any, casting: Any = "same_kind") -> Any:
    """A scalar or an array that `out` does not overlap, or else `out` with a copy of it."""
    if out is None:
        return result
    if type_of(result)._kind == "array":
        check_output(out, result.shape, type_of(result).dtype, casting)
        copy_into(out, result)
    else:
        check_output(out, (), type_of(result), casting)
        out[()] = result
    return out
