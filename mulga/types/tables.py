"""Dicts, sets and the typed containers. src/infer/containers.h explains their forms."""

from typing import Any

from mulga.types.abstract import Container, Type, _checked
from mulga.types.containers import List, Tuple
from mulga.types.misc import NoneType, Undefined, undefined
from mulga.types.scalars import uint64
from mulga.types.structs import _Struct


class ListType(List):
    """A `typed.List`."""

    _form = "List"

    def __init__(self, itemty: Type) -> None:
        super().__init__(itemty)
        self.item_type = itemty

    @property
    def name(self) -> str:
        return f"ListType[{self.dtype}]"

    def __repr__(self) -> str:
        return f"ListType({self.dtype!r})"


class _Entries(List):
    """The list in which a dict or a set keeps its hashes, keys and values."""

    def __init__(self, dtype: Type, form: str) -> None:
        self.dtype = dtype
        self._form = form
        self._key = (dtype, form)


def _list_of(item: Type, form: str, is_frozen: bool) -> List:
    result = List(item) if not form else ListType(item) if form == "List" else _Entries(item, form)
    result._is_frozen = is_frozen
    return result


class _Table(_Struct, Container):
    """The base of the dict and set types, and the one class that the compiler knows them by."""

    def _define(self, form: str, *parts: Type) -> None:
        if isinstance(parts[0], (List, NoneType)):
            raise TypeError(f"{parts[0]} cannot be a dict's key or a set's item")
        is_untyped = any(isinstance(part, Undefined) for part in _checked(parts))
        self._key = (_Entries(undefined if is_untyped else Tuple((uint64, *parts)), form),)

    @classmethod
    def _from_fields(cls, fields: tuple[Any, ...]) -> "_Table":
        kind = {"dict": DictType, "Dict": DictType, "Set": SetType}.get(fields[0]._form, Set)
        table: _Table = object.__new__(kind)
        table._key = fields
        return table

    @classmethod
    def _untyped(cls, form: str) -> "_Table":
        return cls._from_fields((_Entries(undefined, form),))

    @property
    def _form(self) -> str:
        return str(self._key[0]._form)

    @property
    def _is_untyped(self) -> bool:
        return isinstance(self._key[0].dtype, Undefined)

    def _part(self, position: int) -> Type:
        part: Type = undefined if self._is_untyped else self._key[0].dtype[position]
        return part

    @property
    def key_type(self) -> Type:
        return self._part(1)


class DictType(_Table):
    """A `typed.Dict`. A plain dict's type is an instance too, and converts to it."""

    _kind = "dict"

    def __init__(self, keyty: Type, valty: Type) -> None:
        self._define("Dict", keyty, valty)

    @property
    def value_type(self) -> Type:
        return self._part(2)

    @property
    def name(self) -> str:
        if self._form == "Dict":
            return f"DictType[{self.key_type},{self.value_type}]"
        return "dict[]" if self._is_untyped else f"dict[{self.key_type}, {self.value_type}]"


class Set(_Table):
    """A Python set. A frozenset's type is an instance too."""

    _kind = "set"

    def __init__(self, dtype: Type, reflected: bool = True) -> None:
        # As for a list, `reflected` makes no difference.
        self._define("set", dtype)

    @property
    def dtype(self) -> Type:
        return self.key_type

    @property
    def name(self) -> str:
        return f"{self._form}[{'' if self._is_untyped else self.dtype}]"


class SetType(Set):
    """A `typed.Set`."""

    def __init__(self, keyty: Type) -> None:
        self._define("Set", keyty)

    @property
    def name(self) -> str:
        return f"SetType[{self.dtype}]"


class _LiteralDict(_Struct, Container):
    """A dict of constant strings whose values differ in type: a tuple of each. It cannot change."""

    _kind = "literal dict"

    @property
    def name(self) -> str:
        pairs = (f"{key.literal_value!r}: {value}" for key, value in zip(*self._key, strict=True))
        return f"{{{', '.join(pairs)}}}"

    @property
    def literal_value(self) -> dict[Type, Type]:
        """The type of each value, by the literal type of its key."""
        return dict(zip(*self._key, strict=True))

    @classmethod
    def _box(cls, *fields: Any) -> Any:
        return dict(zip(*fields, strict=True))
