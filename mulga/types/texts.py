"""Strings, bytes and buffers."""

from typing import Any

from mulga.types.abstract import Buffer, Hashable, IterableType, Sized
from mulga.types.scalars import _scalar, uint8


class UnicodeType(IterableType, Sized, Hashable):
    """A `str` that is made or passed at run time."""

    _kind = "text"

    def __init__(self, name: str = "") -> None:
        """Takes a name as Numba's does. Nothing depends on it."""

    @property
    def name(self) -> str:
        return "unicode_type"

    def _cast(self, value: Any) -> Any:
        return str(value)


class Bytes(Buffer, Sized, Hashable):
    """A `bytes` object."""

    _kind = "bytes"

    def __init__(self, dtype: Any = uint8, ndim: int = 1, layout: str = "C") -> None:
        if (dtype, ndim, layout) != (uint8, 1, "C"):
            raise ValueError("the type of bytes is Bytes(uint8, 1, 'C')")

    @property
    def name(self) -> str:
        return "bytes"


class _Buffer(Buffer):
    """A `bytearray`, a `memoryview` or an `array.array`. Only a row of numbers has `ndim` 1."""

    _kind = "buffer"

    def __init__(self, readonly: bool, class_name: str, element: str, ndim: int) -> None:
        self.mutable = not readonly
        self.dtype = _scalar(element)
        self.ndim = ndim
        self._key = (readonly, class_name, element, ndim)

    @property
    def name(self) -> str:
        return str(self._key[1])


unicode_type = string = UnicodeType()
