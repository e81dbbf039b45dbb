"""The compiled part of `with objmode`."""

from typing import Any


def leave_block(*arguments: Any) -> None:
    """The `__exit__` of a block that has run to its end."""
