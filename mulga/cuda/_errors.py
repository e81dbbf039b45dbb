"""The exceptions of devices."""

from mulga.errors import MulgaError

_OUT_OF_MEMORY = 2


class CudaSupportError(MulgaError, ImportError):
    """A GPU is needed, and none can be used."""


class CudaDriverError(MulgaError):
    """The driver failed, or cannot be called here."""


class CudaAPIError(CudaDriverError):
    """A call of the driver failed. `code` is its `CUresult`."""

    def __init__(self, code: int, msg: str) -> None:
        super().__init__(code, msg)
        self.code = code
        self.msg = msg

    def __str__(self) -> str:
        return f"[{self.code}] {self.msg}"


class CudaMemoryError(CudaAPIError, MemoryError):
    """The GPU has too little memory left."""


class NvrtcError(MulgaError):
    """CUDA C++ did not compile, or its compiler was not found."""


def from_core(kind: int, code: int, message: bytes) -> Exception:
    """The exception for a `cuda::Error` of the extension."""
    text = message.decode(errors="replace").rstrip()
    if kind == 0:
        return (CudaMemoryError if code == _OUT_OF_MEMORY else CudaAPIError)(code, text)
    return (CudaSupportError, CudaDriverError, MulgaError)[kind - 1](text)
