"""Relates ctypes' objects to compiled code's pointers and C functions."""

import ctypes
import functools
import importlib
import operator
from typing import Any

import numpy as np

from mulga import _core, types
from mulga._structs import Parts
from mulga.errors import TypingError
from mulga.types import CPointer, Signature, Type, _CFunction, voidptr

_CTYPES: Any = ctypes
_NUMBER_CODES = "?bBhHiIlLqQfd"
#: What `np.ctypeslib.ndpointer` may require, by the bit of `ndarray.flags.num`.
_ARRAY_FLAGS = {0x1: "C", 0x2: "F", 0x100: "aligned", 0x400: "writeable"}


class ArrayParameter(Type):
    """A parameter that `np.ctypeslib.ndpointer` has declared. None stands for any."""

    def __init__(self, dtype: Any, ndim: int | None, shape: Any, flags: frozenset[str]) -> None:
        self.dtype = dtype
        self.ndim = ndim
        self.shape = shape
        self.flags = flags
        self._key = (dtype, ndim, shape, flags)

    @property
    def name(self) -> str:
        parts = (self.dtype, self.ndim and f"{self.ndim}d", self.shape, *sorted(self.flags))
        return f"ndpointer({', '.join(str(part) for part in parts if part)})"


def carray(ptr: Any, shape: Any, dtype: Any = None) -> Any:
    """An array in C order over the memory at a pointer. A void pointer needs `dtype`."""
    return _array_over(ptr, shape, dtype, "C")


def farray(ptr: Any, shape: Any, dtype: Any = None) -> Any:
    """An array in Fortran order over the memory at a pointer. A void pointer needs `dtype`."""
    return _array_over(ptr, shape, dtype, "F")


def get_cython_function_address(module_name: str, function_name: str) -> int:
    """The address of a function that a Cython module exports, for `ctypes.CFUNCTYPE`."""
    exported = getattr(importlib.import_module(module_name), "__pyx_capi__", {})
    if function_name not in exported:
        raise ValueError(f"No function '{function_name}' found in __pyx_capi__ of '{module_name}'")
    api = ctypes.pythonapi
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", api))
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", api)
    )
    return int(pointer_of(exported[function_name], name_of(exported[function_name])))


def _array_over(pointer: Any, shape: Any, dtype: Any, order: Any) -> Any:
    pointer = getattr(pointer, "_as_parameter_", pointer)
    if not isinstance(pointer, (ctypes._Pointer, ctypes.c_void_p, int)):
        raise TypeError(f"expected a ctypes pointer, not {pointer!r}")
    declared = types._numpy_dtype(dtype) if isinstance(dtype, Type) else dtype
    if isinstance(pointer, ctypes._Pointer):
        element = np.dtype(pointer._type_)
        if declared is not None and np.dtype(declared) != element:
            raise TypeError(f"the dtype {np.dtype(declared)} does not fit a pointer to {element}")
    elif declared is None:
        raise TypeError("an array over a void pointer needs a dtype")
    else:
        element = np.dtype(declared)
    address = ctypes.cast(pointer, ctypes.c_void_p).value or 0
    size = int(np.prod(shape)) * element.itemsize
    if address == 0 and size != 0:
        raise ValueError("NULL pointer access")
    memory = (ctypes.c_byte * size).from_address(address) if size > 0 else bytearray()
    return np.ndarray(shape, element, memory, order=order)


# From Python's objects


def parts_of(obj: Any) -> Parts | None:
    """The struct that an object of ctypes or cffi, or a declared function, stands for."""
    if isinstance(obj, types.ExternalFunction):
        return parts_for(_CFunction(obj.sig), _find_symbol(obj.symbol), obj, obj.symbol)
    if isinstance(obj, types.WrapperAddressProtocol):
        address = operator.index(obj.__wrapper_address__())
        return parts_for(_CFunction(obj.signature()), address, obj, type(obj).__name__)
    if isinstance(obj, _CTYPES._CFuncPtr):
        name = getattr(obj, "__name__", "")
        return parts_for(_CFunction(_signature_of(obj, name)), _value_of(obj), obj, name)
    if isinstance(obj, (ctypes._Pointer, ctypes.c_void_p)):
        return parts_for(from_ctypes(type(obj)), _value_of(obj), obj)
    if type(obj).__module__ == "_cffi_backend":
        from mulga.cffi_support import _parts_of

        return _parts_of(obj)
    return None


def parts_for(t: Type, address: int, holder: object, name: str = "") -> Parts:
    """The parts of a pointer or a C function. `holder` keeps its memory or its code there."""
    if isinstance(t, _CFunction):
        label = f"the C function {name}" if name else "a C function"
        return _CFunction, (t.sig, _core.Address(address, holder, label))
    memory = _core.Address(address, holder, "a global pointer")
    if isinstance(t, CPointer):
        return CPointer, (t.dtype, memory)
    return types.RawPointer, (memory,)


def _value_of(pointer: Any) -> int:
    # `ctypes.cast` would put the pointer in a reference cycle.
    return ctypes.c_void_p.from_buffer(pointer).value or 0


