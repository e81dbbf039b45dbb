"""`array.flags`.

The compiler has no type for NumPy's flags object. A bound method stands in: it too carries its
array and cannot leave compiled code. Reading a flag calls it with the flag's name.
"""

import operator
from typing import Any

from mulga import types
from mulga._lib.intrinsics import type_of, weaken
from mulga._lib.registry import overload, overload_attribute, overload_method
from mulga._lib.shapes import is_c_contiguous, transposed


def _c_contiguous(a: Any, name: Any) -> Any:
    return weaken(is_c_contiguous(a))


def _f_contiguous(a: Any, name: Any) -> Any:
    return weaken(is_c_contiguous(transposed(a)))


def _writeable(a: Any, name: Any) -> Any:
    return type_of(a).mutable


def _fnc(a: Any, name: Any) -> Any:
    return _f_contiguous(a, name) and not _c_contiguous(a, name)


def _forc(a: Any, name: Any) -> Any:
    return _f_contiguous(a, name) or _c_contiguous(a, name)


_LETTERS = {"C": "c_contiguous", "F": "f_contiguous", "W": "writeable"}
_FLAGS = {
    "fnc": _fnc,
    "forc": _forc,
    "c_contiguous": _c_contiguous,
    "contiguous": _c_contiguous,
    "f_contiguous": _f_contiguous,
    "fortran": _f_contiguous,
    "writeable": _writeable,
}


def _is_flags(t: types.Type) -> bool:
    return isinstance(t, types._Other) and t.name.startswith("method 'flags' ")


@overload_method(types.Array, "flags")
def choose_flag(a: Any, name: Any, /) -> Any:
    return _FLAGS.get(getattr(name, "literal_value", ""))


def _reader(name: str) -> Any:
    def read(flags: Any, key: Any = None) -> Any:
        return flags(name)

    return read


def _register_attribute(name: str) -> None:
    @overload_attribute(types._Other, name)
    def choose(flags: Any) -> Any:
        return _reader(name) if _is_flags(flags) else None


for _name in _FLAGS:
    _register_attribute(_name)


@overload(operator.getitem)
def choose_getitem(flags: Any, key: Any, /) -> Any:
    text = getattr(key, "literal_value", "")
    text = _LETTERS.get(text, "").upper() or text
    is_key = text.isupper() and text.lower() in _FLAGS
    return _reader(text.lower()) if _is_flags(flags) and is_key else None
