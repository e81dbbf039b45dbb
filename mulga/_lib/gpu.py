"""A CUDA thread's position."""

from typing import Any

from mulga._lib.intrinsics import gpu_index, is_constant, refuse, weaken


class _Register:
    """Three int32 values that only a kernel can read."""

    def __init__(self, number: int) -> None:
        self._number = number

    @property
    def x(self) -> Any:
        """The value along the first axis."""
        return gpu_index(self._number, 0)

    @property
    def y(self) -> Any:
        """The value along the second axis."""
        return gpu_index(self._number, 1)

    @property
    def z(self) -> Any:
        """The value along the third axis."""
        return gpu_index(self._number, 2)


threadIdx, blockIdx, blockDim, gridDim = map(_Register, range(4))


def grid(ndim: int) -> Any:
    """This thread's position in the whole grid: an int, or a tuple for 2 or 3 axes."""
    x = blockIdx.x * blockDim.x + threadIdx.x
    y = blockIdx.y * blockDim.y + threadIdx.y
    z = blockIdx.z * blockDim.z + threadIdx.z
    return _first_axes(ndim, x, y, z)


def gridsize(ndim: int) -> Any:
    """The number of threads in the whole grid: an int, or a tuple for 2 or 3 axes."""
    return _first_axes(ndim, gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z)


def _first_axes(ndim: int, x: Any, y: Any, z: Any) -> Any:
    if not is_constant(ndim) or ndim not in (1, 2, 3):
        refuse("the number of axes must be the constant 1, 2 or 3")
    return weaken(x) if ndim == 1 else (weaken(x), weaken(y), weaken(z))[:ndim]
