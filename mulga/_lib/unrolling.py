"""literal_unroll."""

from typing import TypeVar

_T = TypeVar("_T")


def literal_unroll(container: _T) -> _T:
    """Gives its argument. A loop over a tuple of mixed types is unrolled without it too."""
    return container
