"""Numbers the functions that typed containers hold. Each is compiled once, and kept for good."""

from typing import Any

from mulga import _core, types
from mulga._decorators import njit
from mulga._descriptions import describe
from mulga._lib.intrinsics import as_declared

FUNCTIONS: dict[int, Any] = {}
_numbers: dict[tuple[int, types.Type], int] = {}


def number_of(function: Any, parts: Any) -> int:
    """`parts` is the tuple type of the result and the parameters."""
    key = id(function), parts
    if key not in _numbers:
        result, *parameters = parts

        def call(*arguments: Any) -> Any:
            return as_declared(function(*arguments), result)

        number = _core.number_function(njit(call), describe(types.Tuple(parameters)))
        FUNCTIONS[number] = function
        _numbers[key] = number
    return _numbers[key]


def item_type(functions: Any) -> Any:
    """The description of a list of them, if each declares just one signature, and all the same."""
    declared = {tuple(getattr(function, "_declared", ())) for function in functions}
    signatures = declared.pop()
    if declared or len(signatures) != 1 or signatures[0].return_type is None:
        return None
    return describe(signatures[0].as_type())
