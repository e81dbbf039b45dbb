"""The exceptions and warnings of the compiler."""

__all__ = [
    "CpuDeviceWarning",
    "InternalError",
    "KernelError",
    "MulgaError",
    "MulgaWarning",
    "ParallelWarning",
    "PerformanceWarning",
    "TypingError",
]


class MulgaError(Exception):
    """The base of the compiler's own exceptions."""


class TypingError(MulgaError):
    """A function cannot be compiled for the given argument types."""


class InternalError(MulgaError):
    """The compiler failed through no fault of the user's program."""


class KernelError(MulgaError, RuntimeError):
    """A kernel's threads wait for each other at different places, or race in shared memory."""


class MulgaWarning(UserWarning):
    """The base of the compiler's warnings."""


class ParallelWarning(MulgaWarning):
    """A `prange` loop runs on one thread, because more would change its result."""


class PerformanceWarning(MulgaWarning):
    """A launch leaves a GPU mostly idle, or makes it wait for copies."""


class CpuDeviceWarning(MulgaWarning):
    """CUDA kernels run on the CPU, because no GPU can be used."""
