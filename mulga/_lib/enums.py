"""Enums. Compiled code holds a member as a *code*: an int's or a flag's value, or else a position.

Whatever else is known of a member, such as its name, is looked up in a table of all the members.
"""

import contextlib
import enum
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from mulga import types
from mulga._lib.class_members import BINARY, class_named_by, class_of, constant, special_method
from mulga._lib.intrinsics import (
    bind_method,
    call_with,
    cast,
    count_ones,
    evaluate,
    field,
    is_constant,
    leading_zeros,
    length,
    make_int_enum,
    make_struct,
    refuse,
    weaken,
)
from mulga._lib.kinds import is_integer
from mulga._lib.overloads import Call, Function
from mulga.errors import TypingError
from mulga.types import _MemberStruct, int64

# Up to this, a table has every combination of a flag's members.
_MOST_TABULATED_FLAGS = 63

_OVER_MEMBERS = (iter, len, list, tuple, set, enumerate, zip, reversed, sorted)
_ON_VALUES = (
    *(len, int, float, complex, bool, abs, round, iter),
    *(operator.neg, operator.pos, operator.truth, operator.getitem, operator.contains),
)


def _code_of(member: Any) -> Any:
    return weaken(member) if isinstance(member, int) else field(member, 1)


def _member_of(cls: Any, code: Any) -> Any:
    if evaluate(issubclass, cls, int):
        return make_int_enum(cls, code)
    return make_struct(_MemberStruct, cls, weaken(cast(code, int64)))


def _is_coded_by_value(cls: Any) -> bool:
    return issubclass(cls, (int, enum.Flag))


def _enum_of(t: types.Type) -> Any:
    return class_of(t) if isinstance(t, types.EnumMember) else None


# Tables


def _all_members(cls: Any) -> list[Any]:
    members = list({id(member): member for member in cls.__members__.values()}.values())
    if issubclass(cls, enum.Flag) and cls._flag_mask_ <= _MOST_TABULATED_FLAGS:
        for value in range(cls._flag_mask_ + 1):
            with contextlib.suppress(ValueError):
                if isinstance(member := cls(value), cls) and member not in members:
                    members.append(member)
    return members


def _tabulated(cls: Any, compute: Callable[[Any], object], subject: str) -> Function:
    """An implementation of a function of a member, which is computed now for each."""
    problem = f"the {subject} of this {cls.__name__} is not known to compiled code"

    def tabulate() -> tuple[Any, ...]:
        members = _all_members(cls)
        is_searched = _is_coded_by_value(cls)
        codes = np.array([member._value_ for member in members]) if is_searched else None
        results = tuple(map(compute, members))
        if len({_family_of(result) for result in results if result is not None}) > 1:
            raise TypeError(f"the members of {cls.__name__} differ in the type of their {subject}")
        return codes, results

    def look_up(member: Any, *unused: Any) -> Any:
        if is_constant(member):
            return evaluate(compute, member)
        codes, results = evaluate(tabulate)
        position = _code_of(member) if codes is None else _position_in(codes, _code_of(member))
        if position < 0:
            raise ValueError(problem)
        return results[position]

    return look_up


def _family_of(value: object) -> type:
    return complex if isinstance(value, (int, float, np.number)) else type(value)


def _position_in(items: Any, wanted: Any) -> Any:
    position = 0
    for item in items:
        if item == wanted:
            return position
        position += 1
    return -1


def attribute(owner: types.Type, name: str) -> Function | None:
    cls = _enum_of(owner)
    if cls is None:
        return None
    if name in ("value", "_value_") and _is_coded_by_value(cls) and not _overrides(cls, name):
        return _code_of
    is_stored = all(name in vars(member) for member in cls.__members__.values())
    if name in ("name", "value") or is_stored:
        return _tabulated(cls, operator.attrgetter(name), name)
    if _has_data(owner) and callable(getattr(cls._member_type_, name, None)):
        own = special_method(owner, name)
        return None if own else lambda member: bind_method(member._value_, name)
    return None


def _overrides(cls: Any, name: str) -> bool:
    return any(name in vars(base) for base in cls.__mro__ if base.__module__ != "enum")


def method(name: str, call: Call) -> Function | None:
    return None


# Finding members


def constructor(cls: Any, call: Call) -> Function | None:
    if len(call.types) != 1 or call.keywords not in ((), ("value",)):
        raise TypingError(f"{cls.__name__}() takes one value in compiled code")
    given = call.types[0]
    if isinstance(given, types.Optional):
        return None
    if _enum_of(given) is cls:
        return lambda member: member
    members = tuple(_all_members(cls))
    values = tuple(member._value_ for member in members)
    name = cls.__qualname__
    has_fallback = _overrides(cls, "_missing_")
    is_flag = issubclass(cls, enum.Flag) and is_integer(given)
    no_fallback = f"{name} has a _missing_ method, which compiled code cannot run: pass a constant"

    def find(value: Any) -> Any:
        if is_constant(value) and evaluate(_has_value, cls, value):
            return evaluate(cls, value)
        if has_fallback:
            refuse(no_fallback)
        if is_flag:
            return _flag_of(cls, value)
        position = _position_in(values, value)
        if position < 0:
            raise ValueError(f"{value!r} is not a valid {name}")
        return _member_of(cls, values[position] if evaluate(_is_coded_by_value, cls) else position)

    return find


def _has_value(cls: Any, value: object) -> bool:
    try:
        return isinstance(cls(value), cls)
    except (ValueError, TypeError):
        return False


