"""`List`, `Dict` and `Set`, which compiled code and the interpreter share without copying.

Each has one type for its items: that of the first, or one that is declared.
"""

import operator
import sys
from collections import abc
from collections.abc import Callable, Iterable, Iterator
from types import GenericAlias
from typing import Any, Self

import numpy as np

from mulga import _core, _environment, types
from mulga._descriptions import as_named, describe
from mulga._signatures import parse_type
from mulga._typeof import exact_type, typeof

__all__ = ["Dict", "List", "Set"]


class _Container:
    """What the three have in common."""

    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    _plain: Callable[..., Any]

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if _environment.DISABLE_JIT:
            return cls._plain(*args, **kwargs)
        return super().__new__(cls)

    @property
    def _type(self) -> Any:
        return exact_type(self)

    @property
    def _numba_type_(self) -> types.Type:
        """Programs written for Numba read it."""
        return typeof(self)

    def __repr__(self) -> str:
        return f"{self._type}({self})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self._type, self._plain(self))

    def _alike(self, contents: Any) -> Any:
        return _rebuild(type(self), self._type, contents)

    def copy(self) -> Any:
        """A shallow copy, of the same type."""
        return self._alike(self)


def _rebuild(cls: Any, container_type: types.Type, contents: Any = ()) -> Any:
    if _environment.DISABLE_JIT:
        return cls._plain(contents)
    container = cls.__new__(cls)
    container._declare(describe(container_type))
    container.extend(contents) if isinstance(container, List) else container.update(contents)
    return container


def _declared(given: Any) -> types.Type:
    """Takes `float` and `np.int32` as well as a type."""
    return types._from_dtype(np.dtype(given)) if isinstance(given, type) else parse_type(given)


# These are functions, not class methods, so that compiled code can know them by their identity.


def _empty_list(item_type: Any, allocated: int = 0) -> "List":
    """An empty list of this item type. `allocated` is accepted, and makes no difference."""
    if operator.index(allocated) < 0:
        raise RuntimeError("expecting *allocated* to be >= 0")
    result: List = _rebuild(List, types.ListType(_declared(item_type)))
    return result


def _empty_dict(key_type: Any, value_type: Any, n_keys: int = 0) -> "Dict":
    """An empty dict of these types. `n_keys` is accepted, and makes no difference."""
    if operator.index(n_keys) < 0:
        raise RuntimeError("expecting *n_keys* to be >= 0")
    result: Dict = _rebuild(Dict, types.DictType(_declared(key_type), _declared(value_type)))
    return result


def _empty_set(key_type: Any) -> "Set":
    """An empty set of this item type."""
    result: Set = _rebuild(Set, types.SetType(_declared(key_type)))
    return result


def _list_comparison(compare: Callable[[Any, Any], Any]) -> Callable[[Any, object], Any]:
    def method(self: Any, other: object) -> Any:
        if not isinstance(other, (list, List)):
            return NotImplemented
        return compare(list(self), list(other))

    return method


class List(_Container, _core.SharedList, abc.MutableSequence[Any]):
    """A list whose items have one type."""

    __slots__ = ("__weakref__",)
    _plain = list
    empty_list = staticmethod(_empty_list)

    def __init__(self, iterable: Iterable[Any] = (), /) -> None:
        self.extend(iterable)

    @property
    def _dtype(self) -> types.Type:
        """The type of the items. Programs written for Numba read it."""
        item_type: types.Type = as_named(self._type.dtype)
        return item_type

    def __str__(self) -> str:
        return str(list(self))

    __eq__ = _list_comparison(operator.eq)
    __lt__ = _list_comparison(operator.lt)
    __le__ = _list_comparison(operator.le)
    __gt__ = _list_comparison(operator.gt)
    __ge__ = _list_comparison(operator.ge)

    def __add__(self, other: Any) -> Any:
        return self._alike([*self, *other]) if isinstance(other, (list, List)) else NotImplemented

    def __mul__(self, times: int) -> Any:
        return self._alike(list(self) * times)

    __rmul__ = __mul__

    def __imul__(self, times: int) -> Self:
        self[:] = list(self) * times
        return self

    def insert(self, index: int, value: Any) -> None:
        position, _, _ = slice(operator.index(index), None).indices(len(self))
        self.append(value)
        self._splice(position, 0, 1)

    def clear(self) -> None:
        self._splice(0, len(self), 0)

    def index(self, value: Any, start: int = 0, stop: int = sys.maxsize) -> int:
        return list(self).index(value, start, stop)

    def sort(self, key: Any = None, reverse: bool = False) -> None:
        """Sorts in place, stably."""
        self[:] = sorted(self, key=key, reverse=reverse)

    def _get_slice(self, part: slice) -> Any:
        return self._alike([self[i] for i in range(len(self))[part]])

    def _set_slice(self, part: slice, iterable: Iterable[Any]) -> None:
        # Converted first, so that an item that does not fit leaves the list as it was.
        items = self._alike(iterable)
        positions = range(len(self))[part]
        if positions.step == 1:
            self.extend(items)
            self._splice(positions.start, len(positions), len(items))
            return
        if len(items) != len(positions):
            raise ValueError(
                f"attempt to assign sequence of size {len(items)} "
                f"to extended slice of size {len(positions)}"
            )
        for position, item in zip(positions, items, strict=True):
            self[position] = item

    def _delete_slice(self, part: slice) -> None:
        positions = range(len(self))[part]
        if positions.step == 1:
            self._splice(positions.start, len(positions), 0)
        else:
            self[:] = [item for i, item in enumerate(self) if i not in positions]


