"""Answers the compiler's questions about Python objects and the library."""

import operator
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

from mulga import _core
from mulga._descriptions import Description, element_of, from_description
from mulga._lib import registry
from mulga._lib.intrinsics import Intrinsic
from mulga.errors import TypingError
from mulga.types import Signature, Type

_STATIC = (FunctionType, BuiltinFunctionType, ModuleType, type, np.ufunc, Type, _core.Dispatcher)


def is_static(value: object) -> bool:
    """Whether an argument can be compiled for by its identity."""
    if isinstance(value, (*_STATIC, Signature)) or value is Ellipsis:
        return True
    return callable(value) and registry.is_registered(value)


def classify(callee: object) -> tuple[str, str]:
    """What calling the object means, and the name of an intrinsic or operator."""
    if isinstance(callee, Intrinsic):
        return "intrinsic", callee.name
    if isinstance(callee, BuiltinFunctionType) and callee in vars(operator).values():
        return "operator", callee.__name__
    is_numpy_class = isinstance(callee, type) and issubclass(callee, np.generic)
    if callee is np.datetime64 or callee is np.timedelta64:
        return "overloaded", ""
    if (is_numpy_class or isinstance(callee, Type)) and element_of(callee) is not None:
        return "cast", ""
    if type(callee).__name__ == "InterpretedFunction":
        raise TypingError(
            "a function with forceobj=True cannot be called from compiled code: "
            "call it in a `with objmode` block"
        )
    if registry.is_registered(callee):
        return "overloaded", ""
    # NumPy's own Python code would only fail deep inside, far from the user's line.
    if isinstance(callee, FunctionType) and str(callee.__module__).partition(".")[0] != "numpy":
        return "plain", ""
    return "unknown", ""


def evaluate(function: Callable[..., Any], arguments: list[Any]) -> Any:
    """Calls a function on constants. If that fails, the user's program is at fault."""
    try:
        return function(*arguments)
    except Exception as error:
        raise TypingError(str(error)) from None


def import_module(function: Any, name: str, members: Any, level: int) -> Any:
    """What an `import` statement in the function gives."""
    return __import__(name, function.__globals__, None, members, level)


def keeps_arguments(cls: type[BaseException]) -> bool:
    """Whether an exception's `args` are surely what it was called with."""
    methods = (getattr(cls, name) for name in ("__init__", "__new__"))
    return not issubclass(cls, OSError) and not any(isinstance(m, FunctionType) for m in methods)


def arrays_match_sequences() -> bool:
    """Whether a sequence pattern takes an array, which depends on NumPy's version."""
    subject: object = np.empty(0)
    match subject:
        case []:
            return True
    return False


def positional_patterns(cls: type, count: int) -> tuple[str | None, ...]:
    """The attributes that a class pattern's positions stand for. None is the subject itself."""
    matches_itself = issubclass(cls, (bytes, dict, float, int, list, set, str, tuple))
    names = getattr(cls, "__match_args__", (None,) if matches_itself else ())
    if count > len(names):
        raise TypeError(f"{cls.__name__}() accepts {len(names)} positional sub-patterns")
    return tuple(names[:count])


def resolve_call(target: object, described: tuple[Description, ...], keywords: list[str]) -> Any:
    """The library's implementation of a call, or None."""
    return registry.resolve_call(target, *_split(described, keywords))


def resolve_method(name: str, described: tuple[Description, ...], keywords: list[str]) -> Any:
    """The library's implementation of a method, or None."""
    return registry.resolve_method(name, *_split(described, keywords))


def resolve_attribute(owner: Description, name: str) -> Any:
    """The library's function that computes an attribute, or None."""
    return registry.resolve_attribute(from_description(owner), name)


def has_method(owner: Description, name: str) -> bool:
    """Whether the library has the method for the type."""
    return registry.has_method(from_description(owner), name)


def _split(
    described: tuple[Description, ...], keywords: list[str]
) -> tuple[tuple[Type, ...], dict[str, Type]]:
    types = tuple(map(from_description, described))
    positional = len(types) - len(keywords)
    return types[:positional], dict(zip(keywords, types[positional:], strict=True))
