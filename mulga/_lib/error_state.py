"""np.errstate. Compiled code issues no floating-point warning, so there is none to silence."""

from typing import Any

import numpy as np

from mulga._lib.kinds import is_none
from mulga._lib.registry import overload
from mulga.errors import TypingError


def _errstate_context(*exception: Any) -> None:
    """Stands for the context and both its methods. The compiler knows it by this name."""


@overload(np.errstate)
def choose_errstate(
    *, all: Any = None, divide: Any = None, over: Any = None, under: Any = None, invalid: Any = None
) -> Any:
    for action in (all, divide, over, under, invalid):
        if not is_none(action) and getattr(action, "literal_value", "") not in ("ignore", "warn"):
            raise TypingError(
                f"np.errstate() takes the constants 'ignore' and 'warn', not {action}"
            )
    return _errstate


def _errstate(
    *, all: Any = None, divide: Any = None, over: Any = None, under: Any = None, invalid: Any = None
) -> Any:
    return _errstate_context
