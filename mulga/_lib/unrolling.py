"""literal_unroll and literally."""

from typing import Any, TypeVar

from mulga._lib.intrinsics import Intrinsic

_T = TypeVar("_T")


class _Identity(Intrinsic):
    def __call__(self, *arguments: Any) -> Any:
        return arguments[0]


#: Its argument, which must be a constant: see src/infer/literals.h.
_require_constant = _Identity("require_constant")


def literal_unroll(container: _T) -> _T:
    """Gives its argument. A loop over a tuple of mixed types is unrolled without it too."""
    return container


def literally(obj: _T) -> _T:
    """Gives its argument, and has the function compiled for each value that this has."""
    constant: _T = _require_constant(obj)
    return constant
