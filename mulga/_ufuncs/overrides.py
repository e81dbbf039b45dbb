"""The `__array_ufunc__` protocol, by which pandas, xarray and Dask take over a call.

NumPy would hand them the inner `np.ufunc`, which cannot be pickled or gain loops.
"""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

_DEFAULT = np.ndarray.__array_ufunc__


def find_overrides(values: Iterable[Any]) -> list[Any]:
    """One value of each class that has its own `__array_ufunc__`, subclasses first."""
    found: list[Any] = []
    for value in values:
        cls = type(value)
        if getattr(cls, "__array_ufunc__", _DEFAULT) is _DEFAULT or cls in map(type, found):
            continue
        if cls.__array_ufunc__ is None:
            raise TypeError(f"operand '{cls.__name__}' does not support ufuncs")
        bases = [i for i, other in enumerate(found) if isinstance(value, type(other))]
        found.insert(bases[0] if bases else len(found), value)
    return found


def call_overrides(
    ufunc: Any, method: str, overrides: list[Any], inputs: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """The first result that is not NotImplemented."""
    name = ufunc.__name__
    is_taken = type(vars(np).get(name)) is np.ufunc or hasattr(operator, f"__{name}__")
    shown = _Renamed(ufunc) if is_taken else ufunc
    for value in overrides:
        result = value.__array_ufunc__(shown, method, *inputs, **keywords)
        if result is not NotImplemented:
            return result
    classes = ", ".join(type(value).__name__ for value in overrides)
    raise TypeError(f"{name}() is not implemented for operands of type {classes}")


class _Renamed:
    """pandas knows NumPy's ufuncs by their names, and would answer the user's `add` with `+`."""

    def __init__(self, ufunc: Any) -> None:
        self._ufunc = ufunc
        self.__name__ = f"{ufunc.__name__} (vectorized)"

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self._ufunc(*args, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._ufunc, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Renamed, (self._ufunc,)
