"""The device that kernels run on."""

from mulga import _core


def is_available() -> bool:
    """Whether kernels run on a real GPU. They don't: the CPU is the only device so far."""
    return False


def synchronize() -> None:
    """Waits until every launch and copy has ended."""
    _core.device_synchronize()
