"""cfunc: compiled functions that C can call."""

import functools
from collections.abc import Callable
from typing import Any

from mulga import _core, types
from mulga._decorators import require_function
from mulga._descriptions import describe
from mulga._dispatcher import Dispatcher
from mulga._foreign import to_ctypes
from mulga._options import settings_for
from mulga._signatures import parse_signature
from mulga.types import Signature, Type

#: How many registers C has for float arguments.
_FLOAT_REGISTERS = 8


class CFunc(Dispatcher):
    """A compiled function of one signature, which also has an entry for C."""

    def __repr__(self) -> str:
        return f"<compiled C callback {self.__qualname__}>"

    @property
    def _signature(self) -> Signature:
        return self._declared[0]

    # Numba's private names, which programs use to reach the function and its type.
    _sig = _signature

    @property
    def _pyfunc(self) -> Callable[..., Any]:
        return self.py_func

    @property
    def native_name(self) -> str:
        """The symbol of the entry for C, as `inspect_llvm` shows it."""
        name = self.py_func.__code__.co_name
        return "cfunc_" + "".join(c if c.isascii() and c.isalnum() else "_" for c in name)

    @functools.cached_property
    def address(self) -> int:
        """The address of the entry for C. It stays valid until the process ends."""
        return _core.compile_callback(self, self._native_arguments(), self.native_name)

    @functools.cached_property
    def ctypes(self) -> Any:
        """The entry as a ctypes function, which `scipy.LowLevelCallable` takes."""
        return to_ctypes(types._CFunction(self._signature))(self.address)

    @functools.cached_property
    def cffi(self) -> Any:
        """The entry as a function pointer of cffi."""
        from mulga.cffi_support import _function_at

        return _function_at(self.address, self._signature)

    def inspect_llvm(self, signature: object = None) -> str:
        """The optimised LLVM IR of the function and of its entry for C."""
        return _core.callback_text(self, self._native_arguments(), self.native_name, False)

    def inspect_asm(self, signature: object = None) -> str:
        """The same as assembly."""
        return _core.callback_text(self, self._native_arguments(), self.native_name, True)

    def _native_arguments(self) -> tuple[Any, ...]:
        arguments, result = self._signature.args, self._signature.return_type
        for t in arguments if result == types.void else (*arguments, result):
            if not _is_native(t):
                raise TypeError(f"C cannot call {self.__name__}: it has no type for {t}")
        floats = 0
        for t in arguments:
            floats += {"f": 1, "c": 2}.get(t._kind, 0)
            # C would move the whole number to the stack.
            if t._kind == "c" and floats == _FLOAT_REGISTERS + 1:
                raise TypeError(f"C cannot call {self.__name__}: put its complex parameters first")
        return tuple(map(describe, arguments))


def _is_native(t: Type | None) -> bool:
    is_number = isinstance(t, (types.Number, types.Boolean))
    return isinstance(t, types._Pointer) or (
        is_number and t not in (types.float16, types.complex64)
    )


def cfunc(sig: object, **options: Any) -> Callable[[Callable[..., Any]], CFunc]:
    """Compiles a function for one signature, as a callback for C. The options are those of `jit`.

    If it raises when C has called it, the exception is reported as unraisable, and C gets 0.
    """
    arguments, result = parse_signature(sig)
    if result is None:
        raise TypeError("a cfunc's signature needs a return type, as in 'float64(float64)'")
    settings, signature = settings_for(options), Signature(result, arguments)
    return lambda function: CFunc(require_function(function), settings, [signature])
