"""Finds the library's implementation of a function, method or attribute for given types.

A *chooser* takes the arguments' types and returns an implementation, returns None to decline, or
raises TypingError with the reason. Library modules register theirs when they are imported, which
happens when one of their names is first needed.

Times and records are no numbers, and most of the library would misread them. So a call that has one
goes to the choosers of `overload_special`, and to the others only if index.py vouches for its name.
"""

import builtins
import functools
import operator
import sys
from collections.abc import Callable
from types import BuiltinMethodType, MethodType
from typing import Any, TypeVar

import numpy as np

from mulga._lib.index import (
    ATTRIBUTES,
    CONTAINER_FUNCTIONS,
    FUNCTIONS,
    LIST_OPERATIONS,
    METHODS,
    OPERANDS,
    SPECIAL_MODULES,
    SPECIAL_SAFE,
)
from mulga._lib.kinds import contains_text, is_array, is_list, is_text, special_family
from mulga.errors import TypingError
from mulga.types import Array, Type, _Scalar

Function = Callable[..., Any]
_F = TypeVar("_F", bound=Function)

_CO_VARARGS = 0x04
_CO_VARKEYWORDS = 0x08

# Each entry pairs the function whose parameters the arguments must fit with the chooser.
_calls: dict[object, list[tuple[Function, Function]]] = {}
_methods: dict[str, list[tuple[type[Type], Function]]] = {}
_attributes: dict[str, list[tuple[type[Type], Function]]] = {}
_special: dict[tuple[str, object], list[tuple[Function, Function]]] = {}


def overload(*targets: object) -> Callable[[_F], _F]:
    """Registers a chooser for calls of the targets."""

    def register(chooser: _F) -> _F:
        for target in targets:
            _calls.setdefault(target, []).append((chooser, chooser))
        return chooser

    return register


def implements(*targets: object, each: Callable[[Type], bool] | None = None) -> Callable[[_F], _F]:
    """Registers an implementation of the targets, for arguments whose types all pass `each`."""

    def register(implementation: _F) -> _F:
        def choose(*args: Type, **kwargs: Type) -> Function | None:
            fits = each is None or all(map(each, (*args, *kwargs.values())))
            return implementation if fits else None

        for target in targets:
            _calls.setdefault(target, []).append((implementation, choose))
        return implementation

    return register


def overload_method(type_class: type[Type], name: str) -> Callable[[_F], _F]:
    """Registers a chooser for a method. Its first parameter is the receiver."""

    def register(chooser: _F) -> _F:
        _methods.setdefault(name, []).append((type_class, chooser))
        return chooser

    return register


def implements_method(type_class: type[Type], name: str) -> Callable[[_F], _F]:
    """Registers an implementation of a method, for arguments of any types."""

    def register(implementation: _F) -> _F:
        @functools.wraps(implementation)  # for the manual's list of parameters
        def choose(*args: Type, **kwargs: Type) -> Function:
            problem = binding_problem(implementation, len(args), kwargs)
            if problem is not None:
                raise TypingError(f"{name}() {problem}")
            return implementation

        overload_method(type_class, name)(choose)
        return implementation

    return register


def overload_attribute(type_class: type[Type], name: str) -> Callable[[_F], _F]:
    """Registers a chooser for an attribute. Its only parameter is the receiver."""

    def register(chooser: _F) -> _F:
        _attributes.setdefault(name, []).append((type_class, chooser))
        return chooser

    return register


def overload_special(
    family: str, *targets: object, model: Function | None = None
) -> Callable[[_F], _F]:
    """Registers a chooser for calls that involve a "time" or a "record". A string is a method.

    The arguments must fit the parameters of `model`, by default the chooser's own.
    """

    def register(chooser: _F) -> _F:
        for target in targets:
            _special.setdefault((family, target), []).append((model or chooser, chooser))
        return chooser

    return register


def is_registered(target: object) -> bool:
    """Whether the library implements the target for any types."""
    return bool(_entries(target))


