"""What NumPy's reductions share: their dtypes, and their registration as functions and methods."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from mulga import types
from mulga._lib.intrinsics import cast, evaluate, select, type_of
from mulga._lib.kinds import is_array, is_definite, is_none
from mulga._lib.options import read_dtype
from mulga._lib.registry import implements, overload_method, resolve_call
from mulga.errors import TypingError

_F = TypeVar("_F", bound=Callable[..., Any])


def reduction(target: Any) -> Callable[[_F], _F]:
    """Registers an implementation of a NumPy function and of the array method of that name."""

    @overload_method(types.Array, target.__name__)
    def choose(*args: Any, **keywords: Any) -> Any:
        return resolve_call(target, args, keywords)

    return implements(target, each=is_definite)


def chosen_dtype(a: Any, dtype: Any, default: Any, out: Any = None) -> Any:
    """What a `dtype` argument names, or else the Python function `default` of the array's.

    As in NumPy, the work is done in the dtype of `out` if that is the wider.
    """
    return evaluate(_choose_dtype, type_of(a).dtype, type_of(dtype), default, type_of(out))


def _choose_dtype(own: Any, argument: Any, default: Any, out: Any) -> Any:
    if is_none(argument) and is_array(out):
        return default(types._element(np.promote_types(own._code, out.dtype._code)))
    if is_none(argument):
        return default(own)
    chosen = read_dtype(argument, None)
    if isinstance(chosen, str):
        raise TypingError("the dtype of a reduction must have the machine's byte order")
    return chosen


def sum_dtype(own: Any) -> Any:
    return {"b": types.int64, "i": types.int64, "u": types.uint64}.get(own._kind, own)


def computed(dtype: Any) -> Any:
    """The type in which arithmetic on this dtype is done."""
    return types.float32 if dtype == types.float16 else dtype


def converted(x: Any, model: Any) -> Any:
    """The kernel that casts an element to its operand's type."""
    return cast(x, type_of(model))


def unless_nan(x: Any, substitute: Any) -> Any:
    """Like `converted`, but gives the operand in place of NaN."""
    return select(x != x, substitute, cast(x, type_of(substitute)))
