"""Arrays that are put together from pieces: select, piecewise, block and apply_along_axis."""

from typing import Any

import numpy as np

from mulga import types
from mulga._lib.axes import as_axis, counting
from mulga._lib.intrinsics import allocate, evaluate, length, refuse, type_of
from mulga._lib.kinds import is_definite, is_tuple
from mulga._lib.nested import as_array
from mulga._lib.operands import as_operand, as_operands
from mulga._lib.positions import digits_of
from mulga._lib.promotion import result_dtype
from mulga._lib.registry import implements
from mulga._lib.shapes import product
from mulga._lib.views import with_rank
from mulga.errors import TypingError


def _common_dtype(operands: Any) -> Any:
    return result_dtype(*operands)


def _check_condition(condition: Any) -> None:
    if np.result_type(condition).kind != "b":
        raise TypeError("each condition must be a bool array")


@implements(np.select, each=is_definite)
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    if length(condlist) != length(choicelist):
        raise ValueError("there must be as many choices as conditions")
    if length(condlist) == 0:
        raise ValueError("np.select() needs at least one condition")
    if type_of(condlist)._kind != "tuple" or type_of(choicelist)._kind != "tuple":
        return _select_in_loop(condlist, choicelist, as_operand(default))
    choices = as_operands(choicelist + (default,))
    dtype = evaluate(_common_dtype, type_of(choices))
    return np.asarray(_first_chosen(as_operands(condlist), choices, dtype), dtype)


def _as_dtype(choice: Any, dtype: Any) -> Any:
    return np.asarray(choice, dtype) if type_of(choice)._kind == "array" else dtype.type(choice)


def _first_chosen(conditions: Any, choices: Any, dtype: Any) -> Any:
    """The last choice is the default."""
    choice = _as_dtype(choices[0], dtype)
    if length(conditions) == 0:
        return choice
    _check_condition(conditions[0])
    return np.where(conditions[0], choice, _first_chosen(conditions[1:], choices[1:], dtype))


def _select_in_loop(conditions: Any, choices: Any, default: Any) -> Any:
    """For sequences whose length is only known at run time."""
    last = length(conditions) - 1
    dtype = np.result_type(choices[last], default)
    result = _first_chosen((conditions[last],), (choices[last], default), dtype)
    for i in range(last - 1, -1, -1):
        result = _first_chosen((conditions[i],), (choices[i], result), dtype)
    return np.asarray(result)


@implements(np.piecewise, each=is_definite)
def piecewise(x: Any, condlist: Any, funclist: Any, *args: Any) -> Any:
    if type_of(x)._kind != "array" or x.ndim == 0 or type_of(funclist)._kind != "tuple":
        refuse("np.piecewise() takes an array with axes, and its functions in a list display")
    given = condlist if type_of(condlist)._kind == "tuple" else (condlist,)
    conditions = _masks(given, x.ndim)
    if length(funclist) == length(conditions) + 1:
        conditions = conditions + (~_any_of(conditions),)
    if length(funclist) != length(conditions):
        raise ValueError("there must be as many functions as conditions, or one more")
    result = np.zeros_like(x)
    _fill_pieces(result, x, conditions, funclist, args)
    return result


def _masks(conditions: Any, ndim: Any) -> Any:
    if length(conditions) == 0:
        return ()
    mask = np.asarray(conditions[0], np.bool_)
    if mask.ndim != ndim:
        refuse("each condition of np.piecewise() must have the shape of x")
    return (mask,) + _masks(conditions[1:], ndim)


def _any_of(masks: Any) -> Any:
    return masks[0] if length(masks) == 1 else masks[0] | _any_of(masks[1:])


def _fill_pieces(result: Any, x: Any, masks: Any, functions: Any, args: Any) -> None:
    if length(masks) == 0:
        return
    if type_of(functions[0])._kind not in ("object", "function"):
        result[masks[0]] = functions[0]
    else:
        values = x[masks[0]]
        if length(values) > 0:
            result[masks[0]] = functions[0](values, *args)
    _fill_pieces(result, x, masks[1:], functions[1:], args)


def _depth(t: Any) -> int:
    if not is_tuple(t):
        return 0
    depths = set(map(_depth, t))
    if len(depths) != 1:
        raise TypingError("np.block() takes lists that are not empty, and are nested evenly")
    return depths.pop() + 1


def _highest_rank(t: Any) -> int:
    if is_tuple(t):
        return max(map(_highest_rank, t))
    return t.ndim if isinstance(t, types.Array) else 0


@implements(np.block, each=is_definite)
def block(arrays: Any) -> Any:
    depth = evaluate(_depth, type_of(arrays))
    if depth == 0:
        return np.array(arrays)
    return _joined(arrays, depth, max(depth, evaluate(_highest_rank, type_of(arrays))))


def _joined(blocks: Any, depth: Any, ndim: Any) -> Any:
    if depth == 0:
        return with_rank(as_array(blocks), ndim)
    return np.concatenate(_each_joined(blocks, depth - 1, ndim), -depth)


def _each_joined(blocks: Any, depth: Any, ndim: Any) -> Any:
    if length(blocks) == 0:
        return ()
    return (_joined(blocks[0], depth, ndim),) + _each_joined(blocks[1:], depth, ndim)


@implements(np.apply_along_axis, each=is_definite)
def apply_along_axis(func1d: Any, axis: Any, arr: Any, *args: Any) -> Any:
    a = as_array(arr)
    along = as_axis(axis, a.ndim)
    rows = np.moveaxis(a, along, -1)
    outer = rows.shape[:-1]
    if product(outer) == 0:
        raise ValueError("cannot apply a function along an axis while another has length 0")
    first = as_operand(func1d(rows[digits_of(0, outer)], *args))
    inner = np.shape(first)
    result = allocate(outer + inner, np.result_type(first), "C", False)
    result[digits_of(0, outer)] = first
    for position in range(1, product(outer)):
        index = digits_of(position, outer)
        result[index] = func1d(rows[index], *args)
    if length(inner) == 0:
        return result
    own = counting(length(inner))
    return np.moveaxis(result, _shifted(own, length(outer)), _shifted(own, along))


def _shifted(axes: Any, offset: Any) -> Any:
    return () if length(axes) == 0 else (axes[0] + offset,) + _shifted(axes[1:], offset)
