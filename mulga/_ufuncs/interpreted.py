"""The kernel of a ufunc with `forceobj=True`."""

from collections.abc import Callable
from typing import Any

from mulga import types
from mulga._objmode import objmode

_WITHOUT_RESULT = """
def kernel({parameters}):
    with objmode():
        function({parameters})
"""
_WITH_RESULT = """
def kernel({parameters}):
    with objmode(result=declared):
        result = declared(function({parameters}))
    return result
"""


def caller_of(function: Callable[..., Any], count: int, result: types.Type | None) -> Any:
    """A function that compiles, and has the interpreter call `function` with `count` arguments."""
    if result is None:
        raise TypeError(
            f"with forceobj=True, {function.__name__}() needs signatures with result types"
        )
    # Signatures need a fixed number of parameters, and only source text can make such a function.
    source = _WITHOUT_RESULT if result == types.none else _WITH_RESULT
    namespace = {"objmode": objmode, "function": function, "declared": result}
    exec(source.format(parameters=", ".join(f"x{i}" for i in range(count))), namespace)
    return namespace["kernel"]
