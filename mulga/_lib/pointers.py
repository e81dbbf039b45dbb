"""C's pointers: `array.ctypes`, indexing, `carray` and `farray`."""

import operator
from typing import Any

from mulga import _foreign, types
from mulga._lib.intrinsics import (
    address,
    cast,
    field,
    length,
    make_struct,
    make_view,
    memory_at,
    pin,
    pointee,
    type_of,
    weaken,
)
from mulga._lib.kinds import is_integer, is_none
from mulga._lib.options import read_dtype
from mulga._lib.registry import overload, overload_attribute, overload_method, overload_special
from mulga._lib.shapes import is_shape, product
from mulga.errors import TypingError
from mulga.types import CPointer, RawPointer, _CFunction, uint64


def is_pointer(t: object) -> bool:
    return isinstance(t, types._Pointer)


def memory_of(pointer: Any) -> Any:
    """Of a pointer or a C function."""
    return field(pointer, 0 if type_of(pointer) == types.voidptr else 1)


def maker_of(t: Any) -> Any:
    """The library function that makes a pointer or a C function of this type from a memory."""
    cls = type(t)
    constant = t._fields[0]._value if cls is not RawPointer else None

    def make(memory: Any) -> Any:
        return make_struct(cls, memory) if constant is None else make_struct(cls, constant, memory)

    return make


def pointer_type_for(a: Any) -> Any:
    """The type of the address of an array's first element."""
    return types.voidptr if a._swapped else CPointer(a.dtype)


def _check_not_null(pointer: Any) -> None:
    if address(memory_of(pointer)) == 0:
        raise ValueError("NULL pointer access")


@overload_attribute(types.Array, "ctypes")
def choose_ctypes(a: Any) -> Any:
    make = maker_of(pointer_type_for(a))

    def ctypes(a: Any) -> Any:
        return make(pin(a))

    return ctypes


@overload_attribute(types._Pointer, "data")
def choose_data(pointer: Any) -> Any:
    return _data


def _data(pointer: Any) -> Any:
    return address(memory_of(pointer))


@overload_method(types._Pointer, "data_as")
def choose_data_as(pointer: Any, obj: Any) -> Any:
    target = _foreign.from_ctypes(obj._value) if obj._kind == "object" else None
    if not is_pointer(target):
        return None
    make = maker_of(target)

    def data_as(pointer: Any, obj: Any) -> Any:
        return make(memory_of(pointer))

    return data_as


@overload(operator.truth)
def choose_truth(pointer: Any) -> Any:
    return _is_not_null if isinstance(pointer, (types._Pointer, _CFunction)) else None


def _is_not_null(pointer: Any) -> Any:
    return address(memory_of(pointer)) != 0


@overload(operator.eq)
def choose_equal(a: Any, b: Any) -> Any:
    return _equal if is_pointer(a) and is_pointer(b) else None


def _equal(a: Any, b: Any) -> Any:
    return _data(a) == _data(b)


@overload(operator.ne)
def choose_unequal(a: Any, b: Any) -> Any:
    return _unequal if is_pointer(a) and is_pointer(b) else None


def _unequal(a: Any, b: Any) -> Any:
    return _data(a) != _data(b)


# Indexing


def _element(pointer: Any, index: Any, dtype: Any) -> Any:
    """As a 0-d array. As in C, a negative index counts back from the pointer."""
    _check_not_null(pointer)
    first = pointee(memory_of(pointer), dtype)
    return make_view(first, cast(index, types.int64) * first.itemsize, (), (), "C")


def _target_of(pointer: Any) -> Any:
    if not isinstance(pointer, CPointer) or is_none(pointer.dtype):
        raise TypingError("a void pointer cannot be indexed: use carray(pointer, shape, dtype)")
    return pointer.dtype


@overload(operator.getitem)
def choose_getitem(pointer: Any, index: Any) -> Any:
    if not is_pointer(pointer) or not is_integer(index):
        return None
    target = _target_of(pointer)
    if isinstance(target, types._Scalar):
        return lambda pointer, index: _element(pointer, index, target)[()]
    make = maker_of(target)
    return lambda pointer, index: make(memory_at(_element(pointer, index, uint64)[()]))


@overload(operator.setitem)
@overload_special("record", operator.setitem)
@overload_special("time", operator.setitem)
def choose_setitem(pointer: Any, index: Any, value: Any) -> Any:
    if not is_pointer(pointer) or not is_integer(index):
        return None
    target = _target_of(pointer)

    def store_element(pointer: Any, index: Any, value: Any) -> None:
        _element(pointer, index, target)[()] = value

    def store_pointer(pointer: Any, index: Any, value: Any) -> None:
        _element(pointer, index, uint64)[()] = address(memory_of(value))

    if isinstance(target, types._Scalar):
        return store_element
    fits = value == target or (is_pointer(value) and types.voidptr in (value, target))
    return store_pointer if fits else None


# Arrays over pointers


def _array_dtype(pointer: Any, dtype: Any) -> Any:
    target = pointer.dtype if isinstance(pointer, CPointer) else None
    if isinstance(target, types._Struct):
        target = types.uintp
    if is_none(dtype):
        if is_none(target):
            raise TypingError("an array over a void pointer needs a dtype: pass it after the shape")
        return target
    element = read_dtype(dtype, types.float64)
    if not is_none(target) and element != target:
        raise TypingError(f"the dtype {element} does not fit a pointer to {target}: leave it out")
    return element


def _view_chooser(layout: str) -> Any:
    def choose(ptr: Any, shape: Any, dtype: Any = None) -> Any:
        if not (is_pointer(ptr) or isinstance(ptr, types.Integer)) or not is_shape(shape):
            return None
        element = _array_dtype(ptr, dtype)
        is_address = not is_pointer(ptr)

        def view(ptr: Any, shape: Any, dtype: Any = None) -> Any:
            memory = memory_at(ptr) if is_address else memory_of(ptr)
            extents = _extents(shape if type_of(shape)._kind == "tuple" else (shape,))
            if (address(memory) == 0) & (product(extents) != 0):
                raise ValueError("NULL pointer access")
            return make_view(pointee(memory, element), 0, extents, (), layout)

        return view

    return choose


def _extents(shape: Any) -> Any:
    if length(shape) == 0:
        return ()
    extent = weaken(cast(shape[0], types.int64))
    if extent < 0:
        raise ValueError("negative dimensions are not allowed")
    if extent > 2**48:
        raise ValueError("array is too big")
    return (extent,) + _extents(shape[1:])


for _function, _layout in ((_foreign.carray, "C"), (_foreign.farray, "F")):
    overload(_function)(_view_chooser(_layout))
    for _family in ("record", "time"):
        overload_special(_family, _function)(_view_chooser(_layout))
