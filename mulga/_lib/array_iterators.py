"""np.ndindex, np.ndenumerate, pndindex and `array.flat`."""

import operator
from typing import Any

import numpy as np

from mulga import _threads, types
from mulga._lib.copies import raveled
from mulga._lib.intrinsics import (
    allocate,
    grid_state,
    length,
    make_grid,
    quotient,
    remainder,
    select,
    type_of,
    weaken,
)
from mulga._lib.kinds import is_array, is_definite
from mulga._lib.nested import as_array
from mulga._lib.registry import implements, overload, overload_attribute, overload_method
from mulga._lib.scalars import to_index
from mulga._lib.shapes import as_shape, flat, is_shape, product

_FLAT = "numpy.flatiter"


def _index_itself(state: Any, index: Any) -> Any:
    return index


def _element(a: Any, index: Any) -> Any:
    return a[index]


def _index_and_element(a: Any, index: Any) -> Any:
    return index, a[index]


def _register_indices(target: Any, parallel: bool) -> None:
    name = target.__name__

    def indices(*shape: Any) -> Any:
        extents = as_shape(shape[0] if length(shape) == 1 else shape)
        if length(extents) > 0 and min(extents) < 0:
            raise ValueError("negative dimensions are not allowed")
        return make_grid(name, _index_itself, None, extents, parallel)

    @overload(target)
    def choose(*shape: Any) -> Any:
        return indices if is_shape(shape[0] if len(shape) == 1 else types.Tuple(shape)) else None


_register_indices(np.ndindex, parallel=False)
_register_indices(_threads.pndindex, parallel=True)


@implements(np.ndenumerate, each=is_definite)
def ndenumerate(arr: Any) -> Any:
    a = as_array(arr)
    return make_grid("ndenumerate", _index_and_element, a, a.shape, False)


# array.flat


def _flat(a: Any) -> Any:
    elements = flat(a) if type_of(a).layout == "C" else a
    return make_grid(_FLAT, _element, elements, elements.shape, False)


@overload_attribute(types.Array, "flat")
def choose_flat(a: Any) -> Any:
    return _flat


def _is_flat(t: Any) -> bool:
    return isinstance(t, types._Other) and t.name == _FLAT


@implements(len, each=_is_flat)
def flat_length(elements: Any, /) -> Any:
    return weaken(length(elements))


def _unraveled(position: Any, shape: Any) -> Any:
    if length(shape) == 1:
        return (position,)
    return _unraveled(quotient(position, shape[-1]), shape[:-1]) + (remainder(position, shape[-1]),)


def _index_of(a: Any, position: Any) -> Any:
    """The index of the element that has this position in C order, which is checked."""
    size = product(a.shape)
    if (position < -size) | (position >= size):
        raise IndexError(f"index {position} is out of bounds for size {size}")
    return _unraveled(to_index(position) + select(position < 0, size, 0), a.shape)


def _positions(a: Any, key: Any) -> Any:
    """The positions that an integer, a slice or an array of integers selects, to loop over."""
    if type_of(key)._kind == "slice":
        return range(*key.indices(product(a.shape)))
    return raveled(key) if type_of(key)._kind == "array" else (key,)


def _get(elements: Any, key: Any) -> Any:
    a = grid_state(elements)
    return a[_index_of(a, key)]


def _gather(elements: Any, key: Any) -> Any:
    a = grid_state(elements)
    positions = _positions(a, key)
    shape = key.shape if type_of(key)._kind == "array" else (length(positions),)
    result = allocate(shape, a.dtype, "C", False)
    target = flat(result)
    for i, position in enumerate(positions):
        target[i] = a[_index_of(a, position)]
    return result


def _set(elements: Any, key: Any, value: Any) -> None:
    a = grid_state(elements)
    a[_index_of(a, key)] = value


def _scatter(elements: Any, key: Any, value: Any) -> None:
    """As in NumPy, the values repeat if there are too few."""
    a = grid_state(elements)
    values = raveled(as_array(value))
    if length(values) == 0:
        return
    source = 0
    for position in _positions(a, key):
        a[_index_of(a, position)] = values[source]
        source = select(source + 1 == length(values), 0, source + 1)


def _selects_several(key: Any) -> bool:
    if is_array(key):
        return key.ndim > 0 and isinstance(key.dtype, types.Integer)
    return isinstance(key, types.SliceType)


@overload(operator.getitem)
def choose_getitem(elements: Any, key: Any, /) -> Any:
    if _is_flat(elements) and isinstance(key, types.Integer):
        return _get
    return _gather if _is_flat(elements) and _selects_several(key) else None


@overload(operator.setitem)
def choose_setitem(elements: Any, key: Any, value: Any, /) -> Any:
    if _is_flat(elements) and isinstance(key, types.Integer):
        return _set
    return _scatter if _is_flat(elements) and _selects_several(key) else None


def _copy(elements: Any) -> Any:
    return grid_state(elements).flatten()


@overload_method(types._Other, "copy")
def choose_copy(elements: Any, /) -> Any:
    return _copy if _is_flat(elements) else None


def _set_flat(a: Any, name: Any, value: Any) -> None:
    _scatter(_flat(a), slice(None), value)


@overload(setattr)
def choose_set_flat(a: Any, name: Any, value: Any, /) -> Any:
    return _set_flat if is_array(a) and getattr(name, "literal_value", "") == "flat" else None
