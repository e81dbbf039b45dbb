"""Questions about dtypes and kinds of values, which are answered while typing."""

from typing import Any

import numpy as np

from mulga import types
from mulga._lib.intrinsics import evaluate, type_of
from mulga._lib.kinds import is_array, is_definite, is_scalar, is_sequence, is_tuple
from mulga._lib.options import numpy_dtype
from mulga._lib.registry import implements
from mulga.errors import TypingError

_PYTHON_ZEROS = {"b": False, "i": 0, "u": 0, "f": 0.0, "c": 0j}


def _stand_in(t: Any) -> Any:
    """A value that NumPy's type functions treat as they would a value of this type."""
    if is_scalar(t) and t._weak:
        return _PYTHON_ZEROS[t._kind]
    if isinstance(t, (types.NumberClass, types.Opaque)):
        return t._value._code if isinstance(t._value, types._Scalar) else t._value
    if isinstance(t, types.StringLiteral):
        return t.literal_value
    if is_tuple(t):
        return tuple(map(_stand_in, t))
    if is_array(t) or is_scalar(t) or isinstance(t, types.DType):
        return numpy_dtype(t)
    raise TypingError(f"{t} has no dtype")


def result_dtype(*operands: Any) -> Any:
    """`np.result_type` of values of these types."""
    return np.result_type(*map(_stand_in, operands))


def _ask(function: Any, arguments: Any) -> Any:
    return function(*map(_stand_in, arguments))


@implements(np.result_type, each=is_definite)
def result_type(*arrays_and_dtypes: Any) -> Any:
    return evaluate(_ask, np.result_type, type_of(arrays_and_dtypes))


@implements(np.promote_types, each=is_definite)
def promote_types(type1: Any, type2: Any, /) -> Any:
    return evaluate(_ask, np.promote_types, type_of((type1, type2)))


@implements(np.can_cast, each=is_definite)
def can_cast(from_: Any, to: Any, casting: Any = "safe") -> Any:
    return evaluate(_ask, np.can_cast, type_of((from_, to, casting)))


@implements(np.issubdtype, each=is_definite)
def issubdtype(arg1: Any, arg2: Any) -> Any:
    return evaluate(_ask, np.issubdtype, type_of((arg1, arg2)))


@implements(np.isdtype, each=is_definite)
def isdtype(dtype: Any, kind: Any) -> Any:
    return evaluate(_ask, np.isdtype, type_of((dtype, kind)))


def _is_complex(t: Any) -> bool:
    if is_tuple(t):
        return any(map(_is_complex, t))
    dtype = None if is_scalar(t) else getattr(t, "dtype", None)
    return bool(t._kind == "c" if dtype is None else _is_complex(dtype))


@implements(np.iscomplexobj, each=is_definite)
def iscomplexobj(x: Any) -> Any:
    return evaluate(_is_complex, type_of(x))


@implements(np.isrealobj, each=is_definite)
def isrealobj(x: Any) -> Any:
    return not evaluate(_is_complex, type_of(x))


def _is_iterable(t: Any) -> bool:
    if is_array(t) or is_scalar(t) or t == types.none:
        return is_sequence(t)
    if is_sequence(t) or t._kind in ("str", "text", "bytes", "buffer", "list"):
        return True
    raise TypingError(f"np.iterable() cannot tell for {t}")


@implements(np.iterable, each=is_definite)
def iterable(y: Any) -> Any:
    return evaluate(_is_iterable, type_of(y))
