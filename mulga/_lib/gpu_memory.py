"""A kernel's own arrays: `cuda.shared`, `cuda.local` and `cuda.const`."""

import math
from typing import Any

from mulga._lib.gpu_intrinsics import assume_aligned, is_frozen, local_bytes, shared_bytes
from mulga._lib.intrinsics import (
    address,
    evaluate,
    is_constant,
    length,
    make_view,
    refuse,
    reinterpret,
)
from mulga.errors import TypingError

_SHARED_ALIGNMENT = 16
_LOCAL_ALIGNMENT = 8
# More than any GPU has. The launch applies the device's own limit.
_MOST_SHARED_BYTES = 2**20
# What CUDA allows a thread.
_MOST_LOCAL_BYTES = 2**19


def _checked_shape(shape: Any) -> tuple[int, ...]:
    sizes = tuple(shape) if isinstance(shape, (tuple, list)) else (shape,)
    if any(isinstance(size, bool) or not hasattr(size, "__index__") for size in sizes):
        raise TypingError(f"the shape must be an integer or a tuple of them, not {shape!r}")
    if any(size < 0 for size in sizes):
        raise TypingError("negative dimensions are not allowed")
    return tuple(map(int, sizes))


def _byte_count(shape: tuple[int, ...], itemsize: int, limit: int, space: str) -> int:
    count = math.prod(shape) * itemsize
    if count > limit:
        raise TypingError(f"{count} bytes are too many for an array in {space} memory")
    return count


def _slack(alignment: Any, natural: int) -> int:
    """The bytes to add, so that some place among them has the alignment."""
    if alignment is None:
        return 0
    is_integer = hasattr(alignment, "__index__")
    if not is_integer or not 0 < alignment <= 2**12 or alignment & (alignment - 1):
        raise TypingError(f"the alignment must be a power of 2 up to 4096, not {alignment!r}")
    return max(int(alignment) - natural, 0)


def _constant_shape(shape: Any) -> Any:
    if not is_constant(shape):
        refuse("the shape must be known when compiling: write it as a literal or a global")
    return evaluate(_checked_shape, shape)


def _padding(memory: Any, alignment: Any, slack: Any) -> Any:
    return 0 if slack == 0 else -address(memory) & (alignment - 1)


def _array_in(memory: Any, start: Any, shape: Any, dtype: Any) -> Any:
    return assume_aligned(make_view(reinterpret(memory, dtype), start, shape, (), "C"))


def _itemsize(dtype: Any) -> int:
    import numpy as np

    from mulga._descriptions import element_of

    element = element_of(dtype)
    if element is None:
        raise TypingError(f"{dtype!r} is not a supported dtype")
    return int(np.dtype(element[0]).itemsize)


class shared:
    """Memory that the threads of a block share."""

    @staticmethod
    def array(shape: Any, dtype: Any, alignment: Any = None) -> Any:
        """An uninitialised array of a constant shape. Shape 0 gives the launch's shared bytes."""
        sizes = _constant_shape(shape)
        itemsize = evaluate(_itemsize, dtype)
        count = evaluate(_byte_count, sizes, itemsize, _MOST_SHARED_BYTES, "shared")
        slack = evaluate(_slack, alignment, _SHARED_ALIGNMENT)
        if sizes == (0,):
            memory = shared_bytes(0)
            start = _padding(memory, alignment, slack)
            return _array_in(memory, start, (max(length(memory) - start, 0) // itemsize,), dtype)
        if count == 0:
            refuse("a shared array cannot be empty: for dynamic shared memory, give the shape 0")
        memory = shared_bytes(count + slack)
        return _array_in(memory, _padding(memory, alignment, slack), sizes, dtype)


class local:
    """Memory of one thread."""

    @staticmethod
    def array(shape: Any, dtype: Any, alignment: Any = None) -> Any:
        """An uninitialised array of a constant shape."""
        sizes = _constant_shape(shape)
        count = evaluate(_byte_count, sizes, evaluate(_itemsize, dtype), _MOST_LOCAL_BYTES, "local")
        slack = evaluate(_slack, alignment, _LOCAL_ALIGNMENT)
        memory = local_bytes((1 if count == 0 else count) + slack)
        return _array_in(memory, _padding(memory, alignment, slack), sizes, dtype)


class const:
    """Memory that no thread can change."""

    @staticmethod
    def array_like(ndarray: Any) -> Any:
        """A global array, as it was when the kernel was compiled."""
        if not is_frozen(ndarray):
            refuse("const.array_like() takes a global or closure array: use an argument as it is")
        return ndarray
