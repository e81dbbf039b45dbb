"""Finds what users' own code defines for a call, a method or an attribute.

That is an overload of `mulga.extending`, or else a member of an operand's class. The compiler asks
here first, and goes on to its library if the answer is None. An implementation gets all the
arguments by position, those for keywords last. See src/infer/extensions.h.
"""

from typing import Any

from mulga import types
from mulga._descriptions import Description, from_description
from mulga._lib import class_members, overloads, registry
from mulga._lib.class_members import bound, forwarding
from mulga._lib.overloads import Call, Function
from mulga.errors import TypingError

Described = tuple[Description, ...]
Literals = list[int | None]


def resolve_call(
    target: Any, described: Described, keywords: list[str], literals: Literals, in_library: bool
) -> Function | None:
    call = _call_of(described, keywords)
    candidates = overloads.of_function(target)
    is_known = _is_known_without_overloads(target) if candidates else True
    reasons: list[str] = []
    # The library's own code must get what it was written for.
    if candidates and not (in_library and is_known and _library_takes(target, call)):
        if implementation := overloads.choose(candidates, call, literals, reasons):
            return forwarding(implementation, call.keywords)
    if not is_known:
        raise _refusal(getattr(target, "__name__", "the function"), call, reasons)
    if isinstance(target, type) and (module := _module_for(target)):
        constructor: Function | None = module.constructor(target, call)
        return constructor
    if any(isinstance(t, types.Optional) for t in call.types[: class_members.receivers_of(target)]):
        return None
    for module in dict.fromkeys(filter(None, map(_module_of, call.types))):
        function: Function | None = module.function(target, call)
        if function is not None:
            return function
    return class_members.function(target, call)


def resolve_method(
    name: str, described: Described, keywords: list[str], literals: Literals, in_library: bool
) -> Function | None:
    call = _call_of(described, keywords)
    receiver = call.types[0]
    candidates = overloads.of_member("method", name, receiver)
    is_known = bool(candidates) and registry.has_method(receiver, name)
    reasons: list[str] = []
    if not (in_library and is_known):
        if implementation := overloads.choose(candidates, call, literals, reasons):
            return forwarding(implementation, call.keywords)
    if module := _module_of(receiver):
        if implementation := class_members.method(name, call) or module.method(name, call):
            return implementation
    if candidates and not is_known:
        raise _refusal(f"{receiver}.{name}", call._replace(types=call.types[1:]), reasons)
    return None


def resolve_attribute(
    name: str, described: Described, keywords: list[str], literals: Literals, in_library: bool
) -> Function | None:
    call = _call_of(described, keywords)
    owner = call.types[0]
    if module := _module_of(owner):
        if implementation := module.attribute(owner, name) or class_members.attribute(owner, name):
            return implementation
    if in_library:
        return None
    reasons: list[str] = []
    candidates = overloads.of_member("attribute", name, owner)
    if implementation := overloads.choose(candidates, call, literals, reasons):
        return forwarding(implementation, ())
    if reasons:
        raise TypingError(f"no overload of the attribute '{name}' takes {owner}: {reasons[0]}")
    return bound(name) if overloads.of_member("method", name, owner) else None


def _call_of(described: Described, keywords: list[str]) -> Call:
    return Call(tuple(map(from_description, described)), tuple(keywords))


def _is_known_without_overloads(target: object) -> bool:
    """A Python function is not: its body is often only a placeholder."""
    from mulga._host import classify

    if isinstance(target, type) and _module_for(target):
        return True
    return classify(target)[0] not in ("plain", "unknown")


def _library_takes(target: object, call: Call) -> bool:
    try:
        return registry.resolve_call(target, call.args, call.kwargs) is not None
    except TypingError:
        return False


def _refusal(name: str, call: Call, reasons: list[str]) -> TypingError:
    advice = "; ".join(dict.fromkeys(reasons)) or "each chooser returned None for these types"
    return TypingError(f"no overload of {name} takes ({call}): {advice}")


def _module_of(t: types.Type) -> Any:
    """The module that knows values of this type, or this class itself."""
    cls = class_members.class_of(t) or class_members.class_named_by(t)
    return cls and _module_for(cls)


def _module_for(cls: type) -> Any:
    """Each has `constructor`, `function`, `method` and `attribute`."""
    import enum

    if issubclass(cls, enum.Enum):
        from mulga._lib import enums

        return enums
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        from mulga._lib import named_tuples

        return named_tuples
    if hasattr(cls, "_blueprint"):
        from mulga._lib import instances

        return instances
    return None
