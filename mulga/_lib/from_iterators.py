"""np.fromiter."""

from typing import Any

import numpy as np

from mulga import types
from mulga._lib.kinds import is_integer, is_iterable
from mulga._lib.registry import overload

_FIRST_CAPACITY = 16


@overload(np.fromiter)
def choose_fromiter(iter: Any, dtype: Any, count: Any = types.int64) -> Any:
    return _fromiter if is_iterable(iter) and is_integer(count) else None


def _fromiter(iter: Any, dtype: Any, count: Any = -1) -> Any:
    result = np.empty(count if count >= 0 else _FIRST_CAPACITY, dtype)
    size = 0
    if count != 0:
        for item in iter:
            if count < 0 and size == len(result):
                result = np.concatenate((result, result))
            result[size] = item
            size += 1
            # No more is read than is needed.
            if size == count:
                break
    if size < count:
        raise ValueError(
            f"iterator too short: Expected {count} but iterator had only {size} items."
        )
    return result if size == len(result) else result[:size].copy()
