"""Applies a stencil's function, which gets each array together with the current position.

The function is typed twice. The first time only notes its offsets and its result's type. If the
offsets are constants, they give the loops' bounds, and no access needs a check.
"""

import operator
from typing import Any

import numpy as np

from mulga import types
from mulga._lib.axes import copies_of, section
from mulga._lib.intrinsics import (
    allocate,
    evaluate,
    field,
    is_constant,
    length,
    make_range,
    make_slice,
    make_struct,
    parameters_of,
    type_of,
    type_of_call,
)
from mulga._lib.kinds import is_array, is_definite, is_none, is_scalar, is_tuple
from mulga._lib.loops import fill
from mulga._lib.registry import implements, implements_method, overload, overload_attribute
from mulga._lib.scalars import to_index
from mulga._lib.shapes import same_shape
from mulga._ufuncs.stencil import standard_positions
from mulga._vectorize import stencil as decorator
from mulga.errors import TypingError


class _Relative(types._Struct):
    """An array, a position in it, the array's number among the arguments, and a mode.

    The mode is a `_Survey` while the offsets are being noted. After that it is None if they are
    known to be within the array, and else `...`.
    """

    @property
    def name(self) -> str:
        return f"relatively indexed {self._fields[0]}"


class _Survey:
    """What a function does with its arrays."""

    def __init__(self, ndim: int) -> None:
        self.reach = [(0, 0)] * ndim
        self.is_constant = True
        self.indexed: set[int] = set()


def _note_array(survey: _Survey, number: tuple[None, ...]) -> None:
    survey.indexed.add(len(number))


def _note_offsets(survey: _Survey, axis: int, first: int, last: int) -> None:
    low, high = survey.reach[axis]
    survey.reach[axis] = (min(low, first), max(high, last))


def _note_variable(survey: _Survey) -> None:
    survey.is_constant = False


# Inside the function


@overload(operator.getitem)
def choose_getitem(a: Any, index: Any, /) -> Any:
    if not isinstance(a, _Relative):
        return None
    parts = tuple(index) if is_tuple(index) else (index,)
    fields: Any = a._fields
    array, position = fields[:2]
    if not len(parts) == array.ndim == len(position):
        raise TypingError(
            f"a stencil over {len(position)} dimension(s) needs as many offsets and axes, but "
            f"this indexes {array} with {len(parts)}: list other arrays in standard_indexing"
        )
    for part in parts:
        is_bounded = isinstance(part, types.SliceType) and not any(map(is_none, part._key[:2]))
        if not (is_bounded or isinstance(part, types.Integer)):
            raise TypingError(f"an offset must be an integer or a slice with both ends, not {part}")
    return _getitem


def _getitem(a: Any, index: Any) -> Any:
    array, position, mode = field(a, 0), field(a, 1), field(a, 3)
    parts = index if type_of(index)._kind == "tuple" else (index,)
    if mode is not None and mode is not ...:
        evaluate(_note_array, mode, field(a, 2))
        _note(mode, parts, 0)
    return array[_absolute(parts, position, array.shape, mode)]


def _note(survey: Any, parts: Any, axis: Any) -> None:
    if axis == length(parts):
        return
    part = parts[axis]
    is_slice = type_of(part)._kind == "slice"
    first, last = (part.start, part.stop - 1) if is_slice else (part, part)
    if is_constant(first) and is_constant(last):
        evaluate(_note_offsets, survey, axis, first, last)
    else:
        evaluate(_note_variable, survey)
    _note(survey, parts, axis + 1)


def _absolute(parts: Any, position: Any, shape: Any, mode: Any) -> Any:
    if length(parts) == 0:
        return ()
    part, here, size = parts[0], position[0], shape[0]
    if type_of(part)._kind == "slice":
        start, stop = here + part.start, here + part.stop
        if part.step is not None and part.step <= 0:
            raise ValueError("a slice in a stencil must have a positive step")
        if (start < 0) | (stop < 0) | (stop > size):
            raise IndexError(f"the offsets {part.start}:{part.stop} leave the stencil's array")
        index = make_slice(start, stop, part.step)
    else:
        index = here + to_index(part)
        if mode is not None and ((index < 0) | (index >= size)):
            raise IndexError(f"the offset {part} leaves the stencil's array: widen neighborhood")
    return (index,) + _absolute(parts[1:], position[1:], shape[1:], mode)


