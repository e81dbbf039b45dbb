"""Gives functions of the standard library to the compiler, which must type or refuse each.

Run as `stdlib_functions.py [MODULE ...]` to try all of those modules' functions, or all there are.
Nothing is executed: the functions are only compiled, for made-up arguments.
"""

import collections
import importlib
import inspect
import sys
import traceback
import warnings
from types import FunctionType

from mulga import njit, types
from mulga.errors import TypingError

#: Importing these opens a window or a browser, or prints.
SKIPPED = {"antigravity", "this", "idlelib", "tkinter", "turtle", "turtledemo", "__phello__"}
ARGUMENTS = (types.int64, types.float64[::1])


def functions_of(name):
    """The module's own functions and methods. Empty if this interpreter cannot import it."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = importlib.import_module(name)
    except ImportError:
        return []
    members = list(vars(module).values())
    members += [m for cls in members if isinstance(cls, type) for m in vars(cls).values()]
    found = (m for m in members if isinstance(m, FunctionType) and m.__module__ == name)
    return list(dict.fromkeys(found))


def compiles(function, argument):
    """Whether it compiles with that type for every parameter. A refusal is a TypingError."""
    code = function.__code__
    signature = [argument] * (code.co_argcount + code.co_kwonlyargcount)
    signature += [types.UniTuple(argument, 2)] * bool(code.co_flags & inspect.CO_VARARGS)
    try:
        njit(cache=False)(function).compile(tuple(signature))
    except TypingError:
        return False
    except OverflowError as error:
        # The one other refusal, for a constant that no machine integer holds.
        if "does not fit in 64" not in str(error):
            raise
        return False
    return True


def main(names):
    """Returns how many functions made the compiler fail in another way."""
    counts = collections.Counter()
    for name in names:
        for function in functions_of(name):
            for argument in ARGUMENTS:
                try:
                    counts["compiled" if compiles(function, argument) else "refused"] += 1
                except Exception as error:
                    counts["failed"] += 1
                    reason = traceback.format_exception_only(error)[0].splitlines()[0]
                    print(f"{name}.{function.__qualname__}({argument}): {reason}", flush=True)
    print(dict(counts))
    return counts["failed"]


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or sorted(sys.stdlib_module_names - SKIPPED)) > 0)
