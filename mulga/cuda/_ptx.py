"""Compiles kernels and device functions to PTX, which needs no GPU."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mulga import _core, types
from mulga._decorators import require_function
from mulga._descriptions import Description, describe
from mulga._dispatcher import Dispatcher
from mulga._signatures import parse_signature
from mulga.cuda._options import kernel_settings
from mulga.errors import MulgaError

_OLDEST = (6, 0)
# The oldest that every current CUDA toolkit accepts.
_DEFAULT = (7, 5)
# The numbers of `GpuAbi`.
_ABIS = {"numba": 1, "c": 2}

Capability = tuple[int, int]


def compile(
    pyfunc: Any,
    sig: object,
    debug: bool | None = None,
    lineinfo: bool = False,
    device: bool = True,
    fastmath: Any = False,
    cc: Capability | None = None,
    opt: bool | None = None,
    abi: str = "c",
    abi_info: dict[str, str] | None = None,
    output: str = "ptx",
    **options: Any,
) -> tuple[str, types.Type]:
    """`compile_ptx`, but by default of a device function that C++ can call."""
    if output != "ptx":
        raise NotImplementedError(f"the only output is 'ptx', not {output!r}")
    return compile_ptx(
        pyfunc, sig, debug, lineinfo, device, fastmath, cc, opt, abi, abi_info, **options
    )


def compile_ptx(
    pyfunc: Any,
    sig: object,
    debug: bool | None = None,
    lineinfo: bool = False,
    device: bool = False,
    fastmath: Any = False,
    cc: Capability | None = None,
    opt: bool | None = None,
    abi: str = "numba",
    abi_info: dict[str, str] | None = None,
    **options: Any,
) -> tuple[str, types.Type]:
    """Returns a function's PTX for the compute capability `cc`, and its result type.

    The other options are those of `cuda.jit`.
    """
    if abi not in _ABIS:
        raise NotImplementedError(f"the ABI must be 'numba' or 'c', not {abi!r}")
    if abi == "c" and not device:
        raise NotImplementedError("the C ABI is only for device functions")
    function = require_function(getattr(pyfunc, "py_func", pyfunc))
    options.update(debug=debug, lineinfo=lineinfo, fastmath=fastmath, opt=opt)
    settings = kernel_settings(options, device=device)
    if device:
        symbol = _symbol(function.__name__, abi_info or {})
        settings["kernel_options"].update(abi=_ABIS[abi], symbol=symbol)
    dispatcher = Dispatcher(function, settings, [sig])
    ptx = _generate(dispatcher, tuple(map(describe, parse_signature(sig)[0])), "ptx", cc)
    return ptx, dispatcher.nopython_signatures[0].return_type or types.void


def compile_for_current_device(
    pyfunc: Any, sig: object, *, device: bool = True, **options: Any
) -> tuple[str, types.Type]:
    """`compile` for the current device's compute capability."""
    return compile(pyfunc, sig, device=device, cc=_current_capability(), **options)


def compile_ptx_for_current_device(
    pyfunc: Any, sig: object, **options: Any
) -> tuple[str, types.Type]:
    """`compile_ptx` for the current device's compute capability."""
    return compile_ptx(pyfunc, sig, cc=_current_capability(), **options)


def inspect_asm(dispatcher: Dispatcher, signature: object = None) -> Any:
    """A kernel's PTX for a signature, or a dict of it for each."""
    return _inspect(dispatcher, signature, "ptx")


def inspect_llvm(dispatcher: Dispatcher, signature: object = None) -> Any:
    """The LLVM IR that a kernel's PTX is made from, for a signature, or a dict of it for each."""
    return _inspect(dispatcher, signature, "llvm")


def _inspect(dispatcher: Dispatcher, signature: object, form: str) -> Any:
    known = dispatcher._specializations()

    def text_for(arguments: tuple[types.Type, ...]) -> str:
        return _generate(dispatcher, known[arguments][0], form, _current_capability())

    if signature is not None:
        return text_for(dispatcher._known_arguments(signature))
    return {arguments: text_for(arguments) for arguments in known}


def _generate(
    dispatcher: Dispatcher, arguments: tuple[Description, ...], form: str, cc: Capability | None
) -> str:
    capability = _capability(_DEFAULT if cc is None else cc)
    text = _core.generate_text(dispatcher, arguments, form, capability, find_libdevice())
    if text is None:
        raise MulgaError(
            f"{dispatcher.__name__} calls maths functions, which need NVIDIA's libdevice: "
            "run `pip install nvidia-cuda-nvcc-cu12`, or set CUDA_HOME to a CUDA toolkit"
        )
    return text


def _current_capability() -> Capability | None:
    """None on the CPU device."""
    from mulga import cuda

    if not cuda.is_available():
        return None
    major, minor = cuda.get_current_device().compute_capability
    return major, minor


def is_symbol(name: object) -> bool:
    """Whether PTX takes it as a function's name."""
    return isinstance(name, str) and re.fullmatch(r"[A-Za-z]\w*|_\w+", name, re.ASCII) is not None


def _symbol(name: str, abi_info: dict[str, str]) -> str:
    """A device function's name in PTX. If that is empty, the compiler makes one up."""
    for key, value in abi_info.items():
        if key != "abi_name":
            raise ValueError(f"abi_info takes only 'abi_name', not {key!r}")
        if not is_symbol(value):
            raise ValueError(f"{value!r} cannot name a function in PTX")
    return abi_info.get("abi_name", name if is_symbol(name) else "")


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
