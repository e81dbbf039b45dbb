"""The types of C's pointers and functions."""

from abc import ABC, abstractmethod
from typing import Any

from mulga.types.abstract import Callable, Signature, Type
from mulga.types.misc import NoneType, Opaque
from mulga.types.npytypes import Array
from mulga.types.scalars import _Scalar, _scalar, uint8
from mulga.types.structs import _Struct

#: The last field of a pointer or a C function: a 0-d array whose data is the address.
_MEMORY = Array(uint8, 0, "C")
_CONSTANTS: dict[object, Opaque] = {}


def _constant(value: object) -> Opaque:
    """The type of a constant field. Those compare by identity, so equal values share one object."""
    return _CONSTANTS.setdefault(value, Opaque(value))


class _Pointer(_Struct):
    """The base of C's pointers."""

    _kind = "pointer"

    @classmethod
    def _box(cls, *fields: Any) -> Any:
        from mulga._foreign import box_pointer

        return box_pointer(fields[0] if cls is CPointer else None, fields[-1])


class RawPointer(_Pointer):
    """C's `void *`. Its instance is `voidptr`."""

    def __init__(self, name: str = "void*") -> None:
        """Takes a name as Numba's does. Nothing depends on it."""
        self._key = (_MEMORY,)

    @classmethod
    def _from_fields(cls, fields: tuple[Type, ...]) -> "RawPointer":
        return cls()

    @property
    def name(self) -> str:
        return "void*"


class CPointer(_Pointer):
    """A C pointer to numbers, records or pointers, which can be indexed."""

    def __init__(self, dtype: Type) -> None:
        if not isinstance(dtype, (_Scalar, _Pointer, _CFunction, NoneType)):
            raise TypeError(f"a CPointer points to numbers, records or pointers, not to {dtype!r}")
        pointee = _constant(_scalar(dtype._code) if isinstance(dtype, _Scalar) else dtype)
        self.dtype: Any = pointee._value
        self._key = (pointee, _MEMORY)

    @classmethod
    def _from_fields(cls, fields: tuple[Any, ...]) -> "CPointer":
        return cls(fields[0]._value)

    def __reduce__(self) -> tuple[Any, ...]:
        return CPointer, (self.dtype,)

    @property
    def name(self) -> str:
        return f"{self.dtype}*"


class _CFunction(_Struct, Callable):
    """A pointer to a C function, from ctypes or cffi."""

    _kind = "c_function"

    def __init__(self, sig: Signature) -> None:
        signature = _constant(sig)
        self.sig: Any = signature._value
        self._key = (signature, _MEMORY)

    @classmethod
    def _from_fields(cls, fields: tuple[Any, ...]) -> "_CFunction":
        return cls(fields[0]._value)

    @classmethod
    def _box(cls, *fields: Any) -> Any:
        from mulga._foreign import box_pointer

        return box_pointer(cls(fields[0]), fields[1], is_function=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return _CFunction, (self.sig,)

    @property
    def name(self) -> str:
        return f"{self.sig.return_type} (*)({', '.join(map(str, self.sig.args))})"


class ExternalFunction(Type):
    """A C function that compiled code can call, found by its symbol among the global libraries."""

    def __init__(self, symbol: str, sig: Signature) -> None:
        if not isinstance(symbol, str) or not isinstance(sig, Signature):
            raise TypeError("ExternalFunction takes a symbol and a signature")
        self.symbol = symbol
        self.sig = sig
        self._key = (symbol, sig)

    @property
    def name(self) -> str:
        return f"ExternalFunction({self.symbol})"


voidptr = RawPointer()


class WrapperAddressProtocol(ABC):
    """The base of objects that compiled code calls as C functions."""

    @abstractmethod
    def __wrapper_address__(self) -> int:
        """The function's address, which must stay valid while the object lives."""

    @abstractmethod
    def signature(self) -> Signature:
        """The types of its result and parameters."""
