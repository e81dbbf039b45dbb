"""LAPACK's `gesv` over pointers, in the form that libraries take from Numba's internals."""

import ctypes
import functools
from typing import Any

from mulga import types
from mulga._foreign import get_cython_function_address
from mulga._lib.intrinsics import allocate
from mulga.errors import TypingError

_KINDS = {types.float32: "s", types.float64: "d", types.complex64: "c", types.complex128: "z"}
_LARGEST_INT = 2**31 - 1


class _LAPACK:
    """Hands out LAPACK's routines, from SciPy, as functions that compiled code can call."""

    @staticmethod
    def numba_xgesv(dtype: types.Type) -> Any:
        """Gives `f(kind, n, nrhs, a, lda, ipiv, b, ldb) -> info`, which solves in place."""
        if dtype not in _KINDS:
            raise TypingError(f"LAPACK has no gesv for {dtype}: use a float or complex dtype")
        return _gesv(dtype)


@functools.cache
def _gesv(dtype: Any) -> Any:
    try:
        entry = get_cython_function_address("scipy.linalg.cython_lapack", f"{_KINDS[dtype]}gesv")
    except ImportError:
        raise TypingError("calling LAPACK through pointers needs SciPy: install it") from None
    routine = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 8)(entry)
    own_kind = ord(_KINDS[dtype])

    def gesv(kind: Any, n: Any, nrhs: Any, a: Any, lda: Any, ipiv: Any, b: Any, ldb: Any) -> Any:
        if kind != own_kind:
            raise ValueError("the kind given to gesv is not that of its dtype")
        if max(n, nrhs, lda, ldb) > _LARGEST_INT:
            raise OverflowError("a matrix is too large for LAPACK")
        # Fortran takes every number by its address.
        cells = allocate((5,), types.int32, "C", False)
        cells[0], cells[1], cells[2], cells[3] = n, nrhs, lda, ldb
        at = cells.ctypes.data
        routine(at, at + 4, a, at + 8, ipiv, b, at + 12, at + 16)
        return cells[4]

    return gesv
