"""The generators and closures that compiled code returns to the interpreter.

Each is a handle, and its methods pass it back to a small compiled function.
"""

import contextlib
import functools
import keyword
from collections.abc import Callable
from typing import Any, NoReturn

from mulga import _core, types
from mulga._decorators import njit
from mulga._lib.intrinsics import return_value

_dispatchers: dict[Callable[..., Any], Any] = {}


def _compiled(function: Callable[..., Any]) -> Any:
    """Its dispatcher, which gets an overload for each type of handle until it is replaced."""
    dispatcher = _dispatchers.get(function)
    if dispatcher is None or sum(_core.cache_statistics(dispatcher)) >= _core.MOST_HANDLE_OVERLOADS:
        dispatcher = _dispatchers[function] = njit(function)
    return dispatcher


def _resume(generator: Any) -> Any:
    for item in generator:
        return (item,)
    return None


def resumer() -> Any:
    """A dispatcher that gives a generator's next item in a tuple, or None."""
    return _compiled(_resume)


def _return_value(generator: Any) -> Any:
    return return_value(generator)


def stop(generator: "Generator") -> NoReturn:
    """Raises the StopIteration of a generator that has run out."""
    value = None
    if _core.type_of_handle(generator)._return_type not in (types.none, types.undefined):
        with contextlib.suppress(TypeError):  # it had ended before
            value = _compiled(_return_value)(generator)
    raise StopIteration if value is None else StopIteration(value)


class Generator(_core.GeneratorHandle):
    """A compiled generator."""

    def send(self, value: None) -> Any:
        """The same as `next`, since a compiled `yield` always gives None."""
        if value is not None:
            raise TypeError("a compiled generator can only be sent None")
        return next(self)

    def close(self) -> None:
        """Ends the generator."""
        if self.gi_running:
            raise ValueError("generator already executing")
        _compiled(_close)(self)

    def __repr__(self) -> str:
        return f"<compiled {_core.type_of_handle(self)} at {id(self):#x}>"

    def __reduce__(self) -> Any:
        raise TypeError("cannot pickle a generator")


def _close(generator: Any) -> None:
    generator.close()


@functools.cache
def _caller(count: int, keywords: tuple[str, ...]) -> Callable[..., Any]:
    """Takes a closure, so many positional arguments, and the values of the keywords."""
    for name in keywords:
        if not name.isidentifier() or keyword.iskeyword(name):
            raise TypeError(f"got an unexpected keyword argument {name!r}")
    values = [f"value{i}" for i in range(count + len(keywords))]
    passed = values[:count] + [f"{name}={value}" for name, value in zip(keywords, values[count:])]
    source = f"lambda closure, {', '.join(values)}: closure({', '.join(passed)})"
    caller: Callable[..., Any] = eval(source, {})
    return caller


class Closure(_core.Handle):
    """A compiled inner function, with the variables that it has captured."""

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        caller = _compiled(_caller(len(arguments), tuple(keywords)))
        return caller(self, *arguments, *keywords.values())

    def __repr__(self) -> str:
        return f"<compiled function {_core.type_of_handle(self)} at {id(self):#x}>"

    def __reduce__(self) -> Any:
        raise TypeError("cannot pickle a compiled closure")
