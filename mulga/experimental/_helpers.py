"""The small compiled functions through which the interpreter makes instances and sets fields."""

import re
from collections.abc import Callable
from typing import Any

from mulga._decorators import njit
from mulga.errors import TypingError

_FILE_NAME = "<jitclass>"


def compile_helper(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """Tracebacks show it under the name, and without its source."""
    function.__code__ = function.__code__.replace(co_name=name, co_filename=_FILE_NAME)
    return njit(function)


def without_helpers(error: TypingError) -> TypingError:
    """Drops from the message what is about a helper, which the user did not write."""
    lines = [line for line in str(error).splitlines() if f'"{_FILE_NAME}"' not in line]
    error.args = (re.sub(r"^argument '\w+': ", "", "\n".join(lines)),)
    return error
