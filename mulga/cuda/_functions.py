"""`jit(target="cuda")`: host code that runs its `prange` loops and array expressions on a GPU."""

import inspect
from collections.abc import Callable
from typing import Any

from mulga import _core
from mulga._dispatcher import Dispatcher
from mulga.cuda import _ptx
from mulga.cuda._device import is_gpu
from mulga.cuda._placement import Placement
from mulga.cuda._warnings import note_launch


class DeviceFunction(Dispatcher):
    """Its own code is that of `parallel=True`, which the CPU device and compiled callers use."""

    def __init__(
        self,
        function: Callable[..., Any],
        settings: dict[str, Any],
        signatures: list[object] | None = None,
    ) -> None:
        super().__init__(function, settings, signatures)
        self._signatures = signatures
        self._parameters = inspect.signature(function, follow_wrapped=False)
        # By whether the array arguments are known not to overlap.
        self._for_gpu: dict[bool, Dispatcher] = {}

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._run(Placement(self._bind(args, kwargs)))

    def compile(self, sig: object) -> "DeviceFunction":
        (self._offloading(True).compile if is_gpu() else super().compile)(sig)
        return self

    def recompile(self) -> None:
        super().recompile()
        self._for_gpu = {}

    def _specializations(self) -> dict[Any, Any]:
        known = super()._specializations()
        for dispatcher in self._for_gpu.values():
            known = dispatcher._specializations() | known
        return known

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """One value for each parameter, in the order of the code's variables."""
        code = self.__code__
        has_star = bool(code.co_flags & inspect.CO_VARARGS)
        count = code.co_argcount + code.co_kwonlyargcount + has_star
        if not kwargs and len(args) == code.co_argcount == count:
            return args
        bound = self._parameters.bind(*args, **kwargs)
        bound.apply_defaults()
        return tuple(bound.arguments[name] for name in code.co_varnames[:count])

    def _offloading(self, arguments_are_apart: bool) -> Dispatcher:
        if arguments_are_apart not in self._for_gpu:
            dispatcher = Dispatcher(self.py_func, self._settings, self._signatures)
            _core.configure_kernel(dispatcher, 0, -1, _ptx.find_libdevice, lambda *_: [])
            _core.configure_offload(dispatcher, arguments_are_apart)
            self._for_gpu.setdefault(arguments_are_apart, dispatcher)
        return self._for_gpu[arguments_are_apart]

    def _run(self, placement: Placement) -> Any:
        if not is_gpu():
            note_launch(1)
            return placement.bring_back(self._call_on_cpu(placement.given))
        dispatcher = self._offloading(placement.is_for_operator or placement.are_apart())
        placed = placement.place(_core.memory_uses(dispatcher, placement.given))
        try:
            result = _core.call_with_device(dispatcher, placement.given, placed)
        finally:
            placement.write_back()
        return placement.bring_back(result)

    def _call_on_cpu(self, values: tuple[Any, ...]) -> Any:
        code = self.__code__
        named = slice(code.co_argcount, code.co_argcount + code.co_kwonlyargcount)
        star = values[-1] if code.co_flags & inspect.CO_VARARGS else ()
        keywords = dict(zip(code.co_varnames[named], values[named]))
        return super().__call__(*values[: code.co_argcount], *star, **keywords)
