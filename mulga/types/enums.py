"""The types of enums and of their members."""

import enum
from typing import Any

from mulga.types.abstract import Callable, Hashable, Type, _defines_equality
from mulga.types.misc import Opaque
from mulga.types.scalars import Integer, _scalar, int64
from mulga.types.structs import _Struct


class EnumMember(Hashable):
    """Any member of an enum, which is its `instance_class`."""

    instance_class: Any

    def __new__(cls, enum_class: Any, dtype: Type | None = None) -> Any:
        """Numba needs the `dtype` of the values. Here it is not used."""
        if not isinstance(enum_class, enum.EnumType):
            raise TypeError(f"expected an enum, not {enum_class!r}")
        return object.__new__(IntEnumMember if issubclass(enum_class, int) else _MemberStruct)

    def __repr__(self) -> str:
        return str(self.instance_class.__name__)

    __str__ = __repr__

    def __reduce__(self) -> tuple[Any, ...]:
        return EnumMember, (self.instance_class,)

    @property
    def _has_own_equality(self) -> bool:
        return _defines_equality(self.instance_class)


class IntEnumMember(EnumMember, Integer):
    """A member that is also an int. To the library it is an int64, and has that `name`."""

    def __init__(self, enum_class: Any, dtype: Type | None = None) -> None:
        Integer.__init__(self, "int64", "i", 64, True)
        self.instance_class = enum_class
        self._key = ("int64", enum_class)


class _MemberStruct(EnumMember, _Struct):
    """Its fields are the enum, and the value of a flag or else the member's position."""

    def __init__(self, enum_class: Any, dtype: Type | None = None) -> None:
        self._key = (EnumClass(enum_class), _scalar(int64.name, True))

    @property
    def instance_class(self) -> Any:
        return self._key[0]._value

    @property
    def name(self) -> str:
        return repr(self)


class EnumClass(Opaque, Callable):
    """The type of an enum itself, which is its `instance_class`."""

    def __init__(self, enum_class: Any, dtype: Type | None = None) -> None:
        super().__init__(enum_class)
        self.instance_class = enum_class

    @property
    def member_type(self) -> EnumMember:
        member: EnumMember = EnumMember(self.instance_class)
        return member


class IntEnumClass(EnumClass):
    """The type of an enum whose members are ints."""
