"""The types of compiled values, named and printed as in `numba.types`."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

__all__ = [
    "b1", "bool_", "boolean", "byte", "c8", "c16", "char", "complex64", "complex128", "double",
    "f4", "f8", "float16", "float32", "float64", "i1", "i2", "i4", "i8", "int8", "int16", "int32",
    "int64", "int_", "intc", "intp", "long_", "longlong", "none", "optional", "short", "size_t",
    "ssize_t", "u1", "u2", "u4", "u8", "uchar", "uint", "uint8", "uint16", "uint32", "uint64",
    "uintc", "uintp", "ulong", "ulonglong", "ushort", "void",
]  # fmt: skip


class Type:
    """The base of all types. Two are equal if their class and their `_key` are."""

    #: NumPy's kind letter for a scalar, or else a word. Library code switches on it.
    _kind = ""
    #: Whether CPython would hold the value as a Python number. Equality ignores it.
    _weak = False
    #: The constructor's arguments.
    _key: tuple[Any, ...] = ()

    @property
    def name(self) -> str:
        """The type as messages print it."""
        return type(self).__name__

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._key == other._key

    def __hash__(self) -> int:
        return hash((type(self), self._key))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._key

    def __call__(self, *arguments: Any) -> Any:
        """Gives the signature that returns this type, or casts a single value to it."""
        if len(arguments) == 1 and not isinstance(arguments[0], Type):
            return self._cast(arguments[0])
        return Signature(self, arguments)

    def _cast(self, value: Any) -> Any:
        raise TypeError(f"cannot cast a value to {self}")


class Signature:
    """The argument types of a function, and its return type if that is known."""

    def __init__(self, return_type: Type | None, args: Iterable[Type]) -> None:
        self.return_type = return_type
        self.args = _checked(args)

    def __repr__(self) -> str:
        return f"{self.args} -> {self.return_type}"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Signature):
            return NotImplemented
        return self.args == other.args and self.return_type == other.return_type

    def __hash__(self) -> int:
        return hash((self.args, self.return_type))


def _checked(items: Iterable[Type]) -> tuple[Type, ...]:
    items = tuple(items)
    for item in items:
        if not isinstance(item, Type):
            raise TypeError(f"expected a Mulga type such as float64, not {item!r}")
    return items


class _Scalar(Type):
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


class _Bytes(_Scalar):
    """An element that is no machine value. As such, it is a field of raw bytes."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        super().__init__(dtype.str, "V", 8 * dtype.itemsize, False)
        self._key = (dtype,)

    def _cast(self, value: Any) -> Any:
        return np.array(value, self._code)[()]


class CharSeq(_Bytes):
    """A record's field that holds up to `count` bytes."""

    def __init__(self, count: int) -> None:
        super().__init__(np.dtype(f"S{count}"))
        self.count = count


class UnicodeCharSeq(_Bytes):
    """A record's field that holds up to `count` characters."""

    def __init__(self, count: int) -> None:
        super().__init__(np.dtype(f"U{count}"))
        self.count = count


class Record(_Bytes):
    """An element of a structured array. `from_dtype` is the usual way to make one.

    Each of `fields` is a name and a dict with the field's "type" and "offset".
    """

    def __init__(
        self, fields: Iterable[tuple[str, dict[str, Any]]], size: int, aligned: bool
    ) -> None:
        parts = dict(fields)
        layout: Any = {
            "names": list(parts),
            "formats": [_numpy_dtype(part["type"]) for part in parts.values()],
            "offsets": [part["offset"] for part in parts.values()],
            "titles": [part.get("title") for part in parts.values()],
            "itemsize": size,
        }
        super().__init__(np.dtype(layout, align=aligned))

    @classmethod
    def make_c_struct(cls, name_types: Iterable[tuple[str, Type]]) -> Type:
        """The record with these fields that is laid out as a C struct is."""
        return _from_dtype(np.dtype([(n, _numpy_dtype(t)) for n, t in name_types], align=True))

    @property
    def name(self) -> str:
        return f"Record({self.dtype})"

    @property
    def dtype(self) -> Any:
        return self._code

    @property
    def size(self) -> int:
        return self.bitwidth // 8

    @property
    def aligned(self) -> bool:
        return bool(self.dtype.isalignedstruct)

    @property
    def members(self) -> list[tuple[str, Type]]:
        return [(name, self.typeof(name)) for name in self.dtype.names]

    def typeof(self, key: str) -> Type:
        """The type of a field."""
        return _from_dtype(self.dtype[key])

    def offset(self, key: str) -> int:
        """Where a field starts, in bytes."""
        return int(self.dtype.fields[key][1])


