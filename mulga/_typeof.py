"""typeof and from_dtype."""

from typing import Any

import numpy as np

from mulga import _core, types
from mulga._descriptions import as_named, from_description
from mulga.types import Type


def typeof(val: object) -> Type:
    """The type that a value has as an argument. Raises TypingError if it cannot be one."""
    found: Type = as_named(exact_type(val))
    return found


def exact_type(value: object) -> Type:
    """The same, but it tells Python's numbers from NumPy's."""
    return from_description(_core.describe_value(value))


def from_dtype(dtype: Any) -> Type:
    """The type of the elements of a NumPy dtype. Raises TypeError if there is none."""
    return types._from_dtype(np.dtype(dtype))
