"""Prepares the copy of a global dict, set or typed container that compiled code reads."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mulga import _core
from mulga.errors import TypingError


def snapshot(value: Any) -> Any:
    """A copy, of plain containers and read-only arrays, that no later change can reach."""
    if isinstance(value, np.ndarray):
        copy = value.copy(order="K")
        copy.flags.writeable = False
        return copy
    if type(value) is list or isinstance(value, _core.SharedList):
        return [snapshot(item) for item in value]
    if type(value) in (dict, set) or isinstance(value, _core.SharedTable):
        is_dict = isinstance(value, Mapping)
        return {key: snapshot(item) for key, item in value.items()} if is_dict else set(value)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(snapshot, value))
    return value.copy() if isinstance(value, np.void) else value


def as_literal(value: Any) -> tuple[tuple[str, ...], tuple[Any, ...]] | None:
    """The keys and the values of a dict of strings whose values do not all have one type."""
    if type(value) is not dict or not all(type(key) is str for key in value):
        return None
    return None if _have_one_type(list(value.values())) else (tuple(value), tuple(value.values()))


def _have_one_type(values: list[Any]) -> bool:
    """Promotion does not count: of `{"steps": 10, "dt": 0.1}`, the first must stay an int."""
    if len({type(value) for value in values}) > 1:
        return False
    try:
        common = _core.describe_value(values)[1]
    except (TypingError, OverflowError):
        return False
    if common[0] == "tuple":
        return all(_have_one_type(list(column)) for column in zip(*values, strict=True))
    return bool(common[0] in ("scalar", "array", "list", "struct", "text", "undefined"))
