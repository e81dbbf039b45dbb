"""Convolution and correlation of vectors."""

from typing import Any

import numpy as np

from mulga._lib.dense import (
    check_memory,
    common_dtype,
    dense,
    element_code,
    new_vector,
)
from mulga._lib.intrinsics import call_runtime, cast, length, refuse, type_of
from mulga._lib.kinds import is_definite
from mulga._lib.nested import as_array
from mulga._lib.registry import implements
from mulga._lib.views import with_rank
from mulga.types import float32, float64, int64

# About this many multiplications, some 20 ms, pass between two looks for Ctrl-C.
_WORK_AT_ONCE = 2**27


def _window(mode: Any, n: Any, m: Any, correlates: Any) -> Any:
    """The start and the length of the mode's part of the full result."""
    short, long = min(n, m), max(n, m)
    if mode == "full":
        return 0, n + m - 1
    if mode == "valid":
        return short - 1, long - short + 1
    if mode != "same":
        raise ValueError("mode must be 'valid', 'same' or 'full'")
    return short // 2 if correlates and m > n else (short - 1) // 2, long


def _real_sums(a: Any, v: Any, window: Any, correlates: Any) -> Any:
    start, count = window
    result = new_vector(count, type_of(a).dtype)
    operands = element_code(a), a, length(a), v, length(v), cast(correlates, int64)
    step = (_WORK_AT_ONCE // min(length(a), length(v)) | 255) + 1
    for i in range(0, count, step):
        size = min(step, count - i)
        check_memory(call_runtime("mulga_convolve", int64, *operands, start + i, size, result[i:]))
    return result


def _complex_sums(a: Any, v: Any, window: Any, correlates: Any) -> Any:
    """A correlation conjugates `v`."""
    a_real, a_imag = dense(a.real), dense(a.imag)
    v_real, v_imag = dense(v.real), dense(-v.imag if correlates else v.imag)
    result = new_vector(window[1], type_of(a).dtype)
    real, imag = result.real, result.imag
    real[:] = _real_sums(a_real, v_real, window, correlates)
    real -= _real_sums(a_imag, v_imag, window, correlates)
    imag[:] = _real_sums(a_real, v_imag, window, correlates)
    imag += _real_sums(a_imag, v_real, window, correlates)
    return result


def _sums(a: Any, v: Any, mode: Any, correlates: Any) -> Any:
    if type_of(mode)._kind != "str":
        refuse("mode must be the constant 'valid', 'same' or 'full'")
    if a.ndim != 1 or v.ndim != 1:
        raise ValueError("both arrays must have one dimension")
    if length(a) == 0 or length(v) == 0:
        raise ValueError("neither array may be empty")
    window = _window(mode, length(a), length(v), correlates)
    dtype = common_dtype(a, v)
    if dtype._kind == "c":
        return _complex_sums(dense(a, dtype), dense(v, dtype), window, correlates)
    if dtype._kind == "f":
        working: Any = float64 if dtype == float64 else float32
    elif dtype._kind == "b" or dtype._kind == "i" or dtype._kind == "u":
        working = int64
    else:
        refuse("both arrays must hold numbers")
    sums = _real_sums(dense(a, working), dense(v, working), window, correlates)
    return sums.astype(dtype, copy=False)


@implements(np.convolve, each=is_definite)
def convolve(a: Any, v: Any, mode: Any = "full") -> Any:
    return _sums(with_rank(as_array(a), 1), with_rank(as_array(v), 1), mode, False)


@implements(np.correlate, each=is_definite)
def correlate(a: Any, v: Any, mode: Any = "valid") -> Any:
    return _sums(as_array(a), as_array(v), mode, True)
