"""Relates cffi's types to Mulga's. Importing this module needs no cffi, but using it does."""

import importlib
from types import ModuleType
from typing import Any

import numpy as np

from mulga import types
from mulga._foreign import parts_for
from mulga._structs import Parts
from mulga.errors import TypingError
from mulga.types import CPointer, Signature, Type, _CFunction

__all__ = ["map_type", "register_module", "register_type"]

_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long"}
_FLOATS: dict[str, Type] = {
    "float": types.float32,
    "double": types.float64,
    "_cffi_float_complex_t": types.complex64,
    "_cffi_double_complex_t": types.complex128,
    "float _Complex": types.complex64,
    "double _Complex": types.complex128,
}
_registered: dict[Any, Type] = {}


def register_module(mod: ModuleType) -> None:
    """Checks that cffi has compiled the module. Its functions can be called without this."""
    if not hasattr(mod, "ffi") or not hasattr(mod, "lib"):
        raise TypeError(f"{mod!r} is not a module that cffi has compiled: it has no ffi and lib")


def register_type(cffi_type: Any, numba_type: Type) -> None:
    """Says which type a C type stands for, such as `complex128` for a struct of two doubles."""
    if not isinstance(numba_type, Type):
        raise TypeError(f"expected a Mulga type such as complex128, not {numba_type!r}")
    _registered[cffi_type] = numba_type


def map_type(cffi_type: Any, use_record_dtype: bool = False) -> Any:
    """The type for one of cffi's, or the signature for a function's. Raises TypeError if none.

    A struct is a record with `use_record_dtype`. Without, a pointer to one is a void pointer.
    """
    mapped = _type_for(cffi_type, use_record_dtype)
    return mapped.sig if isinstance(mapped, _CFunction) else mapped


def _backend() -> Any:
    return importlib.import_module("_cffi_backend")


def _type_for(ctype: Any, uses_records: bool) -> Type:
    if ctype in _registered:
        return _registered[ctype]
    if ctype.kind == "void":
        return types.void
    if ctype.kind in ("primitive", "enum"):
        return _number_for(ctype)
    if ctype.kind == "pointer":
        return _pointer_to(ctype.item, uses_records)
    if ctype.kind == "function" and not ctype.ellipsis:
        arguments = [_type_for(argument, uses_records) for argument in ctype.args]
        return _CFunction(Signature(_type_for(ctype.result, uses_records), arguments))
    if ctype.kind == "array" and ctype.length is not None:
        return types.NestedArray(_type_for(ctype.item, uses_records), (ctype.length,))
    if ctype.kind == "struct" and uses_records and ctype.fields is not None:
        return _record_for(ctype)
    raise TypeError(f"the C type '{ctype.cname}' is not supported")


def _number_for(ctype: Any) -> Type:
    if ctype.cname in _FLOATS:
        return _FLOATS[ctype.cname]
    if ctype.cname == "long double":
        raise TypeError("the C type 'long double' is not supported")
    if ctype.cname == "_Bool":
        return types.boolean
    is_signed = ctype.cname == "char" or int(_backend().cast(ctype, -1)) < 0
    return types._from_dtype(np.dtype(f"{'i' if is_signed else 'u'}{_backend().sizeof(ctype)}"))


def _pointer_to(item: Any, uses_records: bool) -> Type:
    """What compiled code could not read is pointed to as by a void pointer."""
    try:
        pointee = _type_for(item, uses_records)
        return types.voidptr if pointee == types.void else CPointer(pointee)
    except TypeError:
        return types.voidptr


def _record_for(ctype: Any) -> Type:
    fields = []
    for name, field in ctype.fields:
        if field.bitsize != -1:
            raise TypeError(f"the bit field '{name}' of '{ctype.cname}' is not supported")
        is_pointer = field.type.kind in ("pointer", "function")
        field_type = types.uintp if is_pointer else _type_for(field.type, True)
        fields.append((name, {"type": field_type, "offset": field.offset}))
    size = _backend().sizeof(ctype)
    try:
        return types.Record(fields, size, aligned=True)
    except ValueError:  # a packed struct
        return types.Record(fields, size, aligned=False)


def _parts_of(obj: Any) -> Parts | None:
    """The struct that a pointer, an array or a function of cffi stands for."""
    backend = _backend()
    if not isinstance(obj, backend._CDataBase):
        return None
    ctype = backend.typeof(obj)
    if ctype.kind not in ("pointer", "array", "function"):
        return None
    try:
        t = _type_for(ctype, False) if ctype.kind == "function" else _pointer_to(ctype.item, False)
    except TypeError as error:
        raise TypingError(f"{error}: pass numbers and pointers") from None
    address = int(backend.cast(backend.new_primitive_type("uintptr_t"), obj))
    return parts_for(t, address, obj)


def _declaration(t: Any) -> str:
    """The type as C writes it."""
    if isinstance(t, types.Integer):
        return f"{'signed' if t.signed else 'unsigned'} {_INTEGERS[t.bitwidth]}"
    if isinstance(t, CPointer) and isinstance(
        t.dtype, (types.Number, types.Boolean, types._Pointer)
    ):
        return f"{_declaration(t.dtype)} *"
    if isinstance(t, types._Pointer):
        return "void *"
    names = {mapped: name for name, mapped in _FLOATS.items()}
    names |= {types.void: "void", types.boolean: "_Bool"}
    if t not in names:
        raise TypeError(f"cffi has no type for {t}")
    return names[t]


def _function_at(address: int, signature: Signature) -> Any:
    parameters = ", ".join(map(_declaration, signature.args))
    declaration = f"{_declaration(signature.return_type)} (*)({parameters})"
    return importlib.import_module("cffi").FFI().cast(declaration, address)
