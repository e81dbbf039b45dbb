"""Numbers and times."""

from typing import TYPE_CHECKING, Any

import numpy as np

from mulga.types.abstract import Hashable, Literal, Type

if TYPE_CHECKING:
    from mulga.types.npytypes import Array


class _Scalar(Hashable):
    def __init__(self, name: str, kind: str, bitwidth: int, weak: bool) -> None:
        self._name = name
        self._kind = kind
        self._weak = weak
        self._key = (name,)
        self.bitwidth = bitwidth

    @property
    def name(self) -> str:
        return self._name

    @property
    def _code(self) -> Any:
        """What `np.dtype` and `_scalar` take: the name, or for a record its dtype."""
        return self._key[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return _scalar, (self._code, self._weak)

    def __getitem__(self, axes: slice | tuple[slice, ...]) -> "Array":
        """Gives an array type: `:` for each axis, but `::1` for a contiguous first or last one."""
        from mulga.types.npytypes import Array

        axes = axes if isinstance(axes, tuple) else (axes,)
        strided, contiguous = slice(None), slice(None, None, 1)
        if any(axis not in (strided, contiguous) for axis in axes):
            raise TypeError(f"each axis of an array type is ':' or '::1', as in {self}[:, ::1]")
        if not axes or axes[-1] == contiguous:
            return Array(self, len(axes), "C")
        return Array(self, len(axes), "F" if axes[0] == contiguous else "A")

    # Or else Python would iterate through __getitem__.
    __iter__ = None

    def _cast(self, value: Any) -> Any:
        return np.dtype(self._name).type(value)


class Boolean(_Scalar):
    """True or False."""

    def _cast(self, value: Any) -> Any:
        return bool(value)


class Number(_Scalar):
    """The base of the integer, float and complex types."""


class Integer(Number):
    """A wrapping integer of 8 to 64 bits."""

    @classmethod
    def from_bitwidth(cls, bitwidth: int, signed: bool = True) -> Type:
        """The integer type of that many bits."""
        return _scalar(f"{'' if signed else 'u'}int{bitwidth}")

    @property
    def signed(self) -> bool:
        return self._kind == "i"

    @property
    def minval(self) -> int:
        return -(1 << (self.bitwidth - 1)) if self.signed else 0

    @property
    def maxval(self) -> int:
        return self.minval + (1 << self.bitwidth) - 1


class Float(Number):
    """An IEEE binary floating-point number."""


class Complex(Number):
    """A pair of floats."""

    @property
    def underlying_float(self) -> Float:
        return float32 if self.bitwidth == 64 else float64


class _Time(_Scalar):
    def __init__(self, unit: str) -> None:
        dtype = np.dtype(f"{self._kind}8[{unit}]" if unit else f"{self._kind}8")
        super().__init__(dtype.name, self._kind, 64, False)
        self.unit = dtype.name.partition("[")[2].rstrip("]")

    def _cast(self, value: Any) -> Any:
        return np.dtype(self._name).type(value, self.unit or "generic")


class NPDatetime(_Time):
    """`np.datetime64` with a unit such as "D" or "25ms". The generic unit is ""."""

    _kind = "M"


class NPTimedelta(_Time):
    """`np.timedelta64` with a unit such as "D" or "25ms". The generic unit is ""."""

    _kind = "m"


class IntegerLiteral(Literal, Integer):
    """An integer that is known at compile time. Only an overload's chooser meets one."""

    def __init__(self, value: int) -> None:
        base = int64 if value <= int64.maxval else uint64
        super().__init__(f"Literal[int]({value})", base._kind, 64, True)
        self.literal_value = value
        self._key = (base.name, value)

    @property
    def literal_type(self) -> Type:
        return _scalar(self._code, True)

    def __reduce__(self) -> tuple[Any, ...]:
        return IntegerLiteral, (self.literal_value,)


class BooleanLiteral(Literal, Boolean):
    """A bool that is known at compile time. Only an overload's chooser meets one."""

    def __init__(self, value: bool) -> None:
        super().__init__(f"Literal[bool]({value})", "b", 8, True)
        self.literal_value = value
        self._key = ("bool", value)

    @property
    def literal_type(self) -> Type:
        return _scalar("bool", True)

    def __reduce__(self) -> tuple[Any, ...]:
        return BooleanLiteral, (self.literal_value,)


_SCALARS: dict[tuple[str, bool], _Scalar] = {}


def _scalar(code: Any, weak: bool = False) -> _Scalar:
    """The type for NumPy's name of a scalar type, or a record's dtype, and a weak mark."""
    if known := _SCALARS.get((code, weak)):
        return known
    from mulga.types.npytypes import _element

    return _element(np.dtype(code))


def _define(cls: type[_Scalar], name: str, bitwidth: int) -> Any:
    for weak in (False, True):
        _SCALARS[name, weak] = cls(name, name[0], bitwidth, weak)
    return _SCALARS[name, False]


boolean: Boolean = _define(Boolean, "bool", 8)
int8: Integer = _define(Integer, "int8", 8)
int16: Integer = _define(Integer, "int16", 16)
int32: Integer = _define(Integer, "int32", 32)
int64: Integer = _define(Integer, "int64", 64)
uint8: Integer = _define(Integer, "uint8", 8)
uint16: Integer = _define(Integer, "uint16", 16)
uint32: Integer = _define(Integer, "uint32", 32)
uint64: Integer = _define(Integer, "uint64", 64)
float16: Float = _define(Float, "float16", 16)
float32: Float = _define(Float, "float32", 32)
float64: Float = _define(Float, "float64", 64)
complex64: Complex = _define(Complex, "complex64", 64)
complex128: Complex = _define(Complex, "complex128", 128)

b1 = bool_ = boolean
i1 = char = int8
i2 = short = int16
i4 = intc = int32
i8 = intp = int_ = long_ = longlong = ssize_t = int64
u1 = byte = uchar = uint8
u2 = ushort = uint16
u4 = uintc = uint32
u8 = uintp = uint = ulong = ulonglong = size_t = uint64
f4 = float32
f8 = double = float64
c8 = complex64
c16 = complex128

signed_domain = frozenset({int8, int16, int32, int64})
unsigned_domain = frozenset({uint8, uint16, uint32, uint64})
integer_domain = signed_domain | unsigned_domain
real_domain = frozenset({float32, float64})
complex_domain = frozenset({complex64, complex128})
number_domain = integer_domain | real_domain | complex_domain
