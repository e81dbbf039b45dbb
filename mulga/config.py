"""Settings for the whole process, named as in `numba.config`. Assign to one to change it."""

import operator as _operator
import os as _os
import sys as _sys
from types import ModuleType as _ModuleType
from typing import Any as _Any

from mulga import _core, _environment

#: Whether decorators return their function unchanged from now on.
DISABLE_JIT: bool = _environment.DISABLE_JIT
#: If not None, it overrides the option `boundscheck` of functions that are decorated from now on.
BOUNDSCHECK: int | None = _environment.BOUNDSCHECK
#: The disk cache's folder, or "" for the default one.
CACHE_DIR: str = _os.environ.get("MULGA_CACHE_DIR", "")
#: The size of the thread pool.
NUMBA_NUM_THREADS: int = _core.thread_limit()
#: The number of CPUs that the process may use.
NUMBA_DEFAULT_NUM_THREADS: int = len(_os.sched_getaffinity(0))

# Libraries read and set these. Assigning to them has no effect.
THREADING_LAYER: str = "default"
THREADING_LAYER_PRIORITY: list[str] = ["tbb", "omp", "workqueue"]
ENABLE_CUDASIM: bool = False
DISABLE_CUDA: bool = False
CUDA_LOW_OCCUPANCY_WARNINGS: bool = True
CUDA_WARN_ON_IMPLICIT_COPY: bool = True
DISABLE_PERFORMANCE_WARNINGS: bool = False
DISABLE_INTEL_SVML: bool = True
USING_SVML: bool = False
CPU_NAME: str | None = None
CPU_FEATURES: str | None = None
DEBUG: bool = False
DEVELOPER_MODE: bool = False
FULL_TRACEBACKS: bool = False
MACHINE_BITS: int = 64
IS_32BITS: bool = False
IS_OSX: bool = False
IS_WIN32: bool = False


def _set_pool_size(count: _Any) -> None:
    if not 1 <= _operator.index(count) <= _environment.MOST_THREADS:
        raise ValueError(
            f"NUMBA_NUM_THREADS must be from 1 to {_environment.MOST_THREADS}, not {count}"
        )
    _core.set_thread_limit(_operator.index(count))


class _Config(_ModuleType):
    """Passes assignments on to where the settings are kept."""

    def __setattr__(self, name: str, value: _Any) -> None:
        if name in ("DISABLE_JIT", "BOUNDSCHECK"):
            setattr(_environment, name, value)
        elif name == "CACHE_DIR":
            _os.environ["MULGA_CACHE_DIR"] = _os.fspath(value)
        elif name == "NUMBA_NUM_THREADS":
            _set_pool_size(value)
        super().__setattr__(name, value)


_sys.modules[__name__].__class__ = _Config