class Array(Type):
    """A NumPy array. Its layout is "C" or "F" if it is contiguous in that order, or else "A"."""

    _kind = "array"

    def __init__(
        self,
        dtype: Type,
        ndim: int,
        layout: str,
        readonly: bool = False,
        aligned: bool = True,
        _swapped: bool = False,
    ) -> None:
        if not isinstance(dtype, _Scalar):
            raise TypeError(f"an array's elements must have a scalar type, not {dtype!r}")
        if not isinstance(ndim, int) or ndim < 0:
            raise ValueError(f"an array's rank must be a non-negative integer, not {ndim!r}")
        if layout not in ("C", "F", "A"):
            raise ValueError(f"an array's layout must be 'C', 'F' or 'A', not {layout!r}")
        self.dtype = _scalar(dtype._code)
        self.ndim = ndim
        self.layout = layout
        self.mutable = not readonly
        self.aligned = bool(aligned)
        self._swapped = _swapped
        self._key = (self.dtype, ndim, layout, not self.mutable, self.aligned, _swapped)

    @property
    def name(self) -> str:
        marks = "byte-swapped " if self._swapped else ""
        marks += "" if self.aligned else "unaligned "
        marks += "" if self.mutable else "readonly "
        return f"{marks}array({self.dtype}, {self.ndim}d, {self.layout})"

    def __repr__(self) -> str:
        fields = f"{self.dtype}, {self.ndim}, {self.layout!r}, {not self.mutable}"
        swapped = ", _swapped=True" if self._swapped else ""
        return f"Array({fields}, aligned={self.aligned}{swapped})"

    def copy(
        self,
        dtype: Type | None = None,
        ndim: int | None = None,
        layout: str | None = None,
        readonly: bool | None = None,
    ) -> "Array":
        """The same type but for the given fields."""
        return Array(
            self.dtype if dtype is None else dtype,
            self.ndim if ndim is None else ndim,
            self.layout if layout is None else layout,
            not self.mutable if readonly is None else readonly,
            self.aligned,
            self._swapped and dtype is None,
        )


class NestedArray(Array):
    """A record's field that is an array of a fixed shape."""

    def __init__(self, dtype: Type, shape: tuple[int, ...]) -> None:
        if isinstance(dtype, NestedArray):
            shape = (*shape, *dtype.shape)
            dtype = dtype.dtype
        super().__init__(dtype, len(shape), "C")
        self.shape: tuple[int, ...] = tuple(shape)

    @property
    def name(self) -> str:
        return f"nestedarray({self.dtype}, {self.shape})"

    def __repr__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NestedArray) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return NestedArray, (self.dtype, self.shape)


class _Buffer(Type):
    """An argument that is `bytes`, a `bytearray` or a `memoryview`."""

    _kind = "buffer"

    def __init__(self, readonly: bool) -> None:
        self._key = (readonly,)

    @property
    def name(self) -> str:
        return "readonly buffer" if self._key[0] else "buffer"


class BaseTuple(Type):
    """The base of the tuple types: a sequence of its items' types."""

    _kind = "tuple"
    types: tuple[Type, ...]

    @property
    def count(self) -> int:
        return len(self.types)

    def __len__(self) -> int:
        return len(self.types)

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Type]:
        return iter(self.types)

    def __getitem__(self, index: int) -> Type:
        return self.types[index]

    def __reduce__(self) -> tuple[Any, ...]:
        return Tuple, (self.types,)