class _View(abc.MappingView):
    __slots__ = ()
    _mapping: "Dict"
    #: Whether its items have the keys, and the values.
    _parts: tuple[bool, bool]

    def __iter__(self) -> Iterator[Any]:
        return self._mapping._walk(*self._parts, False)

    def __reversed__(self) -> Iterator[Any]:
        return self._mapping._walk(*self._parts, True)


class _Keys(_View, abc.KeysView[Any]):
    _parts = (True, False)


class _Values(_View, abc.ValuesView[Any]):
    _parts = (False, True)


class _Items(_View, abc.ItemsView[Any, Any]):
    _parts = (True, True)


class Dict(_Container, _core.SharedTable, abc.MutableMapping[Any, Any]):
    """A dict whose keys have one type, and whose values have one type."""

    __slots__ = ("__weakref__",)
    empty = staticmethod(_empty_dict)
    get = _core.SharedTable._get
    popitem = _core.SharedTable._pop_last

    def __init__(self, source: Any = (), /, **named: Any) -> None:
        self.update(source, **named)

    @staticmethod
    def _plain(source: Any = (), /, **named: Any) -> dict[Any, Any]:
        return dict(source.items() if isinstance(source, Dict) else source, **named)

    @classmethod
    def fromkeys(cls, iterable: Iterable[Any], value: Any = None) -> Self:
        """A dict in which each of the keys has the value."""
        return cls(dict.fromkeys(iterable, value))

    def __str__(self) -> str:
        return str(self._plain(self))

    def __reversed__(self) -> Iterator[Any]:
        return reversed(self.keys())

    def __or__(self, other: Any) -> Any:
        return self.copy().__ior__(other) if isinstance(other, abc.Mapping) else NotImplemented

    def __ror__(self, other: Any) -> Any:
        return {**other, **self} if isinstance(other, abc.Mapping) else NotImplemented

    def __ior__(self, other: Any) -> Self:
        self.update(other)
        return self

    def keys(self) -> _Keys:
        return _Keys(self)

    def values(self) -> _Values:
        return _Values(self)

    def items(self) -> _Items:
        return _Items(self)

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        # Not `default` itself: a list has been copied in, and a number converted.
        return self.get(key, default)

    def update(self, source: Any = (), /, **named: Any) -> None:
        entries = self._plain(source, **named)
        self._infer(entries)
        for key, value in entries.items():
            self[key] = value


class Set(_Container, _core.SharedTable, abc.MutableSet[Any]):
    """A set whose items have one type."""

    __slots__ = ("__weakref__",)
    _plain = set
    empty = staticmethod(_empty_set)
    add = _core.SharedTable._add
    pop = _core.SharedTable._pop_last

    def __init__(self, iterable: Iterable[Any] = (), /) -> None:
        self.update(iterable)

    def __str__(self) -> str:
        return f"{{{', '.join(map(repr, self))}}}"

    def _from_iterable(self, iterable: Iterable[Any]) -> Any:  # type: ignore[override]
        """Makes the result of an operator."""
        return self._alike(iterable)

    def remove(self, value: Any) -> None:
        del self[value]

    def discard(self, value: Any) -> None:
        if value in self:
            del self[value]

    def update(self, *iterables: Iterable[Any]) -> None:
        """Adds the items of each."""
        items = [item for iterable in iterables for item in iterable]
        self._infer(set(items))
        for item in items:
            self.add(item)

    def difference_update(self, *iterables: Iterable[Any]) -> None:
        """Removes the items of each."""
        for item in set().union(*iterables):
            self.discard(item)

    def intersection_update(self, *iterables: Iterable[Any]) -> None:
        """Keeps the items that are in each."""
        self.difference_update(set(self) - set(self).intersection(*iterables))

    def symmetric_difference_update(self, iterable: Iterable[Any], /) -> None:
        """Keeps the items that are in just one of the two."""
        items = set(iterable)
        common = items.intersection(self)
        self.update(items - common)
        self.difference_update(common)

    def union(self, *iterables: Iterable[Any]) -> Any:
        """A set of the items that are in any."""
        return self._alike(set(self).union(*iterables))

    def difference(self, *iterables: Iterable[Any]) -> Any:
        """A set of the items that are in none of the others."""
        return self._alike(set(self).difference(*iterables))

    def intersection(self, *iterables: Iterable[Any]) -> Any:
        """A set of the items that are in each."""
        return self._alike(set(self).intersection(*iterables))

    def symmetric_difference(self, iterable: Iterable[Any], /) -> Any:
        """A set of the items that are in just one of the two."""
        return self._alike(set(self).symmetric_difference(iterable))

    def issubset(self, iterable: Iterable[Any], /) -> bool:
        """Whether the other has every item of this."""
        return set(self).issubset(iterable)

    def issuperset(self, iterable: Iterable[Any], /) -> bool:
        """Whether this has every item of the other."""
        return all(item in self for item in iterable)
