"""Launches what nvcc makes of kernels.cu, on Mulga's arrays and in its context."""

import ctypes
import os
import subprocess
import tempfile
from collections.abc import Callable
from ctypes import byref, c_int, c_void_p
from pathlib import Path
from typing import Any

from jobs import ITERATIONS, THREADS, TILE


def compile_to_ptx(name: str, capability: tuple[int, int]) -> bytes:
    source = Path(__file__).with_name("kernels.cu")
    macros = [f"KERNEL_{name}", f"{TILE=}", f"{THREADS=}", f"{ITERATIONS=}"]
    flags = ["-ptx", "-arch=compute_{}{}".format(*capability), *(f"-D{m}" for m in macros)]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["nvcc", *flags, source, "-o", "kernel.ptx"], cwd=folder, check=True)
        return Path(folder, "kernel.ptx").read_bytes()


class NvccKernel:
    def __init__(self, name: str, capability: tuple[int, int]) -> None:
        self.driver = ctypes.CDLL(os.environ.get("NUMBA_CUDA_DRIVER", "libcuda.so.1"))
        module, self.function = c_void_p(), c_void_p()
        self.call("cuModuleLoadData", byref(module), compile_to_ptx(name, capability))
        self.call("cuModuleGetFunction", byref(self.function), module, name.encode())

    def call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self.driver, name)(*arguments):
            raise RuntimeError(f"{name} failed with status {status}")

    def __getitem__(self, shape: tuple[tuple[int, int], tuple[int, int]]) -> Callable[..., None]:
        def launch(*arguments: Any) -> None:
            *arrays, n = arguments
            values = [*(array.device_ctypes_pointer for array in arrays), c_int(n)]
            pointers = (c_void_p * len(values))(*map(ctypes.addressof, values))
            sizes = (*shape[0], 1, *shape[1], 1)
            self.call("cuLaunchKernel", self.function, *sizes, 0, None, pointers, None)

        return launch
