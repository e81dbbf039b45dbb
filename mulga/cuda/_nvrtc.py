"""Compiles CUDA C++ with NVIDIA's NVRTC library, which needs no GPU."""

import contextlib
import ctypes
import functools
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mulga.cuda._errors import NvrtcError

_LIBRARIES = ("libnvrtc.so.12", "libnvrtc.so.13", "libnvrtc.so.11.2")


class Compiled(NamedTuple):
    #: PTX, or machine code.
    image: bytes
    #: The symbol of the kernel that was asked for.
    symbol: str


def _folders(part: str) -> Iterator[Path]:
    """Where a toolkit's `lib` or `include` may be."""
    roots = [Path(sys.prefix)]  # conda
    for entry in sys.path:
        roots += [Path(entry, "nvidia", name) for name in ("cuda_nvrtc", "cuda_runtime", "cu13")]
    roots += [Path(os.environ[name]) for name in ("CUDA_HOME", "CUDA_PATH") if os.environ.get(name)]
    if nvcc := shutil.which("nvcc"):
        roots.append(Path(nvcc).resolve().parent.parent)
    for root in (*roots, Path("/usr/local/cuda")):
        for folder in (root / part, root / f"{part}64", root / "targets" / "x86_64-linux" / part):
            if folder.is_dir():
                yield folder


def _installed() -> Iterator[ctypes.CDLL]:
    paths = (folder / name for folder in _folders("lib") for name in _LIBRARIES)
    for path in filter(Path.is_file, paths):
        # NVRTC opens this by name later, and its folder may not be on the search path.
        for builtins in path.parent.glob("libnvrtc-builtins.so.*"):
            with contextlib.suppress(OSError):
                ctypes.CDLL(str(builtins))
        with contextlib.suppress(OSError):
            yield ctypes.CDLL(str(path))
    for name in _LIBRARIES:
        with contextlib.suppress(OSError):
            yield ctypes.CDLL(name)


@functools.cache
def _library_for(capability: int) -> tuple[ctypes.CDLL, int]:
    """The first NVRTC that can compile for the GPU, and the newest architecture that suits both."""
    is_installed = False
    for library in _installed():
        is_installed = True
        count = ctypes.c_int()
        library.nvrtcGetNumSupportedArchs(ctypes.byref(count))
        known = (ctypes.c_int * count.value)()
        library.nvrtcGetSupportedArchs(known)
        if usable := [architecture for architecture in known if architecture <= capability]:
            library.nvrtcGetErrorString.restype = ctypes.c_char_p
            return library, max(usable)
    problem = f"is too new for sm_{capability}" if is_installed else "was not found"
    raise NvrtcError(
        f"NVRTC, which compiles CUDA C++, {problem}: "
        "run `pip install nvidia-cuda-nvrtc-cu12`, or set CUDA_HOME to a CUDA toolkit"
    )


class _Program:
    def __init__(self, library: ctypes.CDLL, source: bytes, name: str) -> None:
        self._library = library
        self._handle = ctypes.c_void_p()
        created = ctypes.byref(self._handle)
        self.check(library.nvrtcCreateProgram(created, source, os.fsencode(name), 0, None, None))

    def close(self) -> None:
        self._library.nvrtcDestroyProgram(ctypes.byref(self._handle))

    def call(self, function: str, *arguments: object) -> int:
        return int(getattr(self._library, f"nvrtc{function}")(self._handle, *arguments))

    def check(self, result: int) -> None:
        if result != 0:
            log = self.read("ProgramLog").rstrip(b"\0") if self._handle else b""
            text = self._library.nvrtcGetErrorString(result) + b"\n" + log
            raise NvrtcError(text.decode(errors="replace").rstrip())

    def read(self, what: str) -> bytes:
        size = ctypes.c_size_t()
        self.call(f"Get{what}Size", ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        self.call(f"Get{what}", buffer)
        return buffer.raw


@functools.lru_cache(maxsize=64)
def compile_source(
    source: bytes,
    name: str,
    capability: int,
    options: tuple[str, ...],
    kernel: str = "",
    to_machine_code: bool = False,
) -> Compiled:
    """`kernel` is a name in C++, such as `scale<float>`."""
    library, architecture = _library_for(capability)
    headers = [folder for folder in _folders("include") if (folder / "cuda_fp16.h").is_file()]
    words = [*options, *(f"-I{folder}" for folder in headers[:1])]
    if not any(option.startswith(("-arch", "--gpu-architecture")) for option in options):
        words.append(f"-arch={'sm' if to_machine_code else 'compute'}_{architecture}")
    with contextlib.closing(_Program(library, source, name)) as program:
        if kernel:
            program.check(program.call("AddNameExpression", kernel.encode()))
        array = (ctypes.c_char_p * len(words))(*map(os.fsencode, words))
        program.check(program.call("CompileProgram", len(words), array))
        symbol = ctypes.c_char_p()
        if kernel:
            program.check(program.call("GetLoweredName", kernel.encode(), ctypes.byref(symbol)))
        image = program.read("CUBIN") if to_machine_code else program.read("PTX").rstrip(b"\0")
        return Compiled(image, (symbol.value or b"").decode())
