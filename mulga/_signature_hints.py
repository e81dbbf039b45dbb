"""Lets editors keep a decorated function's signature. Only type checkers import this."""

from collections.abc import Callable
from typing import Generic, ParamSpec, Protocol, TypeVar

from mulga._dispatcher import Dispatcher

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class Compiled(Dispatcher, Generic[Parameters, Result]):
    """A dispatcher that is called as its function is."""

    py_func: Callable[Parameters, Result]
    __call__: Callable[Parameters, Result]


class Decorator(Protocol):
    """What `jit` returns if it is given options or signatures."""

    def __call__(
        self, function: Callable[Parameters, Result], /
    ) -> Compiled[Parameters, Result]: ...
