"""Kernels that are written in CUDA C++."""

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from mulga import _core
from mulga.cuda._device import get_current_device, require_gpu
from mulga.cuda._errors import CudaAPIError
from mulga.cuda._host_copies import Arguments
from mulga.cuda._nvrtc import compile_source
from mulga.cuda._streams import StreamLike
from mulga.cuda._views import View

_PTX_TOO_NEW = 222
_PARAMETER = re.compile(r"\.param\b[^,]*?\.([bfsu])(\d+)\b[^,\[]*(?:\[(\d+)\])?")


class _Parameter(NamedTuple):
    #: PTX's letter: f for a float, u or s for an integer or a pointer, and b for plain bits.
    kind: str
    size: int


class _Loaded(NamedTuple):
    function: _core.RawFunction
    parameters: list[_Parameter]


class _Struct:
    """A record, which goes by value and so needs no place on the device."""

    def __init__(self, record: np.void) -> None:
        self.data = record.tobytes()


class RawKernel:
    """A `__global__` function in CUDA C++, compiled by NVRTC at its first launch on each GPU.

    Launch it as `kernel[grid, block, stream, shared_bytes](*args)`, or as CuPy does:
    `kernel(grid, block, args, shared_mem=0, stream=0)`.
    """

    def __init__(
        self,
        code: str,
        name: str,
        options: Sequence[str] = (),
        *,
        enable_cooperative_groups: bool = False,
    ) -> None:
        if not isinstance(code, str) or not isinstance(name, str) or isinstance(options, str):
            raise TypeError("RawKernel takes source code, a kernel's name and a tuple of options")
        self.code = code
        self.name = name
        self.options = tuple(options)
        self._is_cooperative = bool(enable_cooperative_groups)
        self._loaded: dict[int, _Loaded] = {}

    def __repr__(self) -> str:
        return f"<raw kernel {self.name}>"

    def __getitem__(self, shape: object) -> Callable[..., None]:
        return functools.partial(self._launch, _core.LaunchShape(shape))

    def __call__(
        self,
        grid: Any,
        block: Any,
        args: Sequence[object],
        *,
        shared_mem: int = 0,
        stream: StreamLike = 0,
    ) -> None:
        self[grid, block, stream, shared_mem](*args)

    def compile(self) -> None:
        """Compiles for the thread's GPU now."""
        self._current()

    @property
    def attributes(self) -> dict[str, int]:
        limits = self._current().function.limits()
        return {
            "max_threads_per_block": limits["threads"],
            "shared_size_bytes": limits["shared"],
            "const_size_bytes": limits["constant"],
            "local_size_bytes": limits["local"],
            "num_regs": limits["registers"],
        }

    def _current(self) -> _Loaded:
        require_gpu("RawKernel")
        device = get_current_device()
        if device.id not in self._loaded:
            major, minor = device.compute_capability
            self._loaded[device.id] = self._load(10 * major + minor)
        return self._loaded[device.id]

    def _load(self, capability: int) -> _Loaded:
        compile_for_gpu = functools.partial(
            compile_source, self.code.encode(), "kernel.cu", capability, self.options, self.name
        )
        ptx, symbol = compile_for_gpu()
        try:
            function = _core.RawFunction(ptx, symbol, self._is_cooperative)
        except CudaAPIError as error:
            if error.code != _PTX_TOO_NEW:
                raise
            # A driver runs the machine code of a newer toolkit of the same major version.
            function = _core.RawFunction(compile_for_gpu(True).image, symbol, self._is_cooperative)
        return _Loaded(function, _parameters(ptx.decode(), symbol))

    def _launch(self, shape: _core.LaunchShape, *args: object) -> None:
        function, parameters = self._current()
        if len(args) != len(parameters):
            raise TypeError(f"{self.name} takes {len(parameters)} arguments, not {len(args)}")
        arguments = Arguments(
            tuple(_Struct(arg) if isinstance(arg, np.void) else arg for arg in args),
            shape.stream,
        )
        packed = []
        for position, (value, parameter) in enumerate(zip(arguments.placed, parameters), 1):
            try:
                packed.append(_pack(value, parameter))
            except (TypeError, OverflowError) as error:
                raise type(error)(f"argument {position} of {self.name}: {error}") from None

        # Any array may be written.
        arguments.run(lambda: function.launch(shape, packed), arguments.placed)


def _parameters(ptx: str, symbol: str) -> list[_Parameter]:
    declared = re.search(rf"\.entry\s+{re.escape(symbol)}\s*\(([^)]*)\)", ptx)
    return [
        _Parameter(kind, int(bits) // 8 * int(count or 1))
        for kind, bits, count in _PARAMETER.findall(declared[1] if declared else "")
    ]


def _pack(value: Any, parameter: _Parameter) -> bytes:
    """A Python number takes the parameter's type. Anything else must have it."""
    kind, size = parameter
    if isinstance(value, View):
        if not value.flags.forc:
            raise TypeError("C++ gets only a pointer, so the array must be contiguous")
        packed, is_float = _core.address_of(value).to_bytes(8, "little"), False
    elif value is None:
        packed, is_float = bytes(8), False
    elif isinstance(value, np.generic):
        packed, is_float = value.tobytes(), value.dtype.kind == "f"
    elif isinstance(value, _Struct):
        packed, is_float = value.data, kind == "f"
    elif isinstance(value, (int, float, complex)):
        packed, is_float = _pack_number(value, parameter)
    else:
        raise TypeError(f"a {type(value).__name__} cannot be passed to C++")
    if len(packed) != size or (kind != "b" and is_float != (kind == "f")):
        wanted = {"f": "a float", "b": "a value"}.get(kind, "an integer or a pointer")
        raise TypeError(f"the parameter is {wanted} of {size} bytes, which this is not")
    return packed


def _pack_number(value: complex, parameter: _Parameter) -> tuple[bytes, bool]:
    kind, size = parameter
    if isinstance(value, complex):
        return np.array(value, np.complex64 if size == 8 else np.complex128).tobytes(), False
    if kind == "b":
        raise TypeError("the PTX does not say what type it is, so pass a NumPy scalar")
    if isinstance(value, int) and kind != "f":
        return value.to_bytes(size, "little", signed=value < 0), False
    return np.array(value, np.float32 if size == 4 else np.float64).tobytes(), True
