"""The objects of NumPy that are indexed and not called, such as `np.mgrid`."""

import importlib
import operator
from typing import Any

import numpy as np

from mulga._lib.registry import overload
from mulga.types import Opaque

NAMES = ("mgrid", "ogrid", "r_", "c_", "s_")


@overload(operator.getitem)
def choose_getitem(container: Any, key: Any, /) -> Any:
    for name in NAMES if isinstance(container, Opaque) else ():
        if container._value is getattr(np, name):
            # Imported late, as this module is loaded for every kind of indexing.
            grids = importlib.import_module("mulga._lib.grids")
            return getattr(grids, f"index_{name.rstrip('_')}")
    return None
