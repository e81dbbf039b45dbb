"""How choosers read the keywords of a ufunc. An omitted one is None."""

from typing import Any

import numpy as np

from mulga import types
from mulga._lib.kinds import is_array, is_none, is_tuple
from mulga._lib.options import read_dtype
from mulga.errors import TypingError

_CASTINGS = ("no", "equiv", "safe", "same_kind", "unsafe")


def read_casting(casting: Any, operands: tuple[Any, ...]) -> Any:
    rule = "same_kind" if is_none(casting) else getattr(casting, "literal_value", None)
    if rule not in _CASTINGS:
        raise TypingError(f"casting must be one of the constants {_CASTINGS}, not {casting}")
    if rule == "no" and any(is_array(t) and t._swapped for t in operands):
        raise TypingError("casting='no' forbids an array that is not in native byte order")
    return rule


def read_native_dtype(ufunc: Any, dtype: Any) -> Any:
    """The `np.dtype` that an argument names, or None."""
    wanted = read_dtype(dtype, None)
    if isinstance(wanted, str):
        raise TypingError(f"the dtype of {ufunc.__name__}() cannot have a byte order")
    return None if wanted is None else np.dtype(wanted.name)


def read_signature(ufunc: Any, dtype: Any, signature: Any) -> Any:
    """The types that the two keywords fix, as `ufunc.resolve_dtypes` takes them, or None."""
    if is_none(signature):
        wanted = read_native_dtype(ufunc, dtype)
        return None if wanted is None else (None,) * ufunc.nin + (wanted,) * ufunc.nout
    if not is_none(dtype):
        raise TypingError(f"{ufunc.__name__}() takes only one of dtype and signature")
    if isinstance(signature, types.StringLiteral):
        return signature.literal_value
    if not is_tuple(signature):
        raise TypingError(f"signature must be a constant string or tuple, not {signature}")
    return tuple(read_native_dtype(ufunc, item) for item in signature)


def check_where(where: Any) -> None:
    if not is_none(where) and (where.dtype if is_array(where) else where) != types.boolean:
        raise TypingError(f"where must be a bool or an array of them, not {where}")


def check_subok(subok: Any) -> None:
    """Either value will do: compiled code has no subclasses of arrays to keep."""
    if subok is not None and subok != types.boolean:
        raise TypingError(f"subok must be a bool, not {subok}")


def check_output(out: Any, result: Any, casting: Any) -> None:
    """Refuses an `out` argument that cannot take results of this type."""
    if is_none(out):
        return
    if not is_array(out):
        raise TypingError(f"out must be an array, not {out}")
    if not np.can_cast(result.name, out.dtype.name, casting):
        raise TypingError(
            f"the result is {result}, which an array of {out.dtype} cannot hold "
            f"by the casting rule '{casting}'"
        )
