"""The methods, properties, constants and operators that a user's class defines in Python.

The rules are the same for compiled classes, named tuples and enums.
"""

import math
import operator
from types import FunctionType
from typing import Any

from mulga import _core, types
from mulga._lib.intrinsics import bind_method, call_with, refuse, truth, weaken
from mulga._lib.overloads import Call, Function
from mulga._lib.scalars import to_index
from mulga.errors import TypingError
from mulga.types import Type

_ABSENT = object()

_ARITHMETIC = "add sub mul matmul truediv floordiv mod pow and or xor lshift rshift".split()
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}

#: The method of the left operand, and that of the right.
BINARY: dict[object, tuple[str, str]] = {
    **{getattr(operator, f"__{n}__"): (f"__{n}__", f"__r{n}__") for n in _ARITHMETIC},
    **{getattr(operator, n): (f"__{n}__", f"__{other}__") for n, other in _MIRRORED.items()},
    divmod: ("__divmod__", "__rdivmod__"),
    pow: ("__pow__", "__rpow__"),
}
#: The method, and the operator to fall back on.
_IN_PLACE = {
    getattr(operator, f"i{n}"): (f"__i{n}__", getattr(operator, f"__{n}__")) for n in _ARITHMETIC
}
#: The methods of the first argument to try, in order.
_DELEGATED: dict[object, tuple[str, ...]] = {
    **{
        function: (f"__{function.__name__}__",)
        for function in (
            *(operator.neg, operator.pos, operator.invert, operator.abs, operator.index),
            *(operator.getitem, operator.setitem, operator.delitem),
            *(abs, round, pow, next, reversed, repr, format, math.floor, math.ceil, math.trunc),
        )
    },
    str: ("__str__", "__repr__"),
}
#: The same, for functions whose result is then converted.
_CONVERTED: dict[object, tuple[str, ...]] = {
    int: ("__int__", "__index__"),
    float: ("__float__", "__index__"),
    complex: ("__complex__", "__float__", "__index__"),
    bool: ("__bool__", "__len__"),
    operator.truth: ("__bool__", "__len__"),
    hash: ("__hash__",),
}


def class_of(t: Type) -> Any:
    """The user's class of which values of this type are instances, or None."""
    is_instance = isinstance(t, (types.BaseNamedTuple, types.EnumMember, types.ClassInstanceType))
    return t.instance_class if is_instance else None  # type: ignore[attr-defined]


def class_named_by(t: Type) -> Any:
    """The class, if the type is that of one."""
    return t._value if isinstance(t, types.Opaque) and isinstance(t._value, type) else None


def receivers_of(target: object) -> int:
    """How many of the first arguments may have the method that a call of the target ends in."""
    return 2 if _is_hashable(target) and target in BINARY else 1


def find_member(cls: type, name: str) -> Any:
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), _ABSENT)


def is_users_function(member: object) -> bool:
    if isinstance(member, FunctionType):
        return member.__globals__.get("__name__") not in ("collections", "enum", "typing")
    return isinstance(member, _core.Dispatcher)


def special_method(t: Type, *names: str) -> Any:
    """The first of these methods that the user has written for the type, or None."""
    cls = class_of(t)
    members = (find_member(cls, name) for name in names if cls)
    return next(filter(is_users_function, members), None)


def forwarding(function: Function, keywords: tuple[str, ...]) -> Function:
    """An implementation that calls the user's function."""

    def forward(*values: Any) -> Any:
        return call_with(function, values, keywords)

    return forward


def bound(name: str) -> Function:
    """An implementation of the attribute that is a method."""

    def bind(owner: Any) -> Any:
        return bind_method(owner, name)

    return bind


def constant(value: object) -> Function:
    def give(*arguments: Any) -> Any:
        return value

    return give


# Attributes and methods


def attribute(owner: Type, name: str) -> Function | None:
    cls = class_of(owner)
    if cls is None:
        # A class's other attributes are frozen, as a module's are.
        return bound(name) if _class_method(class_named_by(owner), name) else None
    if name == "__class__":
        return constant(cls)
    member = find_member(cls, name)
    if is_users_function(member) or _class_method(cls, name):
        return bound(name)
    if isinstance(member, property) and is_users_function(member.fget):
        return forwarding(member.fget, ())  # type: ignore[arg-type]
    if isinstance(member, staticmethod):
        return constant(member.__func__)
    return None if member is _ABSENT or hasattr(member, "__get__") else constant(member)