def resolve_call(
    target: object, args: tuple[Type, ...], kwargs: dict[str, Type]
) -> Function | None:
    """The implementation of a call, or None if there is none for these types."""
    name = getattr(target, "__name__", "function")
    _load_for_operands(args)
    entries = _own_entries(target)
    if entries is None:
        entries = _narrowed(target, name, _entries(target), (*args, *kwargs.values()))
    return _choose(name, entries, args, kwargs)


def has_method(receiver: Type, name: str) -> bool:
    """Whether values of this type have the method."""
    return bool(_members(_methods, METHODS, receiver, name))


def resolve_method(name: str, args: tuple[Type, ...], kwargs: dict[str, Type]) -> Function | None:
    """The implementation of a method, whose receiver is the first argument."""
    entries = _members(_methods, METHODS, args[0], name)
    if isinstance(args[0], (Array, _Scalar)):
        entries = _narrowed(name, name, entries, (*args, *kwargs.values()))
    return _choose(name, entries, args, kwargs)


def resolve_attribute(receiver: Type, name: str) -> Function | None:
    """The function of the receiver that computes an attribute."""
    entries = _members(_attributes, ATTRIBUTES, receiver, name)
    if not entries and special_family(receiver) == "record":
        from mulga._lib.records import field_attribute

        return field_attribute(receiver, name)
    return _choose(name, entries, (receiver,), {})


def _narrowed(
    target: object, name: str, entries: list[tuple[Function, Function]], operands: tuple[Type, ...]
) -> list[tuple[Function, Function]]:
    """The choosers that may see these operands."""
    # To an operator or a builtin, "m8" is a string like any other, and no dtype.
    is_python = getattr(target, "__module__", None) in ("builtins", "_operator")
    families = {special_family(t) for t in operands if not (is_python and is_text(t))}
    if "time" not in families and _makes_text_array(target, operands):
        families.add("record")
    # What is done to a list only moves its items, or compares them by their own operators.
    is_on_list = any(map(is_list, operands)) and name in LIST_OPERATIONS.split()
    if name in CONTAINER_FUNCTIONS.split() or any(t._kind in OPERANDS for t in operands[:1]):
        return entries
    if families <= {None} or (is_on_list and not any(map(is_array, operands))):
        return entries
    family = "record" if "record" in families else "time"
    for module in SPECIAL_MODULES[family].split():
        __import__(f"mulga._lib.{module}")
    own_name = f"builtins.{name}" if vars(builtins).get(name) is target else name
    is_safe = own_name in SPECIAL_SAFE[family].split()
    return _special.get((family, target), []) + (entries if is_safe else [])


def _makes_text_array(target: object, operands: tuple[Type, ...]) -> bool:
    if target is not np.array and target is not np.asarray:
        return target is np.where and any(map(is_text, operands))
    codes = (getattr(t, "literal_value", "") for t in operands[1:])
    names_text = any(str(code).lstrip("<|=")[:1] in ("U", "S") for code in codes)
    return names_text or any(map(contains_text, operands[:1]))


def _load(modules: dict[str, str], name: str) -> None:
    """Imports the modules that list the name, or else the one that lists `*`."""
    found = [module for module, names in modules.items() if name in names.split()]
    for module in found or [module for module, names in modules.items() if names == "*"]:
        __import__(f"mulga._lib.{module}")


def _load_for_operands(operands: tuple[Type, ...]) -> None:
    """Most programs have no dict or set, and need not wait for the import of their operators."""
    for operand in operands:
        if operand._kind in OPERANDS:
            __import__(f"mulga._lib.{OPERANDS[operand._kind]}")


def _register_if_ufunc(target: Any) -> None:
    """No index could list every library's ufuncs, or their methods."""
    ufunc = target.__self__ if isinstance(target, BuiltinMethodType) else target
    if type(ufunc) is not np.ufunc or ufunc.signature is not None:
        return
    from mulga._lib import ufuncs

    if target is ufunc and target not in _calls:
        ufuncs.register(ufunc)
    elif target not in _calls:
        ufuncs.register_method(ufunc, target.__name__)


