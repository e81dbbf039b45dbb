"""Placeholders for what builds LLVM IR through llvmlite, or reaches into Numba's compiler.

A library does much with these names while it is imported: it derives classes from them, and
registers types and lowerings. All that succeeds, so that the rest of the library works. Only a
use fails.
"""

import functools
import sys
from collections.abc import Callable
from types import FrameType, FunctionType
from typing import Any, NoReturn

from mulga import _structs
from mulga._lib import registry
from mulga.errors import UnsupportedError

# Decorator factories, whose first argument may be a function that they give a meaning to.
_DEFINERS = frozenset({"infer_global", "lower", "lower_builtin", "type_callable"})
_REGISTRARS = _DEFINERS | {
    "box",
    "define_attributes",
    "define_boxing",
    "lower_cast",
    "lower_constant",
    "lower_getattr",
    "lower_getattr_generic",
    "lower_setattr",
    "lower_setattr_generic",
    "make_attribute_wrapper",
    "reflect",
    "register",
    "register_default",
    "register_model",
    "unbox",
}
# Decorators that are applied without a call.
_MARKERS = frozenset({"infer", "infer_getattr", "structref.register"})


def _explanation(subject: str) -> str:
    return (
        f"{subject} needs llvmlite or the inside of Numba's compiler, which Mulga does not offer: "
        "write it in Python with numba.extending.overload, or run this program on Numba"
    )


class _Placeholder(type):
    """A class, so that it can be a base, an annotation and the second argument of isinstance."""

    def __getattr__(cls, name: str) -> Any:
        # The compiler takes a class that has a `_blueprint` for a compiled one.
        if name.startswith("__") or name == "_blueprint":
            raise AttributeError(name)
        return placeholder(f"{cls.__qualname__}.{name}")

    def _choose_in_compiled_code(cls, method: str) -> NoReturn:
        raise UnsupportedError(_explanation(cls.__qualname__))

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        path = cls.__qualname__
        name = path.rpartition(".")[2]
        if args and any(path.endswith(f".{marker}") for marker in _MARKERS):
            return args[0]
        if name not in _REGISTRARS:
            if _is_importing(sys._getframe(1)):
                return placeholder(f"{path}(...)")
            raise UnsupportedError(_explanation(path))
        if name in _DEFINERS and args:
            _forbid_calls(args[0], path)
        elif path.endswith("typeof_impl.register") and args:
            _forbid_instances(args[0], path)
        return lambda decorated: decorated


def _is_importing(frame: FrameType) -> bool:
    """Whether it is the top level of a library, which may make constants such as `IntType(8)`."""
    return frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") != "__main__"


@functools.cache
def placeholder(path: str) -> type:
    """Stands for the function, class or module at a path."""
    return _Placeholder(path, (), {"__qualname__": path})


def _refusal(subject: str) -> Callable[..., NoReturn]:
    """Raises when it runs, not when it is typed: functions with signatures are typed on import."""
    message = _explanation(subject)

    def refuse(*args: Any) -> NoReturn:
        raise UnsupportedError(message)

    return refuse


def _forbid_calls(target: object, definer: str) -> None:
    """The body of such a function is often a stub, which must not be compiled in its place."""
    if isinstance(target, (FunctionType, type)) and not registry.is_registered(target):
        refuse = _refusal(f"{target.__name__}, which {definer} defines,")
        registry.overload(target)(lambda *types: refuse)


def _forbid_instances(cls: type, definer: str) -> None:
    @_structs.recognize
    def refuse(obj: object) -> None:
        if isinstance(obj, cls):
            raise UnsupportedError(
                _explanation(f"the class {cls.__name__}, which {definer} types,")
            )


def intrinsic(definition: Any = None, **options: Any) -> Any:
    """Gives a function that raises UnsupportedError, from Python and from compiled code."""
    if definition is None:
        return intrinsic
    refuse = _refusal(f"the intrinsic {definition.__name__}")
    refuse.__name__, refuse.__doc__ = definition.__name__, definition.__doc__
    return refuse
