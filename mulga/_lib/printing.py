"""print."""

from typing import Any

from mulga._lib.intrinsics import print_values
from mulga._lib.registry import implements


@implements(print)
def print_(*values: Any, sep: Any = " ", end: Any = "\n", flush: Any = False) -> None:
    print_values(values, sep, end, flush)
