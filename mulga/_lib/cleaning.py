"""Functions that tidy floats: nan_to_num, real_if_close, fix and asarray_chkfinite."""

from typing import Any

import numpy as np

from mulga._lib.broadcasting import element, map_arrays
from mulga._lib.intrinsics import cast, make_complex, refuse, select, type_of
from mulga._lib.kinds import is_definite
from mulga._lib.nested import as_array
from mulga._lib.operands import as_operand, as_operands
from mulga._lib.registry import implements


@implements(np.nan_to_num, each=is_definite)
def nan_to_num(
    x: Any, copy: Any = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    a = as_operand(x)
    is_array = type_of(a)._kind == "array"
    if a.dtype.kind != "f" and a.dtype.kind != "c":
        if np.ndim(a) == 0:
            return element(a)
        return a.copy("K") if copy else a
    largest = np.finfo(a.dtype).max
    given = (nan, largest if posinf is None else posinf, -largest if neginf is None else neginf)
    values = as_operands(given)
    if is_array and not copy:
        a[...] = a  # refuses a read-only array
        map_arrays(_finite, a.dtype, a, a, *values)
        return element(a)
    if np.ndim(a) == 0:
        return _finite(element(a), *values)
    result = np.empty_like(a)
    map_arrays(_finite, a.dtype, result, a, *values)
    return result


def _finite(x: Any, nan: Any, posinf: Any, neginf: Any) -> Any:
    if type_of(x)._kind == "c":
        return make_complex(
            _finite(x.real, nan, posinf, neginf), _finite(x.imag, nan, posinf, neginf)
        )
    infinite = select(x > 0, cast(posinf, type_of(x)), cast(neginf, type_of(x)))
    return select(np.isnan(x), cast(nan, type_of(x)), select(np.isinf(x), infinite, x))


@implements(np.real_if_close, each=is_definite)
def real_if_close(a: Any, tol: Any = 100) -> Any:
    if np.iscomplexobj(a):
        refuse(
            "the dtype of np.real_if_close() of a complex array depends on its values: use .real"
        )
    return as_array(a)


@implements(np.fix, each=is_definite)
def fix(x: Any, out: Any = None) -> Any:
    return np.trunc(as_operand(x), out=out)


@implements(np.asarray_chkfinite, each=is_definite)
def asarray_chkfinite(a: Any, dtype: Any = None, order: Any = None) -> Any:
    result = np.asarray(a, dtype, order)
    if not np.all(np.isfinite(result)):
        raise ValueError("array must not contain infs or NaNs")
    return result
