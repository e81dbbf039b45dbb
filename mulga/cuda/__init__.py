"""CUDA kernels, spelled as in `numba.cuda`. They run on a GPU, or compiled on the CPU."""

from mulga._lib.gpu import blockDim, blockIdx, grid, gridDim, gridsize, threadIdx
from mulga.cuda import _host, _language
from mulga.cuda._host import *  # noqa: F403
from mulga.cuda._language import *  # noqa: F403
from mulga.cuda._ptx import compile_ptx

__all__ = [
    "blockDim",
    "blockIdx",
    "compile_ptx",
    "grid",
    "gridDim",
    "gridsize",
    "threadIdx",
]
__all__ += _host.__all__
__all__ += _language.__all__


def __getattr__(name: str) -> object:
    # Few programs need these two, so they are imported on first use.
    if name in ("libdevice", "random"):
        return __import__(f"{__name__}.{name}", fromlist=[name])
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
