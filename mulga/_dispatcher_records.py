"""What a dispatcher's `targetoptions`, `overloads` and `stats` give."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from mulga import _core
from mulga._descriptions import from_description
from mulga.types import Signature, Type


class TargetOptions(dict[str, Any]):
    """A dict that hands each change to its dispatcher, and stays as it was if that refuses."""

    def __init__(self, options: dict[str, Any], apply: Callable[[dict[str, Any]], None]) -> None:
        super().__init__(options)
        self._apply = apply

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def _change(self, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        changed = dict(self)
        method(changed, *args, **kwargs)
        self._apply(changed)
        return method(self, *args, **kwargs)

    def __setitem__(self, name: str, value: Any) -> None:
        self._change(dict.__setitem__, name, value)

    def __delitem__(self, name: str) -> None:
        self._change(dict.__delitem__, name)

    def __ior__(self, other: Any) -> Self:  # type: ignore[override,misc]
        self.update(other)
        return self

    def update(self, *args: Any, **kwargs: Any) -> None:
        self._change(dict.update, *args, **kwargs)

    def setdefault(self, *args: Any) -> Any:
        return self._change(dict.setdefault, *args)

    def pop(self, *args: Any) -> Any:
        return self._change(dict.pop, *args)

    def popitem(self) -> Any:
        return self._change(dict.popitem)

    def clear(self) -> None:
        self._change(dict.clear)


class Overload(NamedTuple):
    """A function for one signature."""

    signature: Signature
    entry_point: Callable[..., Any]
    objectmode: bool = False


class CacheStatistics(NamedTuple):
    """The counts are by argument types. The path is None under `cache=False`."""

    cache_path: str | None
    cache_hits: Counter[tuple[Type, ...]]
    cache_misses: Counter[tuple[Type, ...]]


def cache_statistics(dispatcher: _core.Dispatcher, uses_cache: bool) -> CacheStatistics:
    path = _core.cache_directory() if uses_cache else None
    statistics = CacheStatistics(path or None, Counter(), Counter())
    for described, is_hit in _core.compiled_overloads(dispatcher):
        counts = statistics.cache_hits if is_hit else statistics.cache_misses
        counts[tuple(map(from_description, described))] += 1
    return statistics
