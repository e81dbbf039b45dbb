"""`with objmode(...)`, and functions that stay in the interpreter."""

import functools
from collections.abc import Callable
from types import MethodType
from typing import Any

from mulga._signatures import parse_type
from mulga.types import Type


class _ObjectMode:
    """Runs the block of a `with` statement in the interpreter, from compiled code.

    Keywords declare the types of the variables that the block assigns and later code reads, as in
    `with objmode(total="float64", rows="int64[:]"):`. Outside compiled code it does nothing.
    """

    def __init__(self, outputs: dict[str, Type]) -> None:
        # The compiler knows an instance by this name.
        self.__name__ = "objmode"
        self._outputs = outputs

    def __repr__(self) -> str:
        return "objmode"

    def __reduce__(self) -> tuple[Any, ...]:
        return _ObjectMode, (self._outputs,)

    def __call__(self, /, **outputs: object) -> "_ObjectMode":
        return _ObjectMode({name: parse_type(written) for name, written in outputs.items()})

    def __enter__(self) -> None:
        return None

    def __exit__(self, *exception: object) -> None:
        return None

    def _declare(self, names: tuple[str, ...], declared: tuple[object, ...]) -> "_ObjectMode":
        return self(**dict(zip(names, declared, strict=True)))

    def _codes_in(self, function: Any) -> Any:
        from mulga._object_blocks import nested_codes

        return tuple(nested_codes(function.__code__))

    def _find_block(self, function: Any, code: Any, offset: int) -> Any:
        from mulga._object_blocks import Block

        return Block(function, code, offset, self._outputs)


objmode = _ObjectMode({})


class InterpretedFunction:
    """What `jit(forceobj=True)` gives. It only calls the function."""

    __name__: str
    __qualname__: str

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self.py_func = function
        self.targetoptions = options
        #: Nothing is ever compiled.
        self.signatures: list[Any] = []
        self.nopython_signatures: list[Any] = []

    def __repr__(self) -> str:
        return f"<interpreted function {self.__qualname__}>"

    def __reduce__(self) -> str | tuple[Any, ...]:
        from mulga._pickling import reduce

        return reduce(self)

    def _pickle_recipe(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return InterpretedFunction, (self.py_func, self.targetoptions)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.py_func(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)
