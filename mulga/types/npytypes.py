"""Arrays, records, dtypes and generators."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from mulga.types.abstract import Buffer, DTypeSpec, Type
from mulga.types.scalars import _SCALARS, NPDatetime, NPTimedelta, _Scalar, _scalar


class _Bytes(_Scalar):
    """An element that is no machine value. As such, it is a field of raw bytes."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        super().__init__(dtype.str, "V", 8 * dtype.itemsize, False)
        self._key = (dtype,)

    def _cast(self, value: Any) -> Any:
        return np.array(value, self._code)[()]


class CharSeq(_Bytes):
    """A record's field that holds up to `count` bytes."""

    def __init__(self, count: int) -> None:
        super().__init__(np.dtype(f"S{count}"))
        self.count = count


class UnicodeCharSeq(_Bytes):
    """A record's field that holds up to `count` characters."""

    def __init__(self, count: int) -> None:
        super().__init__(np.dtype(f"U{count}"))
        self.count = count


class _Field(NamedTuple):
    type: Type
    offset: int


class Record(_Bytes):
    """An element of a structured array. `from_dtype` is the usual way to make one.

    Each of `fields` is a name and a dict with the field's "type" and "offset".
    """

    def __init__(
        self, fields: Iterable[tuple[str, dict[str, Any]]], size: int, aligned: bool
    ) -> None:
        parts = dict(fields)
        layout: Any = {
            "names": list(parts),
            "formats": [_numpy_dtype(part["type"]) for part in parts.values()],
            "offsets": [part["offset"] for part in parts.values()],
            "titles": [part.get("title") for part in parts.values()],
            "itemsize": size,
        }
        super().__init__(np.dtype(layout, align=aligned))

    @classmethod
    def make_c_struct(cls, name_types: Iterable[tuple[str, Type]]) -> Type:
        """The record with these fields that is laid out as a C struct is."""
        return _from_dtype(np.dtype([(n, _numpy_dtype(t)) for n, t in name_types], align=True))

    @property
    def name(self) -> str:
        return f"Record({self.dtype})"

    @property
    def dtype(self) -> Any:
        return self._code

    @property
    def size(self) -> int:
        return self.bitwidth // 8

    @property
    def aligned(self) -> bool:
        return bool(self.dtype.isalignedstruct)

    @property
    def members(self) -> list[tuple[str, Type]]:
        return [(name, self.typeof(name)) for name in self.dtype.names]

    @property
    def fields(self) -> dict[str, "_Field"]:
        """Each field's `type` and `offset`, by its name."""
        return {name: _Field(t, self.offset(name)) for name, t in self.members}

    def typeof(self, key: str) -> Type:
        """The type of a field."""
        return _from_dtype(self.dtype[key])

    def offset(self, key: str) -> int:
        """Where a field starts, in bytes."""
        return int(self.dtype.fields[key][1])


