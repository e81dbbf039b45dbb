"""cuda.jit, and launching what it returns."""

import functools
import operator
from collections.abc import Callable
from typing import Any, NoReturn

from mulga import _core
from mulga._decorators import Function, require_function, split_target
from mulga._dispatcher import Dispatcher
from mulga._options import settings_for, unknown_option
from mulga.cuda._host_copies import HostCopies
from mulga.types import Type

_OPTIONS = ("device", "fastmath", "cache", "inline")


def kernel_settings(options: dict[str, Any], *, device: bool = False) -> dict[str, Any]:
    """As on a GPU, division by zero gives inf, nan or 0."""
    for name in options:
        if name not in _OPTIONS:
            raise TypeError(unknown_option(name, _OPTIONS))
    return settings_for({**options, "error_model": "numpy"}, kernel=not device)


def jit(func_or_sig: Any = None, device: bool = False, **options: Any) -> Any:
    """Compiles a kernel, or with `device=True` a function for kernels to call.

    The options `fastmath`, `cache` and `inline` are those of `mulga.jit`.
    """
    settings = kernel_settings(options, device=device)
    function, signatures = split_target(func_or_sig)

    def decorate(function: Function) -> Any:
        dispatcher = Dispatcher(require_function(function), settings, signatures)
        return dispatcher if device else Kernel(dispatcher)

    return decorate if function is None else decorate(function)


class Kernel:
    """A function that runs once for each thread of a grid: `kernel[blocks, threads](...)`."""

    __name__: str

    def __init__(self, dispatcher: Dispatcher) -> None:
        functools.update_wrapper(self, dispatcher.py_func)
        #: The undecorated function.
        self.py_func = dispatcher.py_func
        self._dispatcher = dispatcher

    def __repr__(self) -> str:
        return f"<kernel {self.__name__}>"

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise ValueError(f"a kernel needs a launch shape: {self.__name__}[blocks, threads](...)")

    def __getitem__(self, shape: object) -> Callable[..., None]:
        if not isinstance(shape, tuple) or not 2 <= len(shape) <= 4:
            raise ValueError(f"a launch takes two sizes, as in {self.__name__}[blocks, threads]")
        if any(extra not in (0, None) for extra in shape[2:]):
            raise ValueError("streams and dynamic shared memory are not supported yet")
        return functools.partial(self._launch, _sizes(shape[0], "grid"), _sizes(shape[1], "block"))

    @property
    def signatures(self) -> list[tuple[Type, ...]]:
        """The argument types that the kernel has been declared or compiled for."""
        return self._dispatcher.signatures

    def _launch(self, grid: tuple[int, ...], block: tuple[int, ...], *args: object) -> None:
        copies = HostCopies(args)
        written = _core.launch(self._dispatcher, grid, block, copies.place(args))
        copies.copy_back(tuple(written))


def _sizes(written: Any, what: str) -> tuple[int, ...]:
    sizes = tuple(written) if isinstance(written, (tuple, list)) else (written,)
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"the {what} has {len(sizes)} sizes, but must have 1 to 3")
    try:
        whole = tuple(map(operator.index, sizes))
    except TypeError:
        raise TypeError(f"the {what}'s sizes must be integers, not {written!r}") from None
    if any(size.bit_length() > 63 for size in whole):
        raise ValueError(f"the {what}'s sizes are out of range: {written!r}")
    return whole + (1,) * (3 - len(whole))