def _own_entries(target: Any) -> list[tuple[Function, Function]] | None:
    """Those of a user's ufunc or stencil, or of its method. A table would keep it alive."""
    is_method = isinstance(target, MethodType)
    owner = target.__self__ if is_method else target
    if not hasattr(type(owner), "_choose_in_compiled_code"):
        return None
    chooser = owner._choose_in_compiled_code(target.__name__ if is_method else "__call__")
    return [] if chooser is None else [(chooser, chooser)]


def _register_if_cffi(target: Any) -> None:
    """The methods of an `FFI`, and the functions of a module that cffi has compiled."""
    home = type(getattr(target, "__self__", None)).__module__
    if home in ("cffi.api", "_cffi_backend") and target not in _calls:
        from mulga._lib.foreign_calls import register_cffi

        register_cffi(target)


def _entries(target: object) -> list[tuple[Function, Function]]:
    if (own := _own_entries(target)) is not None:
        return own
    # `__module__` is missing or misleading for ufuncs, bound methods and C accelerators, so look
    # for the target itself. A module that was never imported cannot be its home.
    name = getattr(target, "__name__", None)
    if isinstance(name, str):
        for home, modules in FUNCTIONS.items():
            if home in sys.modules and vars(sys.modules[home]).get(name) is target:
                _load(modules, name)
        if getattr(target, "__qualname__", "") in (f"str.{name}", f"bytes.{name}"):
            _load(METHODS["text"], name)
    if isinstance(target, (operator.itemgetter, operator.attrgetter, operator.methodcaller)):
        from mulga._lib.operator_functions import implement_getter

        return [implement_getter(target)]
    _register_if_ufunc(target)
    if isinstance(target, BuiltinMethodType) and target.__self__ is dict:
        __import__("mulga._lib.dicts")
    _register_if_cffi(target)
    try:
        return _calls.get(target, [])
    except TypeError:  # unhashable
        return []


def _members(
    table: dict[str, list[tuple[type[Type], Function]]],
    index: dict[str, dict[str, str]],
    receiver: Type,
    name: str,
) -> list[tuple[Function, Function]]:
    _load_for_operands((receiver,))
    _load(index.get(receiver._kind, {}), name)
    return [(chooser, chooser) for cls, chooser in table.get(name, ()) if isinstance(receiver, cls)]


def _choose(
    name: str,
    entries: list[tuple[Function, Function]],
    args: tuple[Type, ...],
    kwargs: dict[str, Type],
) -> Function | None:
    problems = []
    for model, chooser in entries:
        problem = binding_problem(model, len(args), kwargs)
        if problem is not None:
            problems.append(problem)
            continue
        implementation: Function | None = chooser(*args, **kwargs)
        if implementation is not None:
            return implementation
    if problems and len(problems) == len(entries):
        raise TypingError(f"{name}() {problems[0]}")
    return None


def binding_problem(function: Function, count: int, keywords: dict[str, Type]) -> str | None:
    """Why `count` positional arguments and these keywords don't fit the function, if they don't."""
    code = function.__code__
    positional = code.co_varnames[: code.co_argcount]
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    if count > len(positional) and not code.co_flags & _CO_VARARGS:
        noun = "argument" if len(positional) == 1 else "arguments"
        return f"takes at most {len(positional)} positional {noun} in compiled code, not {count}"
    for keyword in keywords:
        is_named = keyword in parameters[code.co_posonlyargcount :]
        if not is_named and not code.co_flags & _CO_VARKEYWORDS:
            return _unknown_keyword(keyword, parameters[code.co_posonlyargcount :])
        if keyword in positional[:count]:
            return f"got multiple values for the argument '{keyword}'"
    required = positional[count : len(positional) - len(function.__defaults__ or ())]
    for parameter in required + parameters[len(positional) :]:
        if parameter not in keywords and parameter not in (function.__kwdefaults__ or ()):
            return f"is missing the argument '{parameter}'"
    return None


def _unknown_keyword(keyword: str, known: tuple[str, ...]) -> str:
    from mulga._lib.hints import suggestion

    listed = f"it takes {', '.join(known)}" if known else "pass the arguments by position"
    hint = suggestion(keyword, known) or listed
    return f"does not take the keyword argument '{keyword}' in compiled code: {hint}"
