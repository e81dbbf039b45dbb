"""The warnings about launches. A process gets each at most once."""

import sys
import warnings
from types import FrameType

from mulga import _core
from mulga.cuda._device import get_current_device, is_gpu
from mulga.errors import CpuDeviceWarning, PerformanceWarning

# These launch on the user's behalf. Other modules of the package choose their own grids.
_RELAYS = frozenset(f"mulga.cuda.{name}" for name in ("_host_copies", "_kernel", "_raw_kernel"))

_given: set[str] = set()


def note_launch(blocks: int) -> int:
    """Returns the size of the largest grid that this must be called for from now on."""
    if not is_gpu():
        if reason := _core.platform()[2]:
            _warn_once(
                CpuDeviceWarning,
                "cpu",
                f"CUDA kernels run on the CPU, because {reason}. "
                "Set MULGA_CUDA_DEVICE=cpu to choose that, or =gpu to make it an error.",
            )
        return 0
    processors: int = get_current_device().MULTIPROCESSOR_COUNT
    if blocks < processors and _is_users_launch():
        _warn_once(
            PerformanceWarning,
            "grid",
            f"a grid of size {blocks} leaves part of the GPU idle: "
            f"it has {processors} multiprocessors, and each needs at least one block",
        )
    return 0 if "grid" in _given else processors - 1


def note_host_copy() -> None:
    if is_gpu() and _is_users_launch():
        _warn_once(
            PerformanceWarning,
            "copy",
            "a NumPy array is copied to the GPU for each launch that it is passed to: "
            "use cuda.to_device to keep it there",
        )


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_users_launch() -> bool:
    frame = sys._getframe(1)
    while frame.f_back and _module_of(frame) in (__name__, *_RELAYS):
        frame = frame.f_back
    return not _module_of(frame).startswith("mulga.")


def _warn_once(category: type[Warning], subject: str, message: str) -> None:
    if subject in _given:
        return
    _given.add(subject)
    frame, level = sys._getframe(), 1
    while frame.f_back and _module_of(frame).startswith("mulga."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
