"""np.einsum with constant subscripts.

Pairs of operands that form matrix products are multiplied as such. What remains is one product of
broadcast views and one sum, which fuse. einsum_plans.py says what terms and labels are.
"""

from typing import Any

import numpy as np

from mulga import types
from mulga._lib.broadcasting import element
from mulga._lib.contractions import contract
from mulga._lib.einsum_plans import (
    keeps_order,
    plan_product,
    plan_sum,
    positions_of,
    read_subscripts,
)
from mulga._lib.intrinsics import evaluate, length, make_view, refuse, select, type_of
from mulga._lib.kinds import is_definite
from mulga._lib.matrix_stacks import common_dtype, delivered
from mulga._lib.nested import as_arrays
from mulga._lib.numpy_loops import broadcast_strides
from mulga._lib.options import dtype_or, read_order
from mulga._lib.registry import implements
from mulga.errors import TypingError


def _merged_axis(a: Any, axes: Any) -> Any:
    """The length and the stride of the diagonal along these axes, of which there may be none."""
    if length(axes) == 0:
        return 1, 0
    count, stride = _merged_axis(a, axes[1:])
    if length(axes) > 1 and a.shape[axes[0]] != count:
        raise ValueError("axes of one operand that share a subscript must have the same length")
    return a.shape[axes[0]], stride + a.strides[axes[0]]


def _axes_for(a: Any, term: Any, wanted: Any) -> Any:
    if length(wanted) == 0:
        return (), ()
    count, stride = _merged_axis(a, evaluate(positions_of, wanted[0], term))
    shape, strides = _axes_for(a, term, wanted[1:])
    return (count,) + shape, (stride,) + strides


def _arranged(a: Any, term: Any, wanted: Any) -> Any:
    """A view with the wanted term, which has each of the array's labels once, and maybe others."""
    shape, strides = _axes_for(a, term, wanted)
    layout = type_of(a).layout if evaluate(keeps_order, term, wanted) else "A"
    return make_view(a, 0, shape, strides, layout)


def _converted(a: Any, dtype: Any) -> Any:
    return a if type_of(a).dtype == dtype else a.astype(dtype)


def _product(arrays: Any, terms: Any, labels: Any, dtype: Any) -> Any:
    last = _converted(_arranged(arrays[-1], terms[-1], labels), dtype)
    if length(arrays) == 1:
        return last
    return np.multiply(_product(arrays[:-1], terms[:-1], labels, dtype), last)


def _sum_products(arrays: Any, terms: Any, output: Any, dtype: Any) -> Any:
    labels, axes, remaining = evaluate(plan_sum, terms, output)
    result = _product(arrays, terms, labels, dtype)
    if length(axes) > 0:
        if dtype == types.boolean:
            result = np.any(result, axis=axes)
        else:
            result = np.sum(result, axis=axes, dtype=dtype)
    return element(result) if length(output) == 0 else _arranged(result, remaining, output)


def _joined(first: Any, second: Any) -> Any:
    """The lengths that two lists of axes with the same labels broadcast to."""
    if length(first) == 0:
        return ()
    count = select(first[0] == 1, second[0], first[0])
    if (second[0] != count) & (second[0] != 1):
        raise ValueError(f"axes of lengths {first[0]} and {second[0]} share a subscript")
    return (count,) + _joined(first[1:], second[1:])


def _stretched(a: Any, shape: Any) -> Any:
    return make_view(a, 0, shape, broadcast_strides(a.shape, a.strides, a.ndim), "A")


def _multiply_pair(arrays: Any, terms: Any, plan: Any, dtype: Any) -> Any:
    first, second, stack, rows, summed, columns = plan
    # This also sums over the labels that only one operand has.
    a = _sum_products((arrays[first],), (terms[first],), stack + rows + summed, dtype)
    b = _sum_products((arrays[second],), (terms[second],), stack + summed + columns, dtype)
    a_split = length(stack) + length(rows)
    b_split = length(stack) + length(summed)
    outer = _joined(a.shape[: length(stack)], b.shape[: length(stack)])
    inner = _joined(a.shape[a_split:], b.shape[length(stack) : b_split])
    left = _stretched(a, outer + a.shape[length(stack) : a_split] + inner)
    right = _stretched(b, outer + inner + b.shape[b_split:])
    return contract(left, right, length(stack), length(summed), dtype), stack + rows + columns


def _without_pair(values: Any, first: Any, second: Any) -> Any:
    if first > second:
        return _without_pair(values, second, first)
    return values[:first] + values[first + 1 : second] + values[second + 1 :]


def _evaluate(arrays: Any, terms: Any, output: Any, dtype: Any) -> Any:
    plan = evaluate(plan_product, terms, output)
    if plan is None:
        return _sum_products(arrays, terms, output, dtype)
    product, term = _multiply_pair(arrays, terms, plan, dtype)
    other_arrays = _without_pair(arrays, plan[0], plan[1])
    other_terms = _without_pair(terms, plan[0], plan[1])
    return _evaluate((product,) + other_arrays, (term,) + other_terms, output, dtype)


def _checked_dtype(operands: Any, dtype: Any, casting: Any) -> Any:
    if not isinstance(casting, types.StringLiteral):
        raise TypingError(f"casting must be a constant string, not {casting}")
    if not isinstance(dtype, types._Scalar):
        raise TypingError("the dtype of einsum() must be a number in the machine's byte order")
    rule: Any = casting.literal_value
    for operand in operands:
        if not np.can_cast(operand.dtype.name, dtype.name, rule):
            raise TypingError(f"cannot cast {operand.dtype} to {dtype} by the rule '{rule}'")
    return dtype


def _check_optimize(optimize: Any) -> None:
    if not isinstance(optimize, (types.Boolean, types.StringLiteral)):
        raise TypingError(f"optimize must be a bool or a constant string, not {optimize}")


@implements(np.einsum, each=is_definite)
def einsum(
    subscripts: Any,
    /,
    *operands: Any,
    out: Any = None,
    dtype: Any = None,
    order: Any = "K",
    casting: Any = "safe",
    optimize: Any = False,
) -> Any:
    arrays = as_arrays(operands)
    parsed = evaluate(read_subscripts, type_of(subscripts), type_of(arrays))
    if type_of(parsed)._kind == "str":
        raise ValueError(parsed)
    evaluate(_check_optimize, type_of(optimize))
    layout = evaluate(read_order, type_of(order), "K", "CFK")
    if out is not None and type_of(out)._kind != "array":
        refuse("out must be an array")
    own = common_dtype(*arrays) if out is None else common_dtype(out, *arrays)
    element_type = evaluate(_checked_dtype, type_of(arrays), dtype_or(dtype, own), type_of(casting))
    terms, output = parsed
    result = _evaluate(arrays, terms, output, element_type)
    if length(output) == 0:
        return delivered(result, out, casting)
    if out is None:
        return result if layout == "K" else np.asarray(result, order=layout)
    # Of one operand the result may be a view, which `out` could overlap.
    return delivered(result.copy() if length(arrays) == 1 else result, out, casting)