class UniTuple(BaseTuple):
    """A tuple whose items have one type."""

    def __init__(self, dtype: Type, count: int) -> None:
        if not isinstance(count, int) or count < 0:
            raise ValueError(f"a tuple's length must be a non-negative integer, not {count!r}")
        self.dtype = dtype
        self.types = _checked((dtype,)) * count
        self._key = (dtype, count)

    @property
    def name(self) -> str:
        return f"UniTuple({self.dtype} x {self.count})"

    def __repr__(self) -> str:
        return f"UniTuple({self.dtype!r}, {self.count})"

    def __reduce__(self) -> tuple[Any, ...]:
        return super().__reduce__() if self.types else (UniTuple, self._key)


class Tuple(BaseTuple):
    """A tuple of the given types. If they are all equal, the result is a `UniTuple`."""

    def __new__(cls, types: Iterable[Type]) -> Any:
        items = _checked(types)
        result: BaseTuple
        if items and items.count(items[0]) == len(items):
            result = UniTuple(items[0], len(items))
        else:
            result = super().__new__(cls)
            result._key = (items,)
        # Equal items may still differ in their weak marks.
        result.types = items
        return result

    @property
    def name(self) -> str:
        return f"Tuple({', '.join(map(str, self.types))})"

    def __repr__(self) -> str:
        return f"Tuple({self.types})"


class List(Type):
    """A Python list. Its `dtype` is the type of its items, or `undefined` if it is always empty."""

    _kind = "list"

    def __init__(self, dtype: Type, reflected: bool = True) -> None:
        # Changes to an argument always show in the caller, so `reflected` makes no difference.
        self.dtype = dtype
        self._key = _checked((dtype,))

    @property
    def name(self) -> str:
        return f"list({self.dtype})"

    def __repr__(self) -> str:
        return f"List({self.dtype!r})"


class Undefined(Type):
    """The type of the items of a list that has none."""

    _kind = "undefined"

    @property
    def name(self) -> str:
        return "undefined"


class NoneType(Type):
    """The type of None."""

    _kind = "none"

    @property
    def name(self) -> str:
        return "none"

    def __reduce__(self) -> Any:
        return "none"


class Optional(Type):
    """A value of the given type, or None."""

    _kind = "optional"

    def __init__(self, typ: Type) -> None:
        self.type: Type = typ.type if isinstance(typ, Optional) else typ
        self._key = _checked((self.type,))

    @property
    def name(self) -> str:
        return f"OptionalType({self.type})"


class StringLiteral(Type):
    """A string that is known at compile time."""

    _kind = "str"

    def __init__(self, value: str) -> None:
        self.literal_value = value
        self._key = (value,)

    @property
    def name(self) -> str:
        return f"Literal[str]({self.literal_value})"


class SliceType(Type):
    """A slice, whose parts are each an integer or None."""

    _kind = "slice"

    def __init__(self, start: Type, stop: Type, step: Type) -> None:
        self.has_step = step != none
        self._key = (start, stop, step)

    @property
    def name(self) -> str:
        return "slice<a:b:c>" if self.has_step else "slice<a:b>"


class RangeType(Type):
    """A range of int64 values."""

    _kind = "range"

    @property
    def name(self) -> str:
        return "range_state_int64"


class NumPyRandomGeneratorType(Type):
    """A `np.random.Generator`, over any bit generator."""

    _kind = "generator"

    def __init__(self, name: str = "") -> None:
        """Takes a name as Numba's does. Nothing depends on it."""


class NumberClass(Type):
    """The type of a class that names a scalar type, such as `np.float32` or `int`."""

    _kind = "object"

    def __init__(self, instance_type: Type, _value: object = None) -> None:
        self.instance_type = self.dtype = instance_type
        self._value = instance_type if _value is None else _value
        self._key = (instance_type,)

    @property
    def name(self) -> str:
        return f"class({self.instance_type})"

    def __reduce__(self) -> tuple[Any, ...]:
        return NumberClass, (self.instance_type, self._value)


