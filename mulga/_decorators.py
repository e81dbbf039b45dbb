"""jit and njit."""

import sys
from collections.abc import Callable
from types import FunctionType
from typing import TYPE_CHECKING, Any, overload

from mulga import _environment
from mulga._dispatcher import Dispatcher
from mulga._options import settings_for
from mulga.types import Signature, Type

if TYPE_CHECKING:
    from mulga._signature_hints import Compiled, Decorator, Parameters, Result

Function = Callable[..., Any]
Signatures = str | Signature | tuple[Type, ...] | list[Any] | None


def split_target(target: object) -> tuple[Function | None, list[object] | None]:
    """Tells a decorator's first argument apart: the function, or else its signatures, if any."""
    if isinstance(target, list):
        return None, target
    if isinstance(target, (str, tuple, Signature)):
        return None, [target]
    if target is None:
        return None, None
    if isinstance(target, Type):
        raise TypeError(f"a signature needs argument types, as in {target}({target})")
    return require_function(target), None


def require_function(target: object) -> Function:
    """Raises TypeError unless the target is an undecorated Python function."""
    if isinstance(target, Dispatcher):
        raise TypeError(f"{target.__name__} is already compiled: decorate its .py_func instead")
    if not isinstance(target, FunctionType):
        raise TypeError(f"only a Python function can be compiled, not {target!r}")
    return target


def _dispatcher_class(target: object) -> type[Dispatcher]:
    if target is None or target == "cpu":
        return Dispatcher
    if target not in ("cuda", "gpu"):
        raise ValueError(f"the option target must be 'cpu', 'cuda' or 'gpu', not {target!r}")
    from mulga.cuda._functions import DeviceFunction

    return DeviceFunction


def _interpreted(target: object, options: dict[str, Any]) -> Any:
    from mulga._objmode import InterpretedFunction

    if options.get("nopython"):
        raise ValueError("the options forceobj and nopython contradict each other")
    settings_for(options)
    function, _ = split_target(target)

    def decorate(function: Function) -> Any:
        return InterpretedFunction(require_function(function), {**options, "forceobj": True})

    return decorate if function is None else decorate(function)


@overload
def jit(signature_or_function: Signatures = None, **options: Any) -> "Decorator": ...
@overload
def jit(
    signature_or_function: "Callable[Parameters, Result]", **options: Any
) -> "Compiled[Parameters, Result]": ...
def jit(signature_or_function: Any = None, **options: Any) -> Any:
    """Compiles a function to machine code, for the types of each call's arguments.

    With a signature, or a list of them, only those are compiled and arguments are converted to fit.

    Options:
        parallel: run `prange` loops on several threads.
        target: "cuda" or "gpu" to run `prange` loops and array expressions on a GPU.
        fastmath: True, or a set of LLVM's flags, to relax floating-point rules.
        nogil: let other Python threads run during a call.
        cache: False to keep the machine code out of the disk cache.
        boundscheck: False to drop the checks on indices.
        error_model: "numpy" to make division by zero give inf, nan or 0.
        inline: "always" to inline the function into every compiled caller.
        locals: a dict that declares the types of variables.
        nopython: has no effect, since nothing falls back to the interpreter.
        forceobj: True to leave the function to the interpreter. `looplift` has no effect.
    """
    if options.pop("forceobj", False):
        return _interpreted(signature_or_function, options)
    kind = _dispatcher_class(options.pop("target", None))
    if kind is not Dispatcher:
        options["parallel"] = True
    settings = settings_for(options)
    function, signatures = split_target(signature_or_function)

    def decorate(function: Function) -> Any:
        require_function(function)
        return function if _environment.DISABLE_JIT else kind(function, settings, signatures)

    return decorate if function is None else decorate(function)


njit = jit
autojit = jit


def jit_module(**options: Any) -> None:
    """Applies `jit` to each plain function that the calling module has defined so far."""
    namespace = sys._getframe(1).f_globals
    decorate = jit(**options)
    for name, value in list(namespace.items()):
        if isinstance(value, FunctionType) and value.__module__ == namespace.get("__name__"):
            namespace[name] = decorate(value)
