"""The types of compiled classes and of their instances."""

from typing import Any, ClassVar

from mulga.types.abstract import Callable, Type, _defines_equality
from mulga.types.misc import Opaque
from mulga.types.structs import _Struct


class ClassInstanceType(_Struct):
    """An instance of a compiled class. Its one field, as a struct, is a cell.

    Each set of types for the class's own fields has a subclass, so a type can refer to itself.
    """

    instance_class: ClassVar[Any]
    _layout: ClassVar[Any]

    @classmethod
    def _from_fields(cls, fields: tuple[Type, ...]) -> _Struct:
        # One object for each type, since choosers compare with `is`.
        known: _Struct | None = getattr(cls._layout, "instance_type", None)
        return known or super()._from_fields(fields)

    @property
    def name(self) -> str:
        return str(self._layout.name)

    @property
    def classname(self) -> str:
        return str(self.instance_class.__name__)

    @property
    def class_type(self) -> "ClassType":
        return ClassType(self.instance_class)

    @property
    def struct(self) -> dict[str, Type]:
        """The type of each field."""
        return dict(self._layout.fields)

    @property
    def _has_own_equality(self) -> bool:
        return _defines_equality(self.instance_class)

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self._layout, "instance_type")


class ClassType(Opaque, Callable):
    """The type of a compiled class itself."""

    @property
    def instance_type(self) -> ClassInstanceType:
        """Raises TypeError if fields are inferred, since instances then differ in type."""
        cls: Any = self._value
        found: ClassInstanceType = cls._blueprint.declared_layout().instance_type
        return found

    @property
    def struct(self) -> dict[str, Type]:
        """The type of each field."""
        return self.instance_type.struct


class DeferredType(Type):
    """Stands for a type that `define` gives later, so that a class can have a field of its own."""

    def __init__(self) -> None:
        self._definition: Type | None = None
        self._key = (id(self),)

    def define(self, typ: Type) -> None:
        """Says which type this is. Can only be called once."""
        if self._definition is not None:
            raise TypeError("this deferred type is already defined")
        if not isinstance(typ, Type) or typ is self:
            raise TypeError(f"a deferred type must be defined as another type, not {typ!r}")
        self._definition = typ

    def get(self) -> Type:
        """The type that this stands for."""
        if self._definition is None:
            raise TypeError("a deferred type was used before its define() was called")
        return self._definition

    @property
    def name(self) -> str:
        return "deferred" if self._definition is None else self._definition.name

    def __reduce__(self) -> tuple[Any, ...]:
        return DeferredType, (), {"_definition": self._definition}


deferred_type = DeferredType
