"""typeof, and getattr and hasattr for names that are known while typing."""

from typing import Any

from mulga import types
from mulga._descriptions import as_named
from mulga._lib import registry
from mulga._lib.intrinsics import attribute
from mulga._lib.introspection import _class_of
from mulga._lib.kinds import special_family
from mulga._lib.registry import implements_method, overload
from mulga._typeof import typeof
from mulga.errors import TypingError


def _constant_name(name: types.Type) -> str:
    if not isinstance(name, types.StringLiteral):
        raise TypingError(f"the name of an attribute must be a constant string, not {name}")
    return str(name.literal_value)


def _has(t: types.Type, name: str) -> bool:
    """What the interpreter would say, even of an attribute that compiled code cannot read."""
    if isinstance(t, (types.Opaque, types.NumberClass)):
        return hasattr(t._value, name)
    if isinstance(t, types._Struct) or special_family(t) == "record":
        if registry.has_method(t, name) or _is_readable(t, name):
            return True
    return any(name in vars(base) for base in _class_of(t).__mro__)


def _is_readable(t: types.Type, name: str) -> bool:
    try:
        return registry.resolve_attribute(t, name) is not None
    except TypingError:
        return False


@overload(typeof)
def choose_typeof(val: Any) -> Any:
    found = as_named(types.unliteral(val))
    return lambda val: found


@overload(hasattr)
def choose_hasattr(obj: Any, name: Any, /) -> Any:
    answer = _has(obj, _constant_name(name))
    return lambda obj, name: answer


@overload(getattr)
def choose_getattr(obj: Any, name: Any, /, *default: Any) -> Any:
    text = _constant_name(name)
    if len(default) > 1:
        return None
    if _has(obj, text):
        return lambda obj, name, *default: attribute(obj, name)
    if default:
        return lambda obj, name, default: default
    message = f"'{_class_of(obj).__name__}' object has no attribute '{text}'"

    def getattr_(obj: Any, name: Any) -> Any:
        raise AttributeError(message)

    return getattr_


@implements_method(types.Number, "__hash__")
@implements_method(types.Boolean, "__hash__")
@implements_method(types.BaseTuple, "__hash__")
def hash_method(self: Any) -> Any:
    return hash(self)
