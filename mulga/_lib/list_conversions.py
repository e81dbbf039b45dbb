"""Between lists and arrays. The compiler calls the two private methods for NumPy's arguments."""

from typing import Any

from mulga import types
from mulga._lib.intrinsics import cast, length, list_append, new_list, type_of, weaken
from mulga._lib.lists import reserve
from mulga._lib.nested import as_array, holds_nothing, new_array
from mulga._lib.registry import overload_method

_PYTHON_TYPES = {
    "b": types.boolean,
    "i": types.int64,
    "u": types.int64,
    "f": types.float64,
    "c": types.complex128,
}


@overload_method(types.List, "__array__")
def choose_array(items: Any, /) -> Any:
    return as_array


@overload_method(types.List, "_as_index")
@overload_method(types.BaseTuple, "_as_index")
def choose_as_index(items: Any, /) -> Any:
    return _no_positions if holds_nothing(items) else as_array


def _no_positions(items: Any) -> Any:
    return new_array(items, types.int64, "C")


@overload_method(types.Array, "tolist")
def choose_tolist(a: Any, /) -> Any:
    item = a.dtype if a.dtype == types.uint64 else _PYTHON_TYPES.get(a.dtype._kind)

    def tolist(a: Any) -> Any:
        return _nested_lists(a, item)

    return None if item is None else tolist


def _nested_lists(a: Any, item: Any) -> Any:
    if type_of(a).ndim == 0:
        return weaken(cast(a[()], item))
    items = new_list()
    reserve(items, length(a))
    for i in range(length(a)):
        list_append(items, _nested_lists(a[i, ...], item))
    return items
