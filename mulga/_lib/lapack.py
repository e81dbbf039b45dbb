"""Reaches LAPACK through the gufuncs behind `np.linalg`, so results and failures are NumPy's."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError, _umath_linalg

from mulga import types
from mulga._lib.intrinsics import evaluate, type_of
from mulga._lib.matrix_stacks import common_dtype
from mulga._lib.nested import as_array
from mulga._lib.numpy_loops import loop_key
from mulga._lib.ufuncs import scalar_type
from mulga.errors import TypingError

#: NumPy 2.0 has these twice, for wide and for tall matrices, over the same loops.
_NAMES_IN_NUMPY_2_0 = {
    "svd": "svd_m",
    "svd_s": "svd_m_s",
    "svd_f": "svd_m_f",
    "qr_r_raw": "qr_r_raw_m",
    "lstsq": "lstsq_m",
}


def _lapack_key(name: str, dtype: Any) -> int:
    gufunc = getattr(_umath_linalg, name, None) or getattr(_umath_linalg, _NAMES_IN_NUMPY_2_0[name])
    code = np.dtype(dtype.name).char
    return loop_key(gufunc, next(types for types in gufunc.types if types[0] == code), True)


def lapack_key(name: Any, dtype: Any) -> Any:
    """The key of the loop of this constant name whose first operand has the dtype."""
    return evaluate(_lapack_key, name, dtype)


def _result_dtype(arrays: Any) -> Any:
    names = [t.dtype.name if t.dtype._kind in "fc" else "float64" for t in arrays]
    if "float16" in names:
        raise TypingError("np.linalg does not support float16")
    return scalar_type(np.result_type(*names))


def dtypes_for(*arrays: Any) -> Any:
    """The dtype to compute in, which as in NumPy has double precision, and that of the results."""
    work = types.complex128 if common_dtype(*arrays)._kind == "c" else types.float64
    return work, evaluate(_result_dtype, type_of(arrays))


def as_matrices(value: Any) -> Any:
    """An argument that must be a matrix or a stack of them."""
    a = as_array(value)
    if a.ndim < 2:
        raise LinAlgError(f"a matrix needs at least two dimensions, but this array has {a.ndim}")
    return a


def as_square_matrices(value: Any) -> Any:
    a = as_matrices(value)
    if a.shape[-2] != a.shape[-1]:
        raise LinAlgError("Last 2 dimensions of the array must be square")
    return a
