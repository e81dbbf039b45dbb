"""Device memory, described by NumPy arrays whose data pointer is a device address.

NumPy works out the shapes and strides of slices and the like. Nothing may touch their elements.
"""

import math
import operator
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from mulga import _core
from mulga._descriptions import element_of

# `cuda::MemoryKind`.
DEVICE, PINNED, MAPPED, MANAGED = range(4)

# These skip the general check, which costs more than an allocation.
_NUMBERS = frozenset(map(np.dtype, "?bBhHiIlLefdFD"))
_NUMBER_CLASSES = frozenset(dtype.type for dtype in _NUMBERS)

Shape = int | Sequence[int]
Array = np.ndarray[Any, np.dtype[Any]]


class View(np.ndarray[Any, np.dtype[Any]]):
    """Safe for a debugger or a traceback to print."""

    __slots__ = ()
    __array_ufunc__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"<device memory of shape {self.shape} and dtype {self.dtype}>"

    __str__ = __repr__

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise TypeError("device memory cannot be pickled")


def checked_dtype(written: Any) -> np.dtype[Any]:
    """Takes Mulga's types too."""
    if isinstance(written, np.dtype) and written in _NUMBERS:
        return written
    if isinstance(written, type) and written in _NUMBER_CLASSES:
        return np.dtype(written)
    element = element_of(written)
    dtype = np.dtype(element[0] if element and not element[1] else written)
    if dtype.hasobject or element_of(dtype) is None:
        raise TypeError(f"a device array must hold numbers, times or records, not dtype {dtype}")
    return written if isinstance(written, np.dtype) else dtype


def checked_shape(written: Any) -> tuple[int, ...]:
    is_single = isinstance(written, int) or not np.iterable(written)
    shape = tuple(map(operator.index, (written,) if is_single else written))
    if min(shape, default=0) < 0:
        raise ValueError("negative dimensions are not allowed")
    return shape


def dense_strides(shape: Sequence[int], itemsize: int, order: str = "C") -> tuple[int, ...]:
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    strides, step = [], itemsize
    for length in shape if order == "F" else reversed(shape):
        strides.append(step)
        step *= max(length, 1)
    return tuple(strides if order == "F" else reversed(strides))


def extent(shape: Sequence[int], strides: Sequence[int], itemsize: int) -> tuple[int, int]:
    """The offsets from the first element of the lowest byte, and of the one after the highest."""
    if len(shape) != len(strides):
        raise ValueError("there must be one stride for each axis")
    if not math.prod(shape):
        return 0, 0
    low, high = 0, itemsize
    for length, stride in zip(shape, strides):
        if stride < 0:
            low += (length - 1) * stride
        else:
            high += (length - 1) * stride
    return low, high


def allocate_bytes(
    kind: int, shape: Sequence[int], strides: Sequence[int], itemsize: int, flags: int = 0
) -> tuple[_core.Allocation, int]:
    """The memory for an array, and the address of its first element."""
    low, high = extent(shape, strides, itemsize)
    if high - low >= 2**62:
        raise MemoryError(f"an array of shape {tuple(shape)} is too large")
    allocation = _core.current_device().allocate(kind, high - low, flags)
    return allocation, allocation.address - low


def allocate(
    shape: Sequence[int], dtype: np.dtype[Any], strides: Sequence[int] | None = None
) -> View:
    """Device memory, by default in C order."""
    if strides is None:
        strides = dense_strides(shape, dtype.itemsize)
    allocation, address = allocate_bytes(DEVICE, shape, strides, dtype.itemsize)
    return _core.array_at(View, address, dtype, shape, strides, allocation, True)


def allocate_like(model: Array) -> View:
    """In Fortran order if the model is, else in C order."""
    order = "F" if np.isfortran(model) else "C"
    return allocate(model.shape, model.dtype, dense_strides(model.shape, model.itemsize, order))


def as_host_array(view: Array) -> Array:
    """Only for memory that the host can read."""
    return view.view(np.ndarray)


def broadcast(view: View, shape: tuple[int, ...]) -> View:
    """As NumPy does for an assignment, which may drop leading axes of length 1."""
    lengths, strides = list(view.shape), list(view.strides)
    while len(lengths) > len(shape) and lengths[0] == 1:
        del lengths[0], strides[0]
    added = len(shape) - len(lengths)
    if added < 0 or any(have not in (1, want) for have, want in zip(lengths, shape[added:])):
        raise ValueError(
            f"could not broadcast input array from shape {view.shape} into shape {shape}"
        )
    steps = [0] * added + [stride if n > 1 else 0 for n, stride in zip(lengths, strides)]
    return _core.array_at(View, _core.address_of(view), view.dtype, shape, steps, view, False)


def reshape_in_place(view: View, shape: Any, order: Any) -> View | None:
    """None if that needs a copy."""
    # A model with no memory checks the shape, and fills in a length of -1.
    shape = np.broadcast_to(False, view.shape).reshape(shape).shape
    result: Any = view.T if order == "F" else view.view()
    wanted = shape[::-1] if order == "F" else shape
    try:
        if np.lib.NumpyVersion(np.__version__) >= "2.1.0":
            result = result.reshape(wanted, copy=False)
        else:
            result.shape = wanted
    except (ValueError, AttributeError):
        return None
    return result.T if order == "F" else result  # type: ignore[no-any-return]
