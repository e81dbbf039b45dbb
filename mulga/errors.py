"""The exceptions and warnings of the compiler."""

__all__ = [
    "CompilerError",
    "ConstantInferenceError",
    "CpuDeviceWarning",
    "ForbiddenConstruct",
    "InternalError",
    "KernelError",
    "LiteralTypingError",
    "LoweringError",
    "MulgaError",
    "MulgaWarning",
    "NumbaAssertionError",
    "NumbaAttributeError",
    "NumbaDebugInfoWarning",
    "NumbaDeprecationWarning",
    "NumbaError",
    "NumbaExperimentalFeatureWarning",
    "NumbaIRAssumptionWarning",
    "NumbaIndexError",
    "NumbaInvalidConfigWarning",
    "NumbaKeyError",
    "NumbaNotImplementedError",
    "NumbaParallelSafetyWarning",
    "NumbaPedanticWarning",
    "NumbaPendingDeprecationWarning",
    "NumbaPerformanceWarning",
    "NumbaRuntimeError",
    "NumbaSystemWarning",
    "NumbaTypeError",
    "NumbaTypeSafetyWarning",
    "NumbaValueError",
    "NumbaWarning",
    "ParallelWarning",
    "PerformanceWarning",
    "RequireLiteralValue",
    "TypingError",
    "UnsupportedBytecodeError",
    "UnsupportedError",
    "UntypedAttributeError",
]


class MulgaError(Exception):
    """The base of the compiler's own exceptions."""


class TypingError(MulgaError):
    """A function cannot be compiled for the given argument types."""

    def __init__(self, *args: object, loc: object = None, highlighting: bool = False) -> None:
        """The keywords are Numba's, and have no effect: the compiler adds the place itself."""
        super().__init__(*args)

    @property
    def msg(self) -> str:
        return str(self)


class UnsupportedError(TypingError):
    """The code uses something of Numba's that Mulga does not offer."""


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


# Numba's names, for code that raises, catches or filters them.

NumbaError = MulgaError
NumbaWarning = MulgaWarning
NumbaParallelSafetyWarning = ParallelWarning
NumbaPerformanceWarning = PerformanceWarning
# Mulga has no later stage at which the user's program can be at fault.
CompilerError = ConstantInferenceError = ForbiddenConstruct = LoweringError = TypingError
LiteralTypingError = UnsupportedBytecodeError = UntypedAttributeError = TypingError


class NumbaAssertionError(TypingError):
    """An overload finds its assumptions broken."""


class NumbaAttributeError(TypingError):
    """An overload lacks an attribute."""


class NumbaIndexError(TypingError):
    """An overload refuses a constant index."""


class NumbaKeyError(TypingError):
    """An overload refuses a constant key."""


class NumbaNotImplementedError(TypingError):
    """An overload has no implementation for the types."""


class NumbaTypeError(TypingError):
    """An overload refuses an argument's type."""


class NumbaValueError(TypingError):
    """An overload refuses a constant argument's value."""


class RequireLiteralValue(TypingError):
    """An overload needs an argument to be a constant."""


class NumbaRuntimeError(MulgaError):
    """Mulga never raises it."""


class NumbaDeprecationWarning(MulgaWarning, DeprecationWarning):
    """Mulga never issues it."""


class NumbaPendingDeprecationWarning(MulgaWarning, PendingDeprecationWarning):
    """Mulga never issues it."""


class NumbaDebugInfoWarning(MulgaWarning):
    """Mulga never issues it."""


class NumbaExperimentalFeatureWarning(MulgaWarning):
    """Mulga never issues it."""


class NumbaInvalidConfigWarning(MulgaWarning):
    """Mulga never issues it."""


class NumbaIRAssumptionWarning(MulgaWarning):
    """Mulga never issues it."""


class NumbaPedanticWarning(MulgaWarning):
    """Mulga never issues it."""


class NumbaSystemWarning(MulgaWarning):
    """Mulga never issues it."""


class NumbaTypeSafetyWarning(MulgaWarning):
    """Mulga never issues it."""
