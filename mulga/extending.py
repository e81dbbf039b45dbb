"""Teaches compiled code new functions, methods and attributes, with Numba's decorators.

Each decorator takes a *chooser*: a function of the arguments' types. It returns the Python function
to compile for those types, or None to decline.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from mulga import _core, types
from mulga._annotations import as_numba_type
from mulga._decorators import jit
from mulga._lib import overloads

__all__ = [
    "as_numba_type",
    "is_jitted",
    "overload",
    "overload_attribute",
    "overload_classmethod",
    "overload_method",
    "register_jitable",
]

# What builds LLVM IR through llvmlite. These can be imported and applied, and only fail on use.
_UNOFFERED = frozenset(
    "NativeValue box infer infer_getattr lower_builtin lower_cast lower_getattr "
    "lower_getattr_generic lower_setattr lower_setattr_generic make_attribute_wrapper models "
    "reflect register_model type_callable typeof_impl unbox".split()
)

_F = TypeVar("_F", bound=Callable[..., Any])


def overload(
    func: object,
    jit_options: Mapping[str, Any] | None = None,
    strict: bool = True,
    inline: object = "never",
    prefer_literal: bool = False,
    **options: Any,
) -> Callable[[_F], _F]:
    """Registers a chooser for calls of `func` in compiled code.

    Options:
        jit_options: those of `jit`, for the implementation. Without any, it takes its caller's
            `boundscheck`, `error_model` and `fastmath`.
        strict: whether the implementation must have the chooser's parameters and defaults.
        inline: "always" to inline the implementation into every caller.
        prefer_literal: show the chooser constants as literal types first, instead of last.
    """
    if not callable(func):
        raise TypeError(f"overload() takes the function to overload, not {func!r}")
    settings = overloads.Settings.of(jit_options, strict, inline, prefer_literal, **options)
    return _registering(lambda chooser: overloads.add_function(func, chooser, settings))


def overload_method(typ: Any, attr: str, **options: Any) -> Callable[[_F], _F]:
    """Registers a chooser for a method of a type or a class of types. Options: as `overload`."""
    return _registering_member("method", _matcher(typ), attr, options)


def overload_attribute(typ: Any, attr: str, **options: Any) -> Callable[[_F], _F]:
    """Registers a chooser for an attribute, whose implementation takes only the owner."""
    return _registering_member("attribute", _matcher(typ), attr, options)


def overload_classmethod(typ: Any, attr: str, **options: Any) -> Callable[[_F], _F]:
    """Registers a chooser for a method of the type itself, as in `types.Array.create(n)`."""
    is_instance = _matcher(typ)

    def matches(receiver: types.Type) -> bool:
        if not isinstance(receiver, (types.TypeRef, types.NumberClass)):
            return False
        return receiver.instance_type is typ or is_instance(receiver.instance_type)

    return _registering_member("method", matches, attr, options)


def register_jitable(*args: Any, **options: Any) -> Any:
    """Leaves a function as it is for the interpreter, and gives compiled calls `jit`'s options.

    Without options it changes nothing: compiled code can call any Python function.
    """

    def register(function: _F) -> _F:
        if options:
            compiled = jit(**options)(function)
            overload(function, strict=False)(lambda *args, **kwargs: compiled)
        return function

    if len(args) > 1:
        raise TypeError("register_jitable() takes one function, and options by keyword")
    return register(args[0]) if args else register


def is_jitted(function: object) -> bool:
    """Whether it is what `jit` returns."""
    return isinstance(function, _core.Dispatcher)


def __getattr__(name: str) -> Any:
    # Few programs need these, so the others don't wait for their import.
    if name == "get_cython_function_address":
        from mulga._foreign import get_cython_function_address

        return get_cython_function_address
    if name == "intrinsic" or name in _UNOFFERED:
        from mulga._as_numba.unoffered import intrinsic, placeholder

        return intrinsic if name == "intrinsic" else placeholder(f"extending.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _matcher(typ: Any) -> Callable[[types.Type], bool]:
    if isinstance(typ, type) and issubclass(typ, types.Type):
        return lambda t: isinstance(t, typ) or isinstance(types.unliteral(t), typ)
    if isinstance(typ, types.Type):
        return lambda t: typ in (t, types.unliteral(t))
    raise TypeError(f"expected a type or a class of types, such as types.Array, not {typ!r}")


def _registering_member(
    kind: str, matches: Callable[[types.Type], bool], name: str, options: dict[str, Any]
) -> Callable[[_F], _F]:
    if not isinstance(name, str):
        raise TypeError(f"the name of the {kind} must be a string, not {name!r}")
    settings = overloads.Settings.of(**options)
    return _registering(
        lambda chooser: overloads.add_member(kind, name, matches, chooser, settings)
    )


def _registering(add: Callable[[Any], None]) -> Callable[[_F], _F]:
    def register(chooser: _F) -> _F:
        if not callable(chooser):
            raise TypeError(f"an overload decorates a function of types, not {chooser!r}")
        add(chooser)
        return chooser

    return register
