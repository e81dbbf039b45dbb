"""The objects of NumPy that are indexed and not called, such as `np.mgrid`."""

import importlib
import operator
from typing import Any

import numpy as np

from mulga._lib.intrinsics import evaluate
from mulga._lib.registry import overload
from mulga.types import NumberClass, Opaque, Type

NAMES = ("mgrid", "ogrid", "r_", "c_", "s_")


@overload(operator.getitem)
def choose_getitem(container: Any, key: Any, /) -> Any:
    if isinstance(container, NumberClass) and isinstance(container._value, Type):
        return _array_type
    for name in NAMES if isinstance(container, Opaque) else ():
        if container._value is getattr(np, name):
            # Imported late, as this module is loaded for every kind of indexing.
            grids = importlib.import_module("mulga._lib.grids")
            return getattr(grids, f"index_{name.rstrip('_')}")
    return None


def _array_type(element: Any, axes: Any) -> Any:
    """`float64[:]`"""
    return evaluate(operator.getitem, element, axes)
