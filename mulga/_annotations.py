"""Turns Python's type annotations into Mulga's types."""

import enum
import typing
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Any

from mulga import types
from mulga._descriptions import element_of
from mulga.errors import TypingError
from mulga.types import Type

# Containers are the shared kind, since the interpreter and compiled code may both change them.
_CONTAINERS = {list: "ListType", dict: "DictType", set: "SetType"}


class _AnnotationReader:
    """Gives the type that an annotation such as `list[float]` or `Node | None` stands for."""

    def __init__(self) -> None:
        self._registered: dict[object, Type] = {}
        self._readers: list[Callable[[Any], Type | None]] = []

    def __call__(self, py_type: object) -> Type:
        found = self.try_infer(py_type)
        if found is None:
            raise TypingError(f"no Mulga type corresponds to the annotation {py_type!r}")
        return found

    infer = __call__

    def register(self, func_or_py_type: Any, numba_type: Type | None = None) -> Any:
        """Maps a Python type to a type. Or adds a function that gives a type, or else None."""
        if numba_type is None:
            self._readers.append(func_or_py_type)
        elif isinstance(numba_type, Type):
            self._registered[func_or_py_type] = numba_type
        else:
            raise TypeError(f"expected a Mulga type such as float64, not {numba_type!r}")
        return func_or_py_type

    def try_infer(self, py_type: Any) -> Type | None:
        """The type, or None if the annotation does not name exactly one."""
        if isinstance(py_type, Type):
            return py_type
        if isinstance(py_type, typing.Hashable) and py_type in self._registered:
            return self._registered[py_type]
        for read in (*self._readers, self._read_generic, self._read_class):
            if found := read(py_type):
                return found
        return None

    def _read_class(self, cls: Any) -> Type | None:
        if cls is None or cls is NoneType:
            return types.none
        if not isinstance(cls, type):
            return None
        if cls is str:
            return types.unicode_type
        if issubclass(cls, enum.Enum):
            return types.EnumClass(cls).member_type
        if hasattr(cls, "_blueprint"):
            return types.ClassType(cls).instance_type if cls._blueprint.has_one_type() else None
        if issubclass(cls, tuple) and hasattr(cls, "_fields"):
            hints = typing.get_type_hints(cls)
            items = self._read_all([hints.get(name, Any) for name in cls._fields])
            return None if items is None else types.NamedTuple(items, cls)
        element = element_of(cls)
        return None if element is None else types._scalar(element[0])

    def _read_generic(self, annotation: object) -> Type | None:
        origin = typing.get_origin(annotation)
        items = self._read_all(typing.get_args(annotation))
        if not items:
            return None
        if origin is tuple:
            return types.BaseTuple.from_types(items)
        if origin in (typing.Union, UnionType):
            others = [item for item in items if item != types.none]
            return types.Optional(others[0]) if len(items) == 2 and len(others) == 1 else None
        if origin in _CONTAINERS:
            container: Type = getattr(types, _CONTAINERS[origin])(*items)
            return container
        return None

    def _read_all(self, annotations: typing.Iterable[object]) -> list[Type] | None:
        items = [self.try_infer(annotation) for annotation in annotations]
        return None if None in items else typing.cast(list[Type], items)


as_numba_type = _AnnotationReader()