def _class_method(cls: type, name: str) -> Any:
    member = find_member(cls, name)
    is_found = isinstance(member, classmethod) and is_users_function(member.__func__)
    return member.__func__ if is_found else None


def method(name: str, call: Call) -> Function | None:
    cls = class_of(call.types[0]) or class_named_by(call.types[0])
    keywords = call.keywords
    if function := _class_method(cls, name):

        def call_on_class(receiver: Any, *values: Any) -> Any:
            return call_with(function, (cls,) + values, keywords)

        return call_on_class
    own = special_method(call.types[0], name)
    return own and forwarding(own, keywords)


# Operators and builtins


def function(target: Any, call: Call) -> Function | None:
    """The implementation of an operator or a builtin that ends in a special method."""
    if not call.args or not _is_hashable(target):
        return None
    first = call.args[0]
    if target in BINARY and len(call.types) == 2:
        return _binary(target, *call.types)
    if target in _IN_PLACE and (own := special_method(first, _IN_PLACE[target][0])):
        return _or_else(forwarding(own, ()), forwarding(_IN_PLACE[target][1], ()))
    if target is format and len(call.types) == 1 and (own := special_method(first, "__format__")):
        return lambda x: own(x, "")
    if own := special_method(first, *_DELEGATED.get(target, ())):
        return forwarding(own, call.keywords)
    if len(call.types) == 1 and (own := special_method(first, *_CONVERTED.get(target, ()))):
        return lambda x: target(own(x))
    if target is len and (own := special_method(first, "__len__")):
        return lambda x: _checked_length(own(x))
    if target is operator.contains and (own := special_method(first, "__contains__")):
        return lambda container, item: truth(own(container, item))
    if target is hash and class_of(first) and class_of(first).__hash__ is None:
        raise TypingError(f"{first} is unhashable: a class with __eq__ needs a __hash__ too")
    return None


def _is_hashable(target: object) -> bool:
    return type(target).__hash__ is not None


def _checked_length(result: Any) -> Any:
    length = weaken(to_index(result))
    if length < 0:
        raise ValueError("__len__() should return >= 0")
    return length


def _binary(target: Any, left: Type, right: Type) -> Function | None:
    name, reflected_name = BINARY[target]
    attempts = [_operator_method(left, name)]
    if class_of(left) is not class_of(right) or name[2:-2] in _MIRRORED:
        reflected = _operator_method(right, reflected_name)
        attempts.append(reflected and _swapped(reflected))
    attempts = [attempt for attempt in attempts if attempt]
    is_plain = not any(isinstance(t, (types._Struct)) and class_of(t) for t in (left, right))
    if not attempts and (is_plain or target not in (operator.eq, operator.ne)):
        return None
    if not attempts and any(isinstance(t, types.Array) for t in (left, right)):
        return None
    result = _last_resort(target, left, right)
    for attempt in reversed(attempts):
        result = _or_else(attempt, result)
    return result


def _operator_method(t: Type, name: str) -> Any:
    own = special_method(t, name)
    if own or name != "__ne__" or not class_of(t) or class_of(t).__ne__ is not object.__ne__:
        return own
    equal = special_method(t, "__eq__")

    def not_equal(a: Any, b: Any) -> Any:
        result = equal(a, b)
        return result if result is NotImplemented else not result

    return equal and not_equal


def _swapped(function: Function) -> Function:
    return lambda a, b: function(b, a)


def _or_else(first: Function, second: Function) -> Function:
    def either(a: Any, b: Any) -> Any:
        result = first(a, b)
        return second(a, b) if result is NotImplemented else result

    return either


def _last_resort(target: Any, left: Type, right: Type) -> Function:
    if target is operator.eq:
        return lambda a, b: a is b
    if target is operator.ne:
        return lambda a, b: a is not b
    message = f"{target.__name__}() is not supported for {left} and {right}: "
    message += "their methods return NotImplemented"
    return lambda a, b: refuse(message)
