"""The types of functions and classes."""

from typing import Any

from mulga.types.abstract import Callable, DTypeSpec, Type
from mulga.types.misc import Opaque


class NumberClass(Callable, DTypeSpec):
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


class Function(Opaque, Callable):
    """The type of one function that is not decorated, which is its `typing_key`."""

    @property
    def typing_key(self) -> object:
        return self._value


class Dispatcher(Opaque, Callable):
    """The type of one compiled function, which is its `dispatcher`."""

    @property
    def dispatcher(self) -> Any:
        return self._value


class TypeRef(Opaque, Callable):
    """The type of a type or of a class of types, which is its `instance_type`."""

    @property
    def instance_type(self) -> Any:
        return self._value


class NamedTupleClass(Opaque, Callable):
    """The type of a named tuple's class, which is its `instance_class`."""

    @property
    def instance_class(self) -> Any:
        return self._value
