"""Calls of C functions. Each argument is converted by a function that is chosen for its types."""

from typing import Any

from mulga import types
from mulga._cfunc import CFunc
from mulga._foreign import ArrayParameter
from mulga._lib.intrinsics import (
    address,
    call_foreign,
    cast,
    length,
    memory_at,
    pin,
    weaken,
)
from mulga._lib.kinds import is_array, is_none
from mulga._lib.pointers import is_pointer, maker_of, memory_of, pointer_type_for
from mulga._lib.registry import overload, overload_method, overload_special
from mulga._lib.shapes import is_c_contiguous, transposed
from mulga.errors import TypingError
from mulga.types import CPointer, _CFunction, float64, int64, uint8, uint64, voidptr


@overload_method(_CFunction, "__call__")
def choose_call(function: Any, *arguments: Any) -> Any:
    signature = function.sig
    if len(arguments) != len(signature.args):
        noun = "argument" if len(signature.args) == 1 else "arguments"
        raise TypingError(f"{function} takes {len(signature.args)} {noun}, not {len(arguments)}")
    converters = []
    for position, (given, declared) in enumerate(zip(arguments, signature.args), 1):
        converters.append(_converter(given, declared))
        if converters[-1] is None:
            raise TypingError(
                f"argument {position} of {function} cannot be {given}: {_hint(given, declared)}"
            )
    conversions = tuple(converters)
    dtype, finish = _result(signature.return_type)

    def call(function: Any, *arguments: Any) -> Any:
        converted = _converted(conversions, arguments)
        if address(memory_of(function)) == 0:
            raise ValueError("the C function is a NULL pointer")
        return finish(call_foreign(memory_of(function), dtype, converted))

    return call


def _converted(conversions: Any, arguments: Any) -> Any:
    if length(arguments) == 0:
        return ()
    return (conversions[0](arguments[0]),) + _converted(conversions[1:], arguments[1:])


def _hint(given: Any, declared: Any) -> str:
    if is_array(given) and is_pointer(declared):
        return "pass its .ctypes"
    return f"pass {declared}, or change the function's declaration"


def _is_real(t: Any) -> bool:
    return t._kind in ("b", "i", "u", "f")


def _converter(given: Any, declared: Any) -> Any:
    """None if the argument doesn't fit."""
    if isinstance(given, types.Optional):
        return _optional_converter(given, declared)
    if isinstance(declared, ArrayParameter):
        return _array_converter(given, declared)
    if isinstance(declared, (types._Pointer, _CFunction)):
        return _pointer_converter(given, declared)
    if not _is_real(declared) or declared == types.float16:
        raise TypingError(f"a C function cannot be given {declared} by value: pass a pointer")
    if not _is_real(given) or (given._kind == "f" and declared._kind in "iu"):
        return None
    return lambda value: cast(value, declared)


def _optional_converter(given: Any, declared: Any) -> Any:
    convert = _converter(given.type, declared)
    if convert is None or not isinstance(declared, (types._Pointer, _CFunction)):
        return None
    return lambda value: _null(value) if value is None else convert(value)


def _null(value: Any) -> Any:
    return memory_at(0)


def _pointer_converter(given: Any, declared: Any) -> Any:
    if is_none(given):
        return _null
    if isinstance(given, types.Integer) and declared == voidptr:
        return lambda value: memory_at(value)
    if isinstance(given, types.Opaque) and isinstance(given._value, CFunc):
        callback = given._value
        fits = declared == voidptr or _points_alike(_CFunction(callback._signature), declared)
        return (lambda value: memory_of(callback.ctypes)) if fits else None
    if isinstance(given, (types._Pointer, _CFunction)) and _points_alike(given, declared):
        return memory_of
    return None


def _points_alike(given: Any, declared: Any) -> bool:
    """Whether C would pass the one for the other. Each kind of byte counts as `char`."""
    given, declared = (t.type if isinstance(t, types.Optional) else t for t in (given, declared))
    if isinstance(given, types._Struct) and voidptr in (given, declared):
        return isinstance(declared, types._Struct)
    if isinstance(given, _CFunction) and isinstance(declared, _CFunction):
        own, wanted = ((t.sig.return_type, *t.sig.args) for t in (given, declared))
        return len(own) == len(wanted) and all(map(_points_alike, own, wanted))
    if isinstance(given, CPointer) and isinstance(declared, CPointer):
        targets = {given.dtype, declared.dtype}
        is_loose = types.void in targets or targets <= {types.int8, uint8}
        return is_loose or _points_alike(given.dtype, declared.dtype)
    return bool(given == declared)


def _array_converter(given: Any, declared: ArrayParameter) -> Any:
    if not is_array(given) or declared.ndim not in (None, given.ndim):
        return None
    if declared.dtype is not None and (declared.dtype != given.dtype or given._swapped):
        return None
    shape = declared.shape
    needs_c, needs_f = "C" in declared.flags, "F" in declared.flags
    lacks_flag = ("writeable" in declared.flags and not given.mutable) or (
        "aligned" in declared.flags and not given.aligned
    )

    def convert(a: Any) -> Any:
        if needs_c and not is_c_contiguous(a):
            raise TypeError("the C function needs a C-contiguous array")
        if needs_f and not is_c_contiguous(transposed(a)):
            raise TypeError("the C function needs a Fortran-contiguous array")
        if shape is not None and a.shape != shape:
            raise TypeError(f"the C function needs an array of shape {shape}")
        return pin(a)

    return None if lacks_flag else convert


def _result(declared: Any) -> tuple[Any, Any]:
    """The dtype that C returns, and the function that makes of it what Python would get."""
    if is_none(declared):
        return None, lambda nothing: None
    if isinstance(declared, types.Optional):
        make_if_not_null = maker_of(declared.type)
        return uint64, lambda word: None if word == 0 else make_if_not_null(memory_at(word))
    if isinstance(declared, (types._Pointer, _CFunction)):
        make = maker_of(declared)
        return uint64, lambda word: make(memory_at(word))
    if not _is_real(declared) or declared == types.float16:
        raise TypingError(f"a C function cannot return {declared} by value: pass it a pointer")
    if declared == types.boolean:
        return uint8, lambda byte: weaken(byte != 0)
    wide = float64 if declared._kind == "f" else uint64 if declared == uint64 else int64
    return declared, lambda number: weaken(cast(number, wide))


# cffi


def register_cffi(target: Any) -> None:
    """Makes `ffi.from_buffer`, or a function of a module that cffi has compiled, callable."""
    if type(target.__self__).__name__ == "Lib":
        overload(target)(_compiled_function_chooser(target))
    elif target.__name__ == "from_buffer":
        overload(target)(_choose_from_buffer)
        for family in ("record", "time"):
            overload_special(family, target)(_choose_from_buffer)


def _compiled_function_chooser(target: Any) -> Any:
    import _cffi_backend  # type: ignore[import-not-found, import-untyped, unused-ignore]

    function = _cffi_backend.FFI().addressof(target.__self__, target.__name__)

    def call(*arguments: Any) -> Any:
        return function(*arguments)

    return lambda *arguments: call


def _choose_from_buffer(python_buffer: Any) -> Any:
    if not is_array(python_buffer):
        return None
    make = maker_of(pointer_type_for(python_buffer))

    def from_buffer(python_buffer: Any) -> Any:
        if not (is_c_contiguous(python_buffer) or is_c_contiguous(transposed(python_buffer))):
            raise ValueError("ndarray is not contiguous")
        return make(pin(python_buffer))

    return from_buffer
