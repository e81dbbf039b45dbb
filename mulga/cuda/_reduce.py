"""`cuda.reduce`."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from mulga._decorators import require_function
from mulga._lib.gpu import blockIdx, grid, gridsize, threadIdx
from mulga._lib.gpu_memory import shared
from mulga._lib.gpu_sync import syncthreads
from mulga.cuda._arrays import device_array, to_device
from mulga.cuda._kernel import jit

_THREADS = 256
# Enough to fill a large GPU, and few enough for one block to combine their results quickly.
_MOST_BLOCKS = 1024


def _make_kernel(combine: Any) -> Any:
    def reduce(values: Any, count: int, initial: Any, is_last: bool, totals: Any) -> None:
        """Each block combines its share of the values. No block's share may be empty."""
        partials = shared.array(_THREADS, values.dtype)
        thread = threadIdx.x
        first = grid(1)
        if first < count:
            total = values[first]
            for i in range(first + gridsize(1), count, gridsize(1)):
                total = values.dtype.type(combine(total, values[i]))
            partials[thread] = total
        distance = _THREADS // 2
        while distance > 0:
            syncthreads()
            if thread < distance and first + distance < count:
                partials[thread] = combine(partials[thread], partials[thread + distance])
            distance //= 2
        if thread == 0:
            totals[blockIdx.x] = combine(partials[0], initial) if is_last else partials[0]

    return jit(reduce)


class Reduce:
    """Combines the elements of an array by a function of two, in any order and any grouping."""

    def __init__(self, functor: Callable[[Any, Any], Any]) -> None:
        function = require_function(getattr(functor, "py_func", functor))
        functools.update_wrapper(self, function)
        self._kernel = _make_kernel(jit(function, device=True))

    def __call__(
        self, arr: Any, size: int | None = None, res: Any = None, init: Any = 0, stream: Any = 0
    ) -> Any:
        """Combines the first `size` elements with `init`. The result goes to `res[0]` if given."""
        if arr.ndim != 1:
            raise TypeError(f"only a 1-d array can be reduced, not a {arr.ndim}-d one")
        count = len(arr) if size is None else min(operator.index(size), len(arr))
        if count < 0:
            raise ValueError(f"the size must not be negative, but is {size}")
        if res is not None and (res.ndim != 1 or len(res) == 0):
            raise ValueError("res must be a 1-d array with at least one element")
        initial = arr.dtype.type(init)
        if count == 0:
            if res is not None:
                res[0] = initial
            return initial if res is None else None
        values = _on_device(arr[:count], stream) if isinstance(arr, np.ndarray) else arr
        blocks = min(-(-count // _THREADS), _MOST_BLOCKS)
        partials = device_array(blocks, arr.dtype, stream=stream)
        total = device_array(1, arr.dtype, stream=stream) if res is None else res
        self._kernel[blocks, _THREADS, stream](values, count, initial, False, partials)
        self._kernel[1, _THREADS, stream](partials, blocks, initial, True, total)
        return _first(total, stream) if res is None else None


def _on_device(array: Any, stream: Any) -> Any:
    return to_device(array if array.flags.c_contiguous else array.copy(), stream=stream)


def _first(array: Any, stream: Any) -> Any:
    if stream:
        stream.synchronize()
    return array.copy_to_host()[0]


reduce = Reduce
