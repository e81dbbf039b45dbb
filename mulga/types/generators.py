"""The types of generators and closures, which only compiled code makes."""

from mulga.types.abstract import Callable, IteratorType, Type
from mulga.types.misc import _Cursor


class Generator(_Cursor, IteratorType):
    """A generator. Its `yield_type` is `undefined` if it never yields."""

    _kind = "coroutine"

    def __init__(self, name: str, yield_type: Type, return_type: Type) -> None:
        self.yield_type = yield_type
        self._return_type = return_type
        self._key = (name, yield_type, return_type)


class _InnerFunction(Callable):
    """A closure, or a value that may be one of several functions."""

    _kind = "function"

    def __init__(self, name: str) -> None:
        self._key = (name,)

    @property
    def name(self) -> str:
        return str(self._key[0])
