"""What to tell a user who has made a common mistake. The compiler asks once it has failed."""

import difflib
from collections.abc import Iterable
from typing import Any

import numpy as np

from mulga import types

_PYTHON_CLASSES = {"array": np.ndarray, "list": list, "dict": dict, "set": set, "str": str}


def suggestion(name: str, known: Iterable[str]) -> str:
    """A question about the known name that is most like this one, or nothing."""
    close = difflib.get_close_matches(name, [each for each in known if each[0] != "_"], n=1)
    return f"did you mean '{close[0]}'?" if close else ""


def for_attribute(owner: types.Type, name: str) -> str:
    """For an attribute that a value lacks in compiled code."""
    cls: Any = _PYTHON_CLASSES.get(owner._kind)
    if isinstance(owner, types.NoneType):
        return "test for None first, with `is None`"
    if cls is not None and hasattr(cls, name):
        return "use it outside the compiled function, or write the operation as a loop"
    if owner._kind in ("list", "tuple") and hasattr(np.ndarray, name):
        return "only an array has that: convert it with np.array(x)"
    if cls is np.ndarray and name in ("append", "extend", "insert", "pop", "remove"):
        return "an array has a fixed size: build a list, and call np.array on it at the end"
    if isinstance(owner, types.BaseTuple):
        return "check the spelling: only a named tuple has fields"
    return suggestion(name, dir(cls) if cls else ()) or "check the spelling"


def for_constant_attribute(owner: object, name: str) -> str:
    """For an attribute that a module, or another Python object, lacks."""
    return suggestion(name, dir(owner)) or "check the spelling"


def for_arguments(arguments: types.BaseTuple, function: str) -> str:
    """For a library function that does not take these types."""
    module, _, name = function.rpartition(".")
    if module in ("math", "cmath") and any(isinstance(t, types.Array) for t in arguments):
        if isinstance(getattr(np, name, None), np.ufunc):
            return f"it takes one number: for an array, use np.{name}"
        return "it takes one number: call it on each element in a loop"
    return "convert the arguments, or write the operation as a loop"


def for_callee(callee: object) -> str:
    """For something that compiled code cannot call."""
    if isinstance(callee, type) and callee.__module__ in ("__main__", "builtins"):
        return "make it outside the compiled function, or if the class is yours, use @jitclass"
    return "call it outside and pass the result as an argument, or call it under `with objmode`"


def for_argument(value: object) -> str:
    """For an object that cannot be passed to compiled code."""
    if hasattr(value, "to_numpy"):
        return "pass the array that it holds: x.to_numpy()"
    if hasattr(value, "__len__"):
        return "pass an array, such as np.asarray(x), or a tuple"
    return "pass the numbers or arrays that it holds, or if the class is yours, use @jitclass"
