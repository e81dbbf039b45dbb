"""Compiles a kernel to PTX, which needs no GPU."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mulga import _core, types
from mulga._decorators import require_function
from mulga._descriptions import describe
from mulga._dispatcher import Dispatcher
from mulga._signatures import parse_signature
from mulga.cuda._options import kernel_settings
from mulga.errors import MulgaError

_OLDEST = (6, 0)
# The oldest that every current CUDA toolkit accepts.
_DEFAULT = (7, 5)


def compile_ptx(
    pyfunc: Any, sig: object, *, fastmath: Any = False, cc: tuple[int, int] | None = None
) -> tuple[str, types.Type]:
    """Returns a kernel's PTX for the compute capability `cc`, and its result type, void."""
    capability = _capability(_DEFAULT if cc is None else cc)
    function = require_function(getattr(pyfunc, "py_func", pyfunc))
    dispatcher = Dispatcher(function, kernel_settings({"fastmath": fastmath}), [sig])
    arguments = tuple(map(describe, parse_signature(sig)[0]))
    ptx = _core.generate_text(dispatcher, arguments, "ptx", capability, find_libdevice())
    if ptx is None:
        raise MulgaError(
            f"{function.__name__} calls maths functions, which need NVIDIA's libdevice: "
            "run `pip install nvidia-cuda-nvcc-cu12`, or set CUDA_HOME to a CUDA toolkit"
        )
    return ptx, types.void


def _capability(cc: object) -> int:
    if not (isinstance(cc, tuple) and len(cc) == 2 and all(isinstance(n, int) for n in cc)):
        raise TypeError(f"cc must be a pair such as {_DEFAULT}, not {cc!r}")
    if cc < _OLDEST or cc[0] > 99 or not 0 <= cc[1] <= 9:
        raise ValueError(f"cc must be a compute capability from {_OLDEST} on, not {cc}")
    return int(10 * cc[0] + cc[1])


def _toolkits() -> Iterator[Path]:
    yield Path(sys.prefix)  # conda
    for folder in sys.path:
        yield Path(folder, "nvidia", "cuda_nvcc")
        yield Path(folder, "nvidia", "cu13")
    for variable in ("CUDA_HOME", "CUDA_PATH"):
        if os.environ.get(variable):
            yield Path(os.environ[variable])
    if nvcc := shutil.which("nvcc"):
        yield Path(nvcc).resolve().parent.parent
    yield Path("/usr/local/cuda")
    yield Path("/usr/lib/cuda")  # Debian


def find_libdevice() -> str:
    """The path, or an empty string."""
    candidates = (toolkit / "nvvm" / "libdevice" / "libdevice.10.bc" for toolkit in _toolkits())
    return next((str(path) for path in candidates if path.is_file()), "")
