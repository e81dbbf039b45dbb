"""Tuples and lists."""

from collections.abc import Iterable, Iterator
from typing import Any

from mulga.types.abstract import (
    ConstSized,
    Hashable,
    MutableSequence,
    Sequence,
    Type,
    _checked,
    _defines_equality,
)


class BaseTuple(ConstSized, Hashable):
    """The base of the tuple types: a sequence of its items' types."""

    _kind = "tuple"
    types: tuple[Type, ...]

    @classmethod
    def from_types(cls, tys: Iterable[Type], pyclass: type | None = None) -> "BaseTuple":
        """The type of a tuple of these items, which is a named tuple if `pyclass` is one."""
        is_named = hasattr(pyclass, "_fields")
        result: BaseTuple = NamedTuple(tys, pyclass) if pyclass and is_named else Tuple(tys)
        return result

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


class BaseAnonymousTuple(BaseTuple):
    """The base of the tuples without field names."""


class UniTuple(BaseAnonymousTuple, Sequence):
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


class Tuple(BaseAnonymousTuple):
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


class BaseNamedTuple(BaseTuple):
    """The base of the named tuples' types. `instance_class` is the Python class."""

    instance_class: Any

    def _define(self, types: tuple[Type, ...], cls: Any) -> None:
        if not (isinstance(cls, type) and issubclass(cls, tuple) and hasattr(cls, "_fields")):
            raise TypeError(f"expected a named tuple's class, not {cls!r}")
        self.instance_class = cls
        self.fields: tuple[str, ...] = tuple(self.instance_class._fields)
        if len(types) != len(self.fields):
            raise TypeError(f"{cls.__name__} has {len(self.fields)} fields, not {len(types)}")
        self.types = types
        self._key = (types, cls)

    @property
    def _has_own_equality(self) -> bool:
        return _defines_equality(self.instance_class)

    def __reduce__(self) -> tuple[Any, ...]:
        return NamedTuple, self._key


class NamedUniTuple(BaseNamedTuple, Sequence):
    """A named tuple whose items have one type."""

    def __init__(self, dtype: Type, count: int, cls: type) -> None:
        self.dtype = dtype
        self._define(_checked((dtype,)) * count, cls)

    @property
    def name(self) -> str:
        return f"{self.instance_class.__name__}({self.dtype} x {self.count})"


class NamedTuple(BaseNamedTuple):
    """A named tuple of the given types. If they are all equal, the result is a `NamedUniTuple`."""

    def __new__(cls, types: Iterable[Type], pyclass: type) -> Any:
        items = _checked(types)
        result: BaseNamedTuple
        if items and items.count(items[0]) == len(items):
            result = NamedUniTuple(items[0], len(items), pyclass)
        else:
            result = super().__new__(cls)
        result._define(items, pyclass)
        return result

    @property
    def name(self) -> str:
        return f"{self.instance_class.__name__}({', '.join(map(str, self.types))})"


class List(MutableSequence):
    """A Python list. Its `dtype` is the type of its items, or `undefined` if it is always empty."""

    _kind = "list"
    #: See src/infer/containers.h.
    _form = ""
    #: Whether it belongs to a global, and so cannot change. Equality ignores it.
    _is_frozen = False

    def __init__(self, dtype: Type, reflected: bool = True) -> None:
        # Changes to an argument always show in the caller, so `reflected` makes no difference.
        self.dtype = dtype
        self._key = _checked((dtype,))

    @property
    def name(self) -> str:
        return f"list({self.dtype})"

    def __repr__(self) -> str:
        return f"List({self.dtype!r})"
