"""Array-like arguments of the functions that treat a Python number as NumPy 2 does."""

from typing import Any

from mulga._lib.intrinsics import evaluate, length, type_of
from mulga._lib.nested import as_array


def needs_array(*operands: Any) -> bool:
    """For choosers: whether any is a sequence that must become an array first."""
    return any(getattr(t, "_kind", "") in ("tuple", "range", "list") for t in operands)


def as_operand(value: Any) -> Any:
    """A sequence as an array, and anything else as it is, so that a Python number stays weak."""
    return as_array(value) if evaluate(needs_array, type_of(value)) else value


def as_operands(values: Any) -> Any:
    if length(values) == 0:
        return ()
    return (as_operand(values[0]),) + as_operands(values[1:])
