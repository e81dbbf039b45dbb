"""Arrays in a device's memory."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from mulga import _core
from mulga._descriptions import element_of


class DeviceArray:
    """A contiguous array that kernels can use without a copy."""

    def __init__(self, model: NDArray[Any]) -> None:
        if element_of(model.dtype) is None:
            raise TypeError(f"a device array must be numeric, not of dtype {model.dtype}")
        self._memory = _core.device_allocate_like(model)
        self.shape = model.shape
        self.strides = model.strides
        self.dtype = model.dtype
        self.ndim = model.ndim
        self.size = model.size
        self.nbytes = model.nbytes

    def __repr__(self) -> str:
        return f"<device array of shape {self.shape} and dtype {self.dtype}>"

    def __len__(self) -> int:
        return len(self._memory)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a device array cannot be read on the host without a copy")
        return np.asarray(self.copy_to_host(), dtype)

    def copy_to_device(self, ary: NDArray[Any]) -> None:
        """Overwrites this array with a NumPy array of the same shape and dtype."""
        self._check_matches(ary)
        order: Literal["C", "F"] = "C" if self._memory.flags.c_contiguous else "F"
        _core.copy_to_device(self._memory, np.asarray(ary, order=order))

    def copy_to_host(self, ary: NDArray[Any] | None = None) -> NDArray[Any]:
        """Copies into a new NumPy array, or into `ary`, which has the same shape and dtype."""
        if ary is not None:
            self._check_matches(ary)
        is_direct = ary is not None and ary.strides == self.strides and ary.flags.writeable
        target = ary if ary is not None and is_direct else np.empty_like(self._memory)
        _core.copy_to_host(target, self._memory)
        if ary is None:
            return target
        if not is_direct:
            ary[...] = target
        return ary

    def _check_matches(self, ary: NDArray[Any]) -> None:
        if not isinstance(ary, np.ndarray):
            raise TypeError(f"expected a NumPy array, not {type(ary).__name__}")
        if ary.dtype != self.dtype:
            raise TypeError(f"the dtypes differ: {ary.dtype} on the host, {self.dtype} here")
        if ary.shape != self.shape:
            raise ValueError(f"the shapes differ: {ary.shape} on the host, {self.shape} here")


def to_device(obj: ArrayLike) -> DeviceArray:
    """Copies an array to the device."""
    if isinstance(obj, np.ndarray):
        _core.describe_value(obj)  # refuses a masked array and its kin
    host = np.asarray(obj)
    array = device_array_like(host)
    array.copy_to_device(host)
    return array


def device_array(
    shape: int | tuple[int, ...], dtype: DTypeLike = np.float64, *, order: Literal["C", "F"] = "C"
) -> DeviceArray:
    """Allocates an array on the device, without setting its elements."""
    # The model's pages are never touched, so it takes no memory.
    return DeviceArray(np.empty(shape, dtype, order))


def device_array_like(ary: "NDArray[Any] | DeviceArray") -> DeviceArray:
    """Allocates an array on the device with another's shape, dtype and order."""
    model = ary._memory if isinstance(ary, DeviceArray) else ary
    return device_array(model.shape, model.dtype, order="F" if np.isfortran(model) else "C")
