"""The base of all types, signatures, and the abstract classes that overloads test for."""

from collections.abc import Iterable
from typing import Any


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

    def as_type(self) -> Type:
        """The type of the functions that have this signature."""
        from mulga.types.function_values import FunctionType

        return FunctionType(self)


def _checked(items: Iterable[Type]) -> tuple[Type, ...]:
    items = tuple(items)
    for item in items:
        if not isinstance(item, Type):
            raise TypeError(f"expected a Mulga type such as float64, not {item!r}")
    return items


class Hashable(Type):
    """The base of the types whose values have a hash."""


class Sized(Type):
    """The base of the types whose values have a length."""


class ConstSized(Sized):
    """The base of the types that fix their values' length."""


class IterableType(Type):
    """The base of the types that a `for` loop takes."""


class IteratorType(IterableType):
    """The base of the iterators' types."""


class Container(Sized, IterableType):
    """The base of the containers' types."""


class Sequence(Container):
    """The base of the containers whose items have positions and one type, their `dtype`."""


class MutableSequence(Sequence):
    """The base of the sequences that can change."""


class ArrayCompatible(Type):
    """The base of the types that stand for an array."""


class Buffer(IterableType, ArrayCompatible):
    """The base of the types whose values are elements in memory."""


class Callable(Type):
    """The base of the types whose values can be called."""


class DTypeSpec(Type):
    """The base of the types whose values name a dtype."""


class Literal(Type):
    """The base of the types that have one value, which is known at compile time."""

    literal_value: Any

    @property
    def literal_type(self) -> Type:
        """The type that has the other values too."""
        return self


def unliteral(lit_type: Any) -> Any:
    """The `literal_type` of a literal. Anything else passes unchanged."""
    return lit_type.literal_type if isinstance(lit_type, Literal) else lit_type


def _defines_equality(cls: type) -> bool:
    """Whether a user's class has an `==` or a hash of its own."""
    return any(
        "__eq__" in vars(base) or "__hash__" in vars(base)
        for base in cls.__mro__
        if base.__module__ not in ("builtins", "enum")
    )
