"""None, optionals, slices, ranges, and objects that are known at compile time."""

from typing import Any

from mulga.types.abstract import IterableType, Literal, Type, _checked
from mulga.types.scalars import BooleanLiteral, IntegerLiteral
from mulga.types.texts import unicode_type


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


class StringLiteral(Literal):
    """A string that is known at compile time."""

    _kind = "str"

    def __init__(self, value: str) -> None:
        self.literal_value: str = value
        self._key = (value,)

    @property
    def name(self) -> str:
        return f"Literal[str]({self.literal_value})"

    @property
    def literal_type(self) -> Type:
        return unicode_type


class SliceType(Type):
    """A slice, whose parts are each an integer or None."""

    _kind = "slice"

    def __init__(self, start: Type, stop: Type, step: Type) -> None:
        self.has_step = step != none
        self._key = (start, stop, step)

    @property
    def name(self) -> str:
        return "slice<a:b:c>" if self.has_step else "slice<a:b>"


class RangeType(IterableType):
    """A range of int64 values."""

    _kind = "range"

    @property
    def name(self) -> str:
        return "range_state_int64"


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
        return type(self), (self._value,)

    def __eq__(self, other: object) -> bool:
        # Its subclass only says more about the object.
        return isinstance(other, Opaque) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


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


class Module(Opaque):
    """The type of a module, which is its `pymod`."""

    @property
    def pymod(self) -> object:
        return self._value


class EllipsisType(Opaque):
    """The type of `...`."""


class Omitted(Type):
    """In a signature, an argument that is left out. It stands for the type of its default."""

    def __init__(self, value: object) -> None:
        self.value = value
        self._key = (value,)

    @property
    def name(self) -> str:
        return f"omitted(default={self.value!r})"


class Phantom(Type):
    """A type that no value has, and that only its name tells from others."""

    def __init__(self, name: str) -> None:
        self._key = (name,)

    @property
    def name(self) -> str:
        return str(self._key[0])


def maybe_literal(value: object) -> Literal | None:
    """The literal type of a bool, an int or a string. None for any other value."""
    if isinstance(value, bool):
        return BooleanLiteral(value)
    if isinstance(value, int):
        return IntegerLiteral(value)
    return StringLiteral(value) if isinstance(value, str) else None


def literal(value: object) -> Literal:
    """The literal type of a bool, an int or a string."""
    if found := maybe_literal(value):
        return found
    raise TypeError(f"{value!r} has no literal type")


none = void = NoneType()
undefined = Undefined()
optional = Optional
ellipsis = EllipsisType(Ellipsis)