@overload(operator.setitem)
def choose_setitem(a: Any, index: Any, value: Any, /) -> Any:
    if isinstance(a, _Relative):
        raise TypingError("a stencil cannot assign to its arrays: it returns the new element")


@implements(len, each=lambda t: isinstance(t, _Relative))
def len_(obj: Any, /) -> Any:
    return len(field(obj, 0))


for _name, _getter in {
    "shape": lambda a: field(a, 0).shape,
    "size": lambda a: field(a, 0).size,
    "ndim": lambda a: field(a, 0).ndim,
    "dtype": lambda a: field(a, 0).dtype,
}.items():
    overload_attribute(_Relative, _name)(lambda a, getter=_getter: getter)


# Around the function


def implementation_of(stencil: Any) -> Any:
    """The function of a `StencilFunc`'s arguments, its `out`, and the call's neighborhood."""
    function, declared = stencil.py_func, stencil._declared
    cval, standard = stencil._cval, stencil._standard

    def publish(survey: _Survey) -> None:
        stencil.neighborhood = declared or tuple(survey.reach)

    def run(args: Any, out: Any, neighborhood: Any) -> Any:
        reach = declared if neighborhood is None else neighborhood
        return apply(function, standard, reach, cval, args, out, publish)

    return run


def chooser_for(stencil: Any) -> Any:
    """The chooser of a call of a `StencilFunc`."""
    run = implementation_of(stencil)

    def call(*args: Any, out: Any = None, neighborhood: Any = None) -> Any:
        return run(args, out, neighborhood)

    def choose(*args: Any, out: Any = None, neighborhood: Any = None) -> Any:
        return call if all(map(is_definite, (*args, out))) else None

    return choose


class _Stencil(types._Struct):
    """One that compiled code makes: a function, `standard_indexing`, `neighborhood` and `cval`."""

    name = "stencil"


@implements(decorator)
def make_stencil(
    function: Any, /, *, neighborhood: Any = None, cval: Any = None, standard_indexing: Any = ()
) -> Any:
    evaluate(standard_positions, parameters_of(function), standard_indexing)
    return make_struct(_Stencil, function, standard_indexing, neighborhood, cval)


@implements_method(_Stencil, "__call__")
def call_stencil(stencil: Any, *args: Any, out: Any = None) -> Any:
    function = field(stencil, 0)
    standard = evaluate(standard_positions, parameters_of(function), field(stencil, 1))
    return apply(function, standard, field(stencil, 2), field(stencil, 3), args, out, None)


def _start_survey(args: Any, out: Any, neighborhood: Any) -> _Survey:
    if not (len(args) and is_array(args[0]) and args[0].ndim):
        raise TypingError("the first argument of a stencil must be an array of rank 1 or more")
    ndim = args[0].ndim
    if not (is_none(out) or (is_array(out) and out.ndim == ndim)):
        raise TypingError(f"out must be an array of rank {ndim}, not {out}")
    if not is_none(neighborhood) and len(neighborhood) != ndim:
        raise TypingError(
            f"the neighborhood has {len(neighborhood)} dimension(s), but the array has {ndim}"
        )
    return _Survey(ndim)


def _element_for(result: Any, out: Any, cval: Any) -> Any:
    """The type of the output's elements."""
    if not is_scalar(result):
        raise TypingError(f"a stencil's function must return one number, but returns {result}")
    element = types._scalar(result._code) if is_none(out) else out.dtype
    if getattr(cval, "_kind", None) == "c" and element._kind != "c":
        raise TypingError(f"cval is complex, but the stencil's elements are {element}")
    return element


def _found_reach(survey: _Survey) -> Any:
    if not survey.is_constant:
        raise TypingError(
            "this stencil has an offset that is no constant, so it needs the option neighborhood"
        )
    return tuple(survey.reach)