class DType(Type):
    """The type of a `np.dtype` instance."""

    _kind = "dtype"

    def __init__(self, dtype: Type, _swapped: bool = False) -> None:
        self.dtype = dtype
        self._swapped = _swapped
        self._key = (dtype, _swapped)

    @property
    def name(self) -> str:
        return f"{'byte-swapped ' if self._swapped else ''}dtype({self.dtype})"


class Opaque(Type):
    """The type of one Python object that is known at compile time, such as a module."""

    _kind = "object"

    def __init__(self, value: object) -> None:
        self._value = value
        # The object may be unhashable, or have an equality of its own.
        self._key = (id(value),)

    @property
    def name(self) -> str:
        if self._value is Ellipsis:
            return "..."
        label = getattr(self._value, "__name__", None)
        kind = type(self._value).__name__
        return f"{kind}({label})" if isinstance(label, str) else f"{kind} object"

    def __reduce__(self) -> tuple[Any, ...]:
        return Opaque, (self._value,)


class _Other(Type):
    """A type that only the compiler looks into, such as an iterator's."""

    _kind = "other"

    def __init__(self, name: str) -> None:
        self._key = (name,)

    @property
    def name(self) -> str:
        return str(self._key[0])


class _Cursor(_Other):
    """An iterator of unknown length."""

    _kind = "cursor"


class _Cell(Type):
    """Counted memory. The type does not say what it holds."""

    _kind = "cell"


class _Struct(Type):
    """The base of the types that the library defines, each as a bundle of fields.

    A subclass may have a constructor of its own, which must set `_key` to the fields' types.
    """

    _kind = "struct"
    #: The subclass of `_core.Handle` that holds a value for the interpreter, or None for `_box`.
    _handle_class: type | None = None

    @classmethod
    def _from_fields(cls, fields: tuple[Type, ...]) -> "_Struct":
        struct = object.__new__(cls)
        struct._key = fields
        return struct

    @property
    def _fields(self) -> tuple[Type, ...]:
        return self._key

    @classmethod
    def _box(cls, *fields: Any) -> Any:
        """The Python object for a value with these fields."""
        raise TypeError(f"a {cls.__name__} has no form in the interpreter")

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_fields, (self._key,)


_SCALARS: dict[tuple[str, bool], _Scalar] = {}


def _scalar(code: Any, weak: bool = False) -> _Scalar:
    """The type for NumPy's name of a scalar type, or a record's dtype, and a weak mark."""
    return _SCALARS.get((code, weak)) or _element(np.dtype(code))


def _element(dtype: np.dtype[Any]) -> _Scalar:
    """The type of a dtype's elements. Only a string's tells their byte order."""
    if dtype.kind in "mM":
        unit = dtype.name.partition("[")[2].rstrip("]")
        return NPDatetime(unit) if dtype.kind == "M" else NPTimedelta(unit)
    if dtype.kind in "SU" and dtype.isnative:
        return CharSeq(dtype.itemsize) if dtype.kind == "S" else UnicodeCharSeq(dtype.itemsize // 4)
    if dtype.kind in "UV" and not dtype.hasobject:
        element = object.__new__(_Bytes if dtype.names is None else Record)
        _Bytes.__init__(element, dtype)
        return element
    if (dtype.name, False) not in _SCALARS:
        raise TypeError(f"the dtype {dtype} is not supported")
    return _SCALARS[dtype.name, False]


def _from_dtype(dtype: np.dtype[Any]) -> Type:
    if dtype.subdtype is None:
        return _element(dtype)
    return NestedArray(_from_dtype(dtype.subdtype[0]), dtype.shape)


def _numpy_dtype(t: Type) -> np.dtype[Any]:
    if isinstance(t, NestedArray):
        return np.dtype((t.dtype._code, t.shape))
    if not isinstance(t, _Scalar):
        raise TypeError(f"{t!r} has no dtype")
    dtype: np.dtype[Any] = np.dtype(t._code)
    return dtype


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

none = void = NoneType()
undefined = Undefined()
optional = Optional


def __getattr__(name: str) -> Boolean:
    # `types.bool` exists, but as a global it would hide the builtin here and from `import *`.
    if name == "bool":
        return boolean
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
