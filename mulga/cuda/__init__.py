"""CUDA kernels, spelled as in `numba.cuda`. They run compiled on the CPU, and compile to PTX."""

from mulga._lib.gpu import blockDim, blockIdx, grid, gridDim, gridsize, threadIdx
from mulga.cuda import _language
from mulga.cuda._arrays import device_array, device_array_like, to_device
from mulga.cuda._device import is_available, synchronize
from mulga.cuda._kernel import jit
from mulga.cuda._language import *  # noqa: F403
from mulga.cuda._ptx import compile_ptx

__all__ = [
    "blockDim",
    "blockIdx",
    "compile_ptx",
    "device_array",
    "device_array_like",
    "grid",
    "gridDim",
    "gridsize",
    "is_available",
    "jit",
    "synchronize",
    "threadIdx",
    "to_device",
]
__all__ += _language.__all__