def _mode_within(survey: _Survey, neighborhood: Any) -> Any:
    pairs = zip(survey.reach, neighborhood)
    is_inside = all(min(a, 0) <= low and high <= max(b, 0) for (low, high), (a, b) in pairs)
    return None if survey.is_constant and is_inside else ...


def _indexed(survey: _Survey) -> tuple[int, ...]:
    return tuple(sorted(survey.indexed - {0}))


def apply(
    function: Any, standard: Any, neighborhood: Any, cval: Any, args: Any, out: Any, publish: Any
) -> Any:
    """`standard` has constant positions. `publish` is None, or a Python function of the survey."""
    survey = evaluate(_start_survey, type_of(args), type_of(out), type_of(neighborhood))
    shape = args[0].shape
    trial = _at(args, copies_of(0, length(shape)), standard, survey, ())
    element = evaluate(_element_for, type_of_call(function, *trial), type_of(out), type_of(cval))
    if neighborhood is None:
        reach, mode = evaluate(_found_reach, survey), None
    elif is_constant(neighborhood):
        reach, mode = neighborhood, evaluate(_mode_within, survey, neighborhood)
    else:
        reach, mode = neighborhood, ...
    if publish is not None:
        evaluate(publish, survey)

    _check_sizes(args, evaluate(_indexed, survey))
    if out is None:
        result = allocate(shape, element, "C", False)
    elif same_shape(out.shape, shape):
        result = out
    else:
        raise ValueError(f"out has the shape {out.shape}, but the stencil's array has {shape}")
    if out is None or cval is not None:
        _fill_border(result, reach, 0 if cval is None else _checked_cval(cval, element), 0)
    _fill_inside(function, standard, mode, args, result, reach, ())
    return result


def _at(args: Any, position: Any, standard: Any, mode: Any, number: Any) -> Any:
    """The function's arguments. `number` has a None for each that has been dealt with."""
    if length(args) == 0:
        return ()
    x = args[0]
    if type_of(x)._kind == "array" and not evaluate(operator.contains, standard, length(number)):
        x = make_struct(_Relative, x, position, number, mode)
    return (x,) + _at(args[1:], position, standard, mode, (*number, None))


def _check_sizes(args: Any, positions: Any) -> None:
    if length(positions) == 0:
        return
    own, first = args[positions[0]].shape, args[0].shape
    if not _covers(own, first):
        raise ValueError(f"a stencil's array of shape {own} is smaller than its first, of {first}")
    _check_sizes(args, positions[1:])


def _covers(shape: Any, other: Any) -> Any:
    return length(shape) == 0 or (shape[0] >= other[0]) & _covers(shape[1:], other[1:])


def _checked_cval(cval: Any, element: Any) -> Any:
    if element._kind not in ("f", "c") and np.real(element(cval)) != cval:
        raise ValueError(f"cval is {cval}, which the stencil's {element.name} cannot hold")
    return cval


def _inside(size: Any, offsets: Any) -> Any:
    """The positions along an axis from which all the offsets stay within it."""
    return max(-to_index(offsets[0]), 0), size - max(to_index(offsets[1]), 0)


def _fill_border(result: Any, reach: Any, value: Any, axis: Any) -> None:
    if axis == result.ndim:
        return
    size = result.shape[axis]
    start, stop = _inside(size, reach[axis])
    fill(section(result, axis, 0, min(start, size)), value)
    fill(section(result, axis, max(stop, 0), size - max(stop, 0)), value)
    _fill_border(result, reach, value, axis + 1)


def _fill_inside(
    function: Any, standard: Any, mode: Any, args: Any, result: Any, reach: Any, position: Any
) -> None:
    axis = length(position)
    if axis < result.ndim:
        start, stop = _inside(args[0].shape[axis], reach[axis])
        for i in make_range(start, stop, 1, axis == 0):
            _fill_inside(function, standard, mode, args, result, reach, (*position, i))
    else:
        result[position] = function(*_at(args, position, standard, mode, ()))
