"""Runs a ufunc that has no kernel here, such as one of `scipy.special`, through its own loop."""

from typing import Any

import numpy as np

from mulga import _core
from mulga._lib.assignment import may_overlap
from mulga._lib.broadcasting import check_fits, map_arrays
from mulga._lib.intrinsics import (
    address,
    allocate,
    bitcast,
    call_runtime,
    cast,
    evaluate,
    length,
    make_complex,
    select,
    type_of,
)
from mulga._lib.numpy_loops import is_native, loop_key, loop_outcome, native, raised
from mulga._lib.shapes import product
from mulga._lib.ufuncs import convert
from mulga.errors import TypingError
from mulga.types import Type, complex64, complex128, float32, float64, int64

#: About as many elements as one call of the loop gets. Ctrl-C is seen between calls, and an operand
#: of another dtype is converted a strip at a time.
_STRIP = 1 << 13


class _LoopError(Exception):
    """Stands for whatever the loop raised: making one gives that exception."""

    def __new__(cls) -> Any:
        return _core.take_loop_error() or MemoryError("a ufunc's loop ran out of memory")


def _check(outcome: Any) -> None:
    if raised(outcome):
        raise _LoopError


def _key(ufunc: Any, loop: tuple[Type, ...]) -> int:
    for signature in ufunc.types:
        if [np.dtype(code).name for code in signature.replace("->", "")] == [t.name for t in loop]:
            return loop_key(ufunc, signature)
    raise TypingError(f"{ufunc.__name__}() has no loop for {loop} that compiled code can call")


# Scalars. Each operand has a cell of two words, in which it lies as it would in an array.


def on_elements(ufunc: Any, loop: tuple[Type, ...]) -> Any:
    """The function of scalars."""
    key, count = _key(ufunc, loop), ufunc.nin

    def function(*operands: Any) -> Any:
        cells = allocate((2 * length(loop),), int64, "C", False)
        _write_cells(cells, operands, loop)
        _check(call_runtime("mulga_run_loop_once", int64, key, cells, length(loop)))
        results = _read_cells(cells[2 * count :], loop[count:])
        return results[0] if length(results) == 1 else results

    return function


def _unsigned_like(dtype: Any) -> str:
    return f"uint{dtype.bitwidth}"


def _bits(x: Any) -> Any:
    is_float = type_of(x)._kind == "f"
    return cast(bitcast(x, evaluate(_unsigned_like, type_of(x))) if is_float else x, int64)


def _from_bits(word: Any, dtype: Any) -> Any:
    if dtype._kind == "b":
        return cast(word & 0xFF, dtype)
    bits = cast(word, evaluate(_unsigned_like, dtype))
    return bitcast(bits, dtype) if dtype._kind == "f" else cast(bits, dtype)


def _write_cells(cells: Any, operands: Any, dtypes: Any) -> None:
    if length(operands) == 0:
        return
    x = convert(operands[0], dtypes[0])
    if dtypes[0] == complex128:
        cells[0], cells[1] = _bits(x.real), _bits(x.imag)
    elif dtypes[0] == complex64:
        cells[0] = _bits(x.real) | _bits(x.imag) << 32
    else:
        cells[0] = _bits(x)
    _write_cells(cells[2:], operands[1:], dtypes[1:])


def _read_cells(cells: Any, dtypes: Any) -> Any:
    if length(dtypes) == 0:
        return ()
    if dtypes[0] == complex128:
        x = make_complex(_from_bits(cells[0], float64), _from_bits(cells[1], float64))
    elif dtypes[0] == complex64:
        x = make_complex(_from_bits(cells[0], float32), _from_bits(cells[0] >> 32, float32))
    else:
        x = _from_bits(cells[0], dtypes[0])
    return (x,) + _read_cells(cells[2:], dtypes[1:])


# Arrays


def on_rows(ufunc: Any, loop: tuple[Type, ...]) -> Any:
    """The function that fills output arrays, where a mask or None lets it."""
    key, count = _key(ufunc, loop), ufunc.nin

    def run(outs: Any, where: Any, operands: Any) -> Any:
        _check_shapes(outs, (where, *outs, *operands))
        full, backwards = np.atleast_1d(outs[0]).shape, type_of(outs[0]).layout == "F"
        targets = _turned(outs, backwards)
        mask = None if where is None else _turned(_stretched((where,), outs, full), backwards)[0]
        inputs = _turned(_stretched(operands, outs, full), backwards)
        shape = targets[0].shape
        step = max(_STRIP // max(product(shape[1:]), 1), 1)
        for start in range(0, shape[0], step):
            rows = slice(start, start + step)
            own = None if mask is None else mask[rows]
            _run_strip(key, loop, count, _sliced(inputs, rows), _sliced(targets, rows), own)
        return outs[0] if length(outs) == 1 else outs

    return run


def _check_shapes(outs: Any, everything: Any) -> None:
    if length(outs) > 0:
        check_fits(outs[0], *everything)
        _check_shapes(outs[1:], everything)


def _turned(arrays: Any, backwards: Any) -> Any:
    """Views of rank 1 or more, with their axes reversed if the constant `backwards` is true."""
    if length(arrays) == 0:
        return ()
    a = np.atleast_1d(arrays[0])
    return (a.T if backwards else a,) + _turned(arrays[1:], backwards)


def _overlaps(a: Any, outs: Any) -> Any:
    """Whether a store could change an element that is still to be read."""
    if length(outs) == 0:
        return False
    out = outs[0]
    coincides = (
        a.ndim == out.ndim
        and a.itemsize == out.itemsize
        and (address(a), a.shape, a.strides) == (address(out), out.shape, out.strides)
    )
    return (may_overlap(a, out) and not coincides) or _overlaps(a, outs[1:])


def _stretched(operands: Any, outs: Any, shape: Any) -> Any:
    if length(operands) == 0:
        return ()
    a = np.asarray(operands[0])
    own = np.broadcast_to(a.copy() if _overlaps(a, outs) else a, shape)
    return (own,) + _stretched(operands[1:], outs, shape)


def _sliced(arrays: Any, rows: Any) -> Any:
    return () if length(arrays) == 0 else (arrays[0][rows],) + _sliced(arrays[1:], rows)


def _run_strip(key: Any, loop: Any, count: Any, inputs: Any, targets: Any, mask: Any) -> None:
    results = _room_for(targets, loop[count:], mask)
    ranks = (0,) * length(loop)
    _check(loop_outcome(key, targets[0].shape, _native(inputs, loop) + results, ranks, ()))
    _deliver(results, targets, mask)


def _native(inputs: Any, dtypes: Any) -> Any:
    if length(inputs) == 0:
        return ()
    return (native(inputs[0], dtypes[0]),) + _native(inputs[1:], dtypes[1:])


def _room_for(targets: Any, dtypes: Any, mask: Any) -> Any:
    if length(targets) == 0:
        return ()
    is_direct = mask is None and is_native(targets[0], dtypes[0])
    room = targets[0] if is_direct else allocate(targets[0].shape, dtypes[0], "C", False)
    return (room,) + _room_for(targets[1:], dtypes[1:], mask)


def _new_or_old(is_new: Any, new: Any, old: Any) -> Any:
    return select(is_new, cast(new, type_of(old)), old)


def _deliver(results: Any, targets: Any, mask: Any) -> None:
    if length(targets) == 0:
        return
    result, target = results[0], targets[0]
    if mask is not None:
        map_arrays(_new_or_old, target.dtype, target, mask, result, target)
    elif not is_native(target, type_of(result).dtype):
        np.copyto(target, result, casting="unsafe")
    _deliver(results[1:], targets[1:], mask)
