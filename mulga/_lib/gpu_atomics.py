"""`cuda.atomic`."""

from typing import Any

from mulga._lib import gpu_intrinsics
from mulga._lib.gpu_intrinsics import element_view
from mulga._lib.intrinsics import address, cast, evaluate, refuse, type_of
from mulga._lib.kinds import is_array, is_real, is_tuple
from mulga.errors import TypingError
from mulga.types import Integer

_ADD, _AND, _OR, _XOR, _SMIN, _SMAX, _UMIN, _UMAX, _FMIN, _FMAX = range(10)
_NANMIN, _NANMAX, _INCREMENT, _DECREMENT, _EXCHANGE, _COMPARE_AND_SWAP = range(10, 16)

_KINDS = {"iuf": "integers or floats", "iu": "integers", "u": "unsigned integers"}


def check_element(name: str, array: Any, index: Any) -> None:
    """Raises unless the types are those of an array and the index of one element."""
    if not is_array(array):
        raise TypingError(f"{name}() takes an array and an index, not {array}")
    parts = tuple(index) if is_tuple(index) else (index,)
    if len(parts) != array.ndim or not all(isinstance(part, Integer) for part in parts):
        raise TypingError(f"{name}() needs an integer for each axis of {array}, not {index}")


def _check(name: str, kinds: str, array: Any, index: Any, value: Any) -> None:
    check_element(f"atomic.{name}", array, index)
    if array.dtype._kind not in kinds or array.dtype.bitwidth < 32 or array._swapped:
        raise TypingError(f"atomic.{name}() takes {_KINDS[kinds]} of 32 or 64 bits, not {array}")
    if not is_real(value):
        raise TypingError(f"atomic.{name}() takes a real number as its value, not {value}")


def aligned_element(array: Any, index: Any) -> Any:
    """A 0-d view of the element. A record's field may be misaligned, which a GPU cannot bear."""
    view = element_view(array, index if type_of(index)._kind == "tuple" else (index,))
    if not type_of(array).aligned and address(view) & (view.itemsize - 1) != 0:
        raise ValueError("the element is not aligned in memory")
    return view


def _element(name: Any, kinds: Any, array: Any, index: Any, value: Any) -> Any:
    evaluate(_check, name, kinds, type_of(array), type_of(index), type_of(value))
    return aligned_element(array, index)


def _apply(kind: Any, view: Any, value: Any) -> Any:
    return gpu_intrinsics.atomic(kind, view, cast(value, view.dtype))


def _by_kind(view: Any, signed: Any, unsigned: Any, real: Any) -> Any:
    kind = type_of(view).dtype._kind
    return real if kind == "f" else signed if kind == "i" else unsigned


class atomic:
    """Changes `ary[idx]` in one step that no other thread can divide. Each gives the old value."""

    @staticmethod
    def add(ary: Any, idx: Any, val: Any) -> Any:
        """Adds the value."""
        return _apply(_ADD, _element("add", "iuf", ary, idx, val), val)

    @staticmethod
    def sub(ary: Any, idx: Any, val: Any) -> Any:
        """Subtracts the value."""
        view = _element("sub", "iuf", ary, idx, val)
        return _apply(_ADD, view, -cast(val, view.dtype))

    @staticmethod
    def and_(ary: Any, idx: Any, val: Any) -> Any:
        """`&=`."""
        return _apply(_AND, _element("and_", "iu", ary, idx, val), val)

    @staticmethod
    def or_(ary: Any, idx: Any, val: Any) -> Any:
        """`|=`."""
        return _apply(_OR, _element("or_", "iu", ary, idx, val), val)

    @staticmethod
    def xor(ary: Any, idx: Any, val: Any) -> Any:
        """`^=`."""
        return _apply(_XOR, _element("xor", "iu", ary, idx, val), val)

    @staticmethod
    def min(ary: Any, idx: Any, val: Any) -> Any:
        """Keeps the smaller. Nothing changes if either is NaN."""
        view = _element("min", "iuf", ary, idx, val)
        return _apply(_by_kind(view, _SMIN, _UMIN, _FMIN), view, val)

    @staticmethod
    def max(ary: Any, idx: Any, val: Any) -> Any:
        """Keeps the larger. Nothing changes if either is NaN."""
        view = _element("max", "iuf", ary, idx, val)
        return _apply(_by_kind(view, _SMAX, _UMAX, _FMAX), view, val)

    @staticmethod
    def nanmin(ary: Any, idx: Any, val: Any) -> Any:
        """Keeps the smaller, or the one that is not NaN."""
        view = _element("nanmin", "iuf", ary, idx, val)
        return _apply(_by_kind(view, _SMIN, _UMIN, _NANMIN), view, val)

    @staticmethod
    def nanmax(ary: Any, idx: Any, val: Any) -> Any:
        """Keeps the larger, or the one that is not NaN."""
        view = _element("nanmax", "iuf", ary, idx, val)
        return _apply(_by_kind(view, _SMAX, _UMAX, _NANMAX), view, val)

    @staticmethod
    def inc(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `0 if old >= val else old + 1`."""
        return _apply(_INCREMENT, _element("inc", "u", ary, idx, val), val)

    @staticmethod
    def dec(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `val if old == 0 or old > val else old - 1`."""
        return _apply(_DECREMENT, _element("dec", "u", ary, idx, val), val)

    @staticmethod
    def exch(ary: Any, idx: Any, val: Any) -> Any:
        """Stores the value."""
        return _apply(_EXCHANGE, _element("exch", "iuf", ary, idx, val), val)

    @staticmethod
    def cas(ary: Any, idx: Any, old: Any, val: Any) -> Any:
        """Stores `val` if the element equals `old`."""
        view = _element("cas", "iu", ary, idx, val)
        if not gpu_intrinsics.is_whole(old):
            refuse("atomic.cas() compares with an integer")
        expected = cast(old, view.dtype)
        return gpu_intrinsics.atomic(_COMPARE_AND_SWAP, view, expected, cast(val, view.dtype))

    @staticmethod
    def compare_and_swap(ary: Any, old: Any, val: Any) -> Any:
        """`cas` on the first element of a 1-d array."""
        return atomic.cas(ary, 0, old, val)