class Array(Buffer):
    """A NumPy array. Its layout is "C" or "F" if it is contiguous in that order, or else "A"."""

    _kind = "array"

    def __init__(
        self,
        dtype: Type,
        ndim: int,
        layout: str,
        readonly: bool = False,
        aligned: bool = True,
        _swapped: bool = False,
    ) -> None:
        if not isinstance(dtype, _Scalar):
            raise TypeError(f"an array's elements must have a scalar type, not {dtype!r}")
        if not isinstance(ndim, int) or ndim < 0:
            raise ValueError(f"an array's rank must be a non-negative integer, not {ndim!r}")
        if layout not in ("C", "F", "A"):
            raise ValueError(f"an array's layout must be 'C', 'F' or 'A', not {layout!r}")
        self.dtype = _scalar(dtype._code)
        self.ndim = ndim
        self.layout = layout
        self.mutable = not readonly
        self.aligned = bool(aligned)
        self._swapped = _swapped
        self._key = (self.dtype, ndim, layout, not self.mutable, self.aligned, _swapped)

    @property
    def name(self) -> str:
        marks = "byte-swapped " if self._swapped else ""
        marks += "" if self.aligned else "unaligned "
        marks += "" if self.mutable else "readonly "
        return f"{marks}array({self.dtype}, {self.ndim}d, {self.layout})"

    def __repr__(self) -> str:
        fields = f"{self.dtype}, {self.ndim}, {self.layout!r}, {not self.mutable}"
        swapped = ", _swapped=True" if self._swapped else ""
        return f"Array({fields}, aligned={self.aligned}{swapped})"

    @property
    def is_c_contig(self) -> bool:
        return self.layout == "C" or (self.ndim <= 1 and self.layout == "F")

    @property
    def is_f_contig(self) -> bool:
        return self.layout == "F" or (self.ndim <= 1 and self.layout == "C")

    @property
    def is_contig(self) -> bool:
        return self.layout != "A"

    def copy(
        self,
        dtype: Type | None = None,
        ndim: int | None = None,
        layout: str | None = None,
        readonly: bool | None = None,
    ) -> "Array":
        """The same type but for the given fields."""
        return Array(
            self.dtype if dtype is None else dtype,
            self.ndim if ndim is None else ndim,
            self.layout if layout is None else layout,
            not self.mutable if readonly is None else readonly,
            self.aligned,
            self._swapped and dtype is None,
        )


class NestedArray(Array):
    """A record's field that is an array of a fixed shape."""

    def __init__(self, dtype: Type, shape: tuple[int, ...]) -> None:
        if isinstance(dtype, NestedArray):
            shape = (*shape, *dtype.shape)
            dtype = dtype.dtype
        super().__init__(dtype, len(shape), "C")
        self.shape: tuple[int, ...] = tuple(shape)

    @property
    def name(self) -> str:
        return f"nestedarray({self.dtype}, {self.shape})"

    def __repr__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NestedArray) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return NestedArray, (self.dtype, self.shape)


class NumPyRandomGeneratorType(Type):
    """A `np.random.Generator`, over any bit generator."""

    _kind = "generator"

    def __init__(self, name: str = "") -> None:
        """Takes a name as Numba's does. Nothing depends on it."""


class DType(DTypeSpec):
    """The type of a `np.dtype` instance."""

    _kind = "dtype"

    def __init__(self, dtype: Type, _swapped: bool = False) -> None:
        self.dtype = dtype
        self._swapped = _swapped
        self._key = (dtype, _swapped)

    @property
    def name(self) -> str:
        return f"{'byte-swapped ' if self._swapped else ''}dtype({self.dtype})"


def _element(dtype: np.dtype[Any]) -> _Scalar:
    """The type of a dtype's elements. Only a string's tells their byte order."""
    if dtype.kind in "mM":
        unit = dtype.name.partition("[")[2].rstrip("]")
        return NPDatetime(unit) if dtype.kind == "M" else NPTimedelta(unit)
    if dtype.kind in "SU" and dtype.isnative:
        return CharSeq(dtype.itemsize) if dtype.kind == "S" else UnicodeCharSeq(dtype.itemsize // 4)
    if dtype.kind in "UV" and not dtype.hasobject:
        element = object.__new__(_Bytes if dtype.names is None else Record)
        _Bytes.__init__(element, dtype)
        return element
    if (dtype.name, False) not in _SCALARS:
        raise TypeError(f"the dtype {dtype} is not supported")
    return _SCALARS[dtype.name, False]


def _from_dtype(dtype: np.dtype[Any]) -> Type:
    if dtype.subdtype is None:
        return _element(dtype)
    return NestedArray(_from_dtype(dtype.subdtype[0]), dtype.shape)


def _numpy_dtype(t: Type) -> np.dtype[Any]:
    if isinstance(t, NestedArray):
        return np.dtype((t.dtype._code, t.shape))
    if not isinstance(t, _Scalar):
        raise TypeError(f"{t!r} has no dtype")
    dtype: np.dtype[Any] = np.dtype(t._code)
    return dtype
