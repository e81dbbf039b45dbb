"""Calls of functions that only a GPU has: libdevice's, and those of linked code."""

from typing import Any

from mulga._lib.gpu_intrinsics import gpu_call, on_gpu
from mulga._lib.gpu_memory import local
from mulga._lib.intrinsics import cast, evaluate, length, type_of
from mulga._lib.kinds import is_array, is_real
from mulga._lib.registry import Function
from mulga.errors import TypingError
from mulga.types import Type, int32, void


def _check_arguments(name: str, declared: Any, given: Any) -> None:
    def fits(parameter: Any, argument: Any) -> bool:
        if not is_array(parameter):
            return is_real(argument) and (parameter._kind == "f" or argument._kind != "f")
        is_dense = is_array(argument) and argument.layout != "A" and not argument._swapped
        return is_dense and argument.dtype == parameter.dtype

    if len(declared) != len(given) or not all(map(fits, declared, given)):
        wanted, got = (", ".join(map(str, each)) for each in (declared, given))
        raise TypingError(f"{name}() takes ({wanted}), not ({got})")


def _converted(values: Any, types: Any) -> Any:
    if length(values) == 0:
        return ()
    first = values[0] if type_of(values[0])._kind == "array" else cast(values[0], types[0])
    return (first,) + _converted(values[1:], types[1:])


def _cells(types: Any) -> Any:
    return () if length(types) == 0 else (local.array((), types[0]),) + _cells(types[1:])


def _contents(cells: Any) -> Any:
    return () if length(cells) == 0 else (cells[0][()],) + _contents(cells[1:])


def libdevice_function(
    name: str,
    result: Type | None,
    parameters: tuple[Type, ...],
    outputs: tuple[Type, ...],
    on_cpu: Function,
) -> Function:
    """What the C function stores through its last parameters, the `outputs`, joins its result."""
    symbol = f"__nv_{name}"
    results = outputs if result is None else (result, *outputs)

    def call(*args: Any) -> Any:
        evaluate(_check_arguments, name, parameters, type_of(args))
        values = _converted(args, parameters)
        if not on_gpu():
            answer = on_cpu(*values)
            return _converted(answer, results) if length(outputs) else cast(answer, result)
        cells = _cells(outputs)
        answer = gpu_call(symbol, result, *values, *cells)
        if length(outputs) == 0:
            return answer
        return _contents(cells) if result is None else (answer,) + _contents(cells)

    call.__name__ = call.__qualname__ = name
    return call


def _promoted(values: Any) -> Any:
    """C passes a small integer in 32 bits."""
    if length(values) == 0:
        return ()
    first = values[0]
    is_small = type_of(first)._kind in ("b", "i", "u") and first.itemsize < 4
    return (cast(first, int32) if is_small else first,) + _promoted(values[1:])


def declared_function(
    name: str, callee: str, result: Type, parameters: tuple[Type, ...], abi: str
) -> Function:
    """In Numba's ABI, C has `int name(Result* result, arguments...)`, and returns 0 for success."""
    failure = f"the device function {name} returned an error"
    dtype = None if result == void else result
    is_plain = abi == "c"

    def call(*args: Any) -> Any:
        evaluate(_check_arguments, name, parameters, type_of(args))
        values = _promoted(_converted(args, parameters))
        if is_plain:
            return gpu_call(callee, dtype, *values)
        cell = local.array((), "int64" if dtype is None else dtype)
        if gpu_call(callee, int32, cell, *values) != 0:
            raise RuntimeError(failure)
        return None if dtype is None else cell[()]

    call.__name__ = call.__qualname__ = name
    return call