def _find_symbol(symbol: str) -> int:
    try:
        return _value_of(ctypes.CDLL(None)[symbol])
    except AttributeError:
        raise TypingError(
            f"no global library defines the symbol '{symbol}': "
            "load its library first, with ctypes.CDLL(path, ctypes.RTLD_GLOBAL)"
        ) from None


def _signature_of(function: Any, name: str) -> Signature:
    subject = f"the C function {name}" if name else "the C function"
    if function.argtypes is None:
        raise TypingError(f"{subject} has no declared parameters: set its argtypes and restype")
    if function.errcheck is not None:
        raise TypingError(f"{subject} has an errcheck: remove it, and test the result instead")
    if function._flags_ & (_CTYPES._FUNCFLAG_PYTHONAPI | _CTYPES._FUNCFLAG_USE_ERRNO):
        raise TypingError(
            f"{subject} uses Python's C API or use_errno: call it in a `with objmode` block"
        )
    return _signature(function.restype, tuple(function.argtypes))


@functools.cache
def _signature(restype: Any, argtypes: tuple[Any, ...]) -> Signature:
    if restype is ctypes.c_char_p or hasattr(restype, "_dtype_"):
        raise TypingError(f"a result of {restype.__name__} is not supported: declare a POINTER")
    # ctypes gives None for a null `c_void_p`.
    result = types.Optional(voidptr) if restype is ctypes.c_void_p else from_ctypes(restype)
    return Signature(result, map(from_ctypes, argtypes))


@functools.cache
def from_ctypes(cls: Any) -> Type:
    """The type for a parameter or a result that ctypes declares."""
    if cls is None:
        return types.void
    if isinstance(cls, type):
        code = getattr(cls, "_type_", None)
        if issubclass(cls, ctypes.c_void_p) and hasattr(cls, "_dtype_"):
            return _array_parameter(cls)
        if issubclass(cls, (ctypes.c_void_p, ctypes.c_char_p)):
            return voidptr
        if issubclass(cls, ctypes._Pointer):
            return _pointer_to(code)
        if issubclass(cls, _CTYPES._CFuncPtr):
            prototype: Any = cls
            return _CFunction(_signature(prototype._restype_, prototype._argtypes_))
        if isinstance(code, str) and code in _NUMBER_CODES and np.dtype(cls).isnative:
            return types._from_dtype(np.dtype(cls))
    name = getattr(cls, "__name__", cls)
    raise TypingError(f"ctypes' type {name} is not supported: pass numbers and pointers")


def _pointer_to(cls: Any) -> Type:
    """What compiled code could not read is pointed to as by a void pointer."""
    if cls is ctypes.c_char:
        return CPointer(types.char)
    try:
        if issubclass(cls, ctypes.Structure):
            return CPointer(types._from_dtype(np.dtype(cls)))
        return CPointer(from_ctypes(cls))
    except (TypingError, TypeError, ValueError, AttributeError, NotImplementedError):
        return voidptr


def _array_parameter(cls: Any) -> ArrayParameter:
    dtype = None if cls._dtype_ is None else types._from_dtype(cls._dtype_)
    flags = frozenset(name for bit, name in _ARRAY_FLAGS.items() if (cls._flags_ or 0) & bit)
    return ArrayParameter(dtype, cls._ndim_, cls._shape_, flags)


# To Python's objects


def to_ctypes(t: Any) -> Any:
    """The ctypes class for a type. Raises TypeError if there is none."""
    if isinstance(t, types.Optional):
        return to_ctypes(t.type)
    if isinstance(t, types.NoneType):
        return None
    if isinstance(t, _CFunction):
        return ctypes.CFUNCTYPE(to_ctypes(t.sig.return_type), *map(to_ctypes, t.sig.args))
    if isinstance(t, CPointer) and t.dtype._kind not in ("c", "M", "m", "none"):
        return ctypes.POINTER(to_ctypes(t.dtype))
    if isinstance(t, (types._Pointer, ArrayParameter)):
        return ctypes.c_void_p
    if isinstance(t, types._Scalar) and t._kind in "biufV" and t != types.float16:
        return _ctypes_of_dtype(np.dtype(t._code))
    raise TypeError(f"ctypes has no type for {t}")


@functools.cache
def _ctypes_of_dtype(dtype: Any) -> Any:
    return np.ctypeslib.as_ctypes_type(dtype)


def box_pointer(pointee: Type | None, memory: Any, *, is_function: bool = False) -> Any:
    """A ctypes pointer or function, or an int for a void pointer."""
    # NumPy gives memory of its own to a view of address 0, and to a copy of constant data.
    if memory.flags.owndata and memory.base is None:
        raise TypeError("a pointer into a global array cannot leave compiled code")
    address = 0 if memory.flags.owndata else memory.ctypes.data
    if pointee is None:
        return address
    pointer = ctypes.cast(address, to_ctypes(pointee if is_function else CPointer(pointee)))
    pointer._memory = memory  # keeps an array that compiled code made
    return pointer
