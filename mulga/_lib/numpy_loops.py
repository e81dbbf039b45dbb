"""Calls the inner loops of ufuncs and gufuncs. src/runtime/foreign_loops.h is the other half."""

import functools
import zlib
from typing import Any

from mulga import _core
from mulga._lib.axes import copies_of
from mulga._lib.intrinsics import allocate, call_runtime, length, read_only, select, type_of
from mulga._lib.loops import copy_as
from mulga.errors import TypingError
from mulga.types import int64

_MAX_OPERANDS = 7
#: The bits of the runtime's `LoopOutcome`.
_INVALID = 1
_RAISED = 2
#: How many ufuncs may share a name and a signature.
_MAX_NAMESAKES = 1024

#: By key: the ufunc, the types and the shortcut. A module of `mulga.pycc` registers them again.
registered_loops: dict[int, tuple[Any, str, str]] = {}


# The cache also keeps each ufunc, and so its loop, alive.
@functools.cache
def loop_key(ufunc: Any, signature: str, has_shortcut: bool = False) -> int:
    """Hands the loop for types such as "dd->d" to the runtime, and returns its key there.

    The key is the same in every process, so that code which holds it is found in the disk cache.
    With `has_shortcut`, the runtime's own version of one of NumPy's loops takes the small cases.
    """
    if signature in ufunc.types and ufunc.nargs <= _MAX_OPERANDS:
        name = f"{ufunc.__name__} {signature}"
        first = 1 + zlib.crc32(f"{name} {has_shortcut}".encode())
        index = ufunc.types.index(signature)
        for key in range(first, first + _MAX_NAMESAKES):
            shortcut = name if has_shortcut else ""
            if _core.register_loop(key, ufunc, index, shortcut):
                registered_loops[key] = (ufunc, signature, shortcut)
                return key
    raise TypingError(f"{ufunc.__name__}() has no loop '{signature}' that compiled code can call")


def is_native(a: Any, dtype: Any) -> Any:
    """Whether a loop over this dtype can take the array as it is. A constant."""
    return type_of(a).dtype == dtype and type_of(a).aligned and not type_of(a)._swapped


def native(a: Any, dtype: Any) -> Any:
    """The array as an input for a loop over this dtype: a read-only view, or a converted copy."""
    if is_native(a, dtype):
        return read_only(a)
    return read_only(copy_as(a, dtype, "F" if type_of(a).layout == "F" else "C"))


def run_loop(key: Any, shape: Any, operands: Any, ranks: Any, sizes: Any) -> Any:
    """Runs a loop over a batch of this shape, and returns whether it met an invalid operation.

    The last axes of each operand, as many as its constant in `ranks`, are its core. The others must
    broadcast to `shape`. `sizes` has the core dimensions, in the order of the gufunc's signature.
    """
    outcome = loop_outcome(key, shape, operands, ranks, sizes)
    check_outcome(outcome)
    return outcome & _INVALID != 0


def loop_outcome(key: Any, shape: Any, operands: Any, ranks: Any, sizes: Any) -> Any:
    """`run_loop` without the check."""
    core_strides = _core_strides(operands, ranks)
    counts = (length(operands), length(shape), length(sizes), length(core_strides))
    words = counts + shape + _batch_strides(operands, ranks, length(shape)) + sizes + core_strides
    plan = allocate((length(words),), int64, "C", False)
    _store_words(plan, words, 0)
    spare = copies_of(read_only(plan), _MAX_OPERANDS - length(operands))
    return call_runtime("mulga_run_loop", int64, key, read_only(plan), *(operands + spare))


def raised(outcome: Any) -> Any:
    return outcome & _RAISED != 0


def check_outcome(outcome: Any) -> None:
    if raised(outcome):
        raise MemoryError("one of NumPy's loops could not allocate its workspace")


def _store_words(plan: Any, words: Any, start: Any) -> None:
    # Halving keeps the recursion shallow.
    half = length(words) // 2
    if half == 0:
        plan[start] = words[0]
    else:
        _store_words(plan, words[:half], start)
        _store_words(plan, words[half:], start + half)


def _core_strides(operands: Any, ranks: Any) -> Any:
    if length(operands) == 0:
        return ()
    a = operands[0]
    return a.strides[a.ndim - ranks[0] :] + _core_strides(operands[1:], ranks[1:])


def _batch_strides(operands: Any, ranks: Any, batch_rank: Any) -> Any:
    if length(operands) == 0 or batch_rank == 0:
        return ()
    a = operands[0]
    own = broadcast_strides(a.shape[: a.ndim - ranks[0]], a.strides, batch_rank)
    return own + _batch_strides(operands[1:], ranks[1:], batch_rank)


def broadcast_strides(shape: Any, strides: Any, ndim: Any) -> Any:
    """The `ndim` strides that repeat the axes in `shape` where they are missing or of length 1."""
    if length(shape) == 0:
        return copies_of(0, ndim)
    last = select(shape[-1] == 1, 0, strides[length(shape) - 1])
    return broadcast_strides(shape[:-1], strides, ndim - 1) + (last,)
