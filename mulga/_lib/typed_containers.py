"""The constructors of `mulga.typed`, and of the types that they take, in compiled code."""

from typing import Any

from mulga import typed, types
from mulga._lib.dicts import make_dict
from mulga._lib.intrinsics import evaluate, new_container
from mulga._lib.kinds import is_iterable
from mulga._lib.registry import implements, overload
from mulga._lib.sets import make_set
from mulga.errors import TypingError

_LIST = types.ListType(types.undefined)
_DICT = types.DictType._untyped("Dict")
_SET = types.SetType._untyped("Set")


@implements(typed.List, each=is_iterable)
def list_(iterable: Any = (), /) -> Any:
    items = new_container(_LIST)
    items.extend(iterable)
    return items


@implements(typed.Dict, each=is_iterable)
def dict_(source: Any = (), /) -> Any:
    return make_dict(_DICT, source)


@implements(typed.Set, each=is_iterable)
def set_(iterable: Any = (), /) -> Any:
    return make_set(_SET, iterable)


def _container_type(cls: Any, *given: Any) -> Any:
    """The type that the constant arguments of `empty` declare."""
    parts = []
    for t in given:
        value = t.dtype if isinstance(t, types.DType) else getattr(t, "_value", None)
        if isinstance(t, (types.ListType, types.DictType)):
            value = t  # As in Numba, a container stands for its own type.
        if value is None:
            raise TypingError(f"expected a type such as float64, not a value of type {t}")
        parts.append(value)
    try:
        return cls(*map(typed._declared, parts))
    except TypeError as error:
        raise TypingError(str(error)) from None


@overload(typed.List.empty_list)
def choose_empty_list(item_type: Any, allocated: Any = None) -> Any:
    kind = _container_type(types.ListType, item_type)

    def empty_list(item_type: Any, allocated: Any = 0) -> Any:
        if allocated < 0:
            raise RuntimeError("expecting *allocated* to be >= 0")
        return new_container(kind)

    return empty_list


@overload(typed.Dict.empty)
def choose_empty_dict(key_type: Any, value_type: Any, n_keys: Any = None) -> Any:
    kind = _container_type(types.DictType, key_type, value_type)

    def empty_dict(key_type: Any, value_type: Any, n_keys: Any = 0) -> Any:
        if n_keys < 0:
            raise RuntimeError("expecting *n_keys* to be >= 0")
        return new_container(kind)

    return empty_dict


@overload(typed.Set.empty)
def choose_empty_set(key_type: Any) -> Any:
    kind = _container_type(types.SetType, key_type)
    return lambda key_type: new_container(kind)


def _register_type_constructor(cls: type) -> None:
    implements(cls)(lambda *arguments: evaluate(cls, *arguments))


for _name in "ListType DictType SetType List Set Tuple UniTuple Optional Array".split():
    _register_type_constructor(getattr(types, _name))