def _by_name(cls: Any) -> Function:
    names = tuple(cls.__members__)
    members = tuple(cls.__members__.values())

    def find(enum_class: Any, name: Any) -> Any:
        if is_constant(name) and name in names:
            return evaluate(operator.getitem, cls, name)
        position = _position_in(names, name)
        if position < 0:
            raise KeyError(name)
        return members[position]

    return find


# Flags


def _masks_of(cls: Any) -> tuple[int, int, bool, bool]:
    """The bits that members have, those up to the highest, and what becomes of any others."""
    if cls._boundary_ is enum.EJECT or any(m._value_ < 0 for m in cls.__members__.values()):
        raise TypeError(f"compiled code cannot make flags of {cls.__name__} from other values")
    keeps, drops = cls._boundary_ is enum.KEEP, cls._boundary_ is enum.CONFORM
    return cls._flag_mask_, cls._all_bits_, keeps, drops


def _flag_of(cls: Any, number: Any) -> Any:
    """As calling the class does."""
    known, span, keeps, drops = evaluate(_masks_of, cls)
    value = weaken(cast(number, int64))
    if value < ~span or value > span or value & (span ^ known):
        if drops:
            value &= known
        elif not keeps:
            raise ValueError(f"{value} is not a valid {evaluate(getattr, cls, '__qualname__')}")
        elif value < 0:
            value += max(span + 1, 1 << (64 - leading_zeros(-value)))
    return _member_of(cls, value & span if value < 0 else value)


def _flag_function(target: Any, call: Call) -> Function | None:
    cls = next((c for c in map(_enum_of, call.types) if c and issubclass(c, enum.Flag)), None)
    if cls is None:
        return None
    are_flags = [_enum_of(t) is cls for t in call.types]
    if target in (operator.or_, operator.and_, operator.xor):
        if all(are_flags):
            return lambda a, b: _member_of(cls, target(_code_of(a), _code_of(b)))
        if issubclass(cls, int) and all(is_integer(t) and t._weak for t in call.types):
            return lambda a, b: _flag_of(cls, target(weaken(a), weaken(b)))
    if not all(are_flags):
        return None
    if target is operator.invert:
        if cls._boundary_ in (enum.KEEP, enum.EJECT):
            return lambda a: _flag_of(cls, ~_code_of(a))
        everything = (~cls(0))._value_
        return lambda a: _member_of(cls, everything & ~_code_of(a))
    if target is operator.contains:
        return lambda flags, part: _code_of(flags) & _code_of(part) == _code_of(part)
    if target in (bool, operator.truth):
        return lambda a: _code_of(a) != 0
    return (lambda a: count_ones(_code_of(a))) if target is len else None


# Operators and builtins


def function(target: Any, call: Call) -> Function | None:
    if not call.args:
        return None
    first = call.args[0]
    if _enum_of(first) and target in (str, repr, format):
        return _text_of(target, call)
    if _is_users_to_define(target, call):
        return None
    cls = class_named_by(first) if isinstance(first, types.EnumClass) else None
    if cls and target is operator.getitem:
        return _by_name(cls)
    if cls and target is operator.contains and _enum_of(call.types[1]):
        is_listed = _enum_of(call.types[1]) is cls
        return constant(is_listed)
    if implementation := _flag_function(target, call):
        return implementation
    if target in (bool, operator.truth, hash) and isinstance(first, _MemberStruct):
        return _tabulated(_enum_of(first), target, target.__name__)
    return _on_replacements(target, call)


def _is_users_to_define(target: Any, call: Call) -> bool:
    own_name = f"__{getattr(target, '__name__', '').rstrip('_')}__"
    names = BINARY.get(target, (own_name, own_name))
    return any(map(special_method, call.types, names))


def _text_of(target: Any, call: Call) -> Function | None:
    cls = _enum_of(call.args[0])
    if len(call.types) > 2 or call.keywords:
        return None
    if cls.__str__ is int.__repr__ and target is not repr:
        return lambda member, *spec: target(weaken(member), *spec)
    if len(call.types) == 1:
        return _tabulated(cls, target, "text")
    if isinstance(spec := call.types[1], types.StringLiteral):
        return _tabulated(cls, lambda member: format(member, spec.literal_value), "text")
    raise TypingError(f"the format of a {cls.__name__} must be a constant: format its str()")


def _has_data(t: types.Type) -> bool:
    """Whether it is a member that is also a string, a float or the like."""
    return isinstance(t, _MemberStruct) and _enum_of(t)._member_type_ is not object


def _on_replacements(target: Any, call: Call) -> Function | None:
    """Calls the target with a tuple of its members for an enum, and the data of a member."""
    is_numerical = str(getattr(target, "__module__", "")).partition(".")[0] in ("math", "numpy")
    is_binary = target in BINARY or is_numerical or isinstance(target, np.ufunc)
    replacers: list[Function] = []
    for position, t in enumerate(call.types):
        if isinstance(t, types.EnumClass) and target in _OVER_MEMBERS:
            replacers.append(constant(tuple(t.instance_class)))
        elif _has_data(t) and (is_binary or (position == 0 and target in _ON_VALUES)):
            replacers.append(_data_of)
        else:
            replacers.append(_unchanged)
    if set(replacers) == {_unchanged}:
        return None
    functions, keywords = tuple(replacers), call.keywords
    if target is iter:
        return functions[0]
    return lambda *values: call_with(target, _replaced(functions, values), keywords)


def _data_of(member: Any) -> Any:
    return member._value_


def _unchanged(value: Any) -> Any:
    return value


def _replaced(functions: Any, values: Any) -> Any:
    if length(values) == 0:
        return ()
    return (functions[0](values[0]),) + _replaced(functions[1:], values[1:])
