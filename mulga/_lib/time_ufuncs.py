"""The ufuncs and operators on datetime64 and timedelta64. NumPy picks each loop and its units."""

import operator
from typing import Any

import numpy as np

from mulga import types
from mulga._lib.broadcasting import map_arrays, map_to_pair
from mulga._lib.intrinsics import cast, length, type_of
from mulga._lib.kinds import is_array, is_definite, is_none, is_scalar, is_time, is_tuple
from mulga._lib.registry import overload_special
from mulga._lib.time_kernels import KERNELS
from mulga.errors import TypingError
from mulga.types import int64

_PYTHON_CLASSES = {"i": int, "u": int, "f": float, "c": complex}


def _loop_for(ufunc: Any, operands: tuple[Any, ...]) -> tuple[Any, ...]:
    """The types of the loop's operands, and then of its results."""
    elements = [t.dtype if is_array(t) else t for t in operands]
    given = [
        _PYTHON_CLASSES[t._kind] if t._weak and t._kind != "b" else np.dtype(t._code)
        for t in elements
    ]
    try:
        dtypes = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout))
    except (TypeError, OverflowError):
        listed = ", ".join(map(str, elements))
        raise TypingError(f"NumPy does not define np.{ufunc.__name__}({listed})") from None
    return tuple(map(types._element, dtypes))


def _operand(x: Any, loop_type: Any) -> Any:
    converted = cast(x, loop_type)
    return cast(converted, int64) if loop_type._kind in "mM" else converted


def _element_function(ufunc: Any, loop: tuple[Any, ...]) -> Any:
    name = ufunc.__name__
    kernel = KERNELS.get(f"{name} {''.join(t._kind for t in loop)}", KERNELS[name])

    def unary(x: Any) -> Any:
        return cast(kernel(_operand(x, loop[0])), loop[1])

    def binary(x: Any, y: Any) -> Any:
        result = kernel(_operand(x, loop[0]), _operand(y, loop[1]))
        if length(loop) == 3:
            return cast(result, loop[2])
        return cast(result[0], loop[2]), cast(result[1], loop[3])

    return unary if ufunc.nin == 1 else binary


def _check_outputs(ufunc: Any, positional: tuple[Any, ...], out: Any, results: Any) -> None:
    name = f"np.{ufunc.__name__}()"
    outs = positional if is_none(out) else tuple(out) if is_tuple(out) else (out,)
    if not is_none(out) and (positional or len(outs) != ufunc.nout):
        raise TypingError(f"{name} needs {ufunc.nout} output(s), by position or by keyword")
    for target, result in zip(outs, results):
        if is_none(target):
            continue
        if not is_array(target) or not np.can_cast(result.name, target.dtype._code, "same_kind"):
            raise TypingError(f"the result of {name} is {result}, which {target} cannot hold")


def _outputs(positional: Any, out: Any) -> Any:
    if out is None:
        return positional + (None, None)
    return out + (None,) if type_of(out)._kind == "tuple" else (out, None)


def _register_ufunc(ufunc: Any) -> None:
    count = ufunc.nin

    @overload_special("time", ufunc)
    def choose(*args: Any, out: Any = None) -> Any:
        if not count <= len(args) <= ufunc.nargs:
            raise TypingError(f"np.{ufunc.__name__}() takes {count} argument(s), not {len(args)}")
        if not all(map(_is_operand, args[:count])) or not all(map(is_definite, (*args, out))):
            return None
        loop = _loop_for(ufunc, args[:count])
        if not any(map(is_time, loop)):
            return None
        _check_outputs(ufunc, args[count:], out, loop[count:])
        function = _element_function(ufunc, loop)
        has_axes = any(is_array(t) and t.ndim > 0 for t in args[:count])
        is_mapped = has_axes or not all(map(is_none, (*args[count:], out)))

        def apply(*args: Any, out: Any = None) -> Any:
            if not is_mapped:
                return function(*args[:count])
            outs = _outputs(args[count:], out)
            if length(loop) == count + 1:
                return map_arrays(function, loop[count], outs[0], *args[:count])
            return map_to_pair(function, loop[count:], outs[:2], *args[:count])

        return apply


def _is_operand(t: Any) -> bool:
    return is_scalar(t) or is_array(t)


def _register_operator(function: Any, ufunc: Any) -> None:
    def apply(*operands: Any) -> Any:
        return ufunc(*operands)

    @overload_special("time", function)
    def choose(*operands: Any) -> Any:
        return apply if len(operands) == ufunc.nin and all(map(_is_operand, operands)) else None


def _register_in_place(function: Any, ufunc: Any) -> None:
    def update(a: Any, value: Any) -> Any:
        return ufunc(a, value, out=a)

    @overload_special("time", function)
    def choose(a: Any, value: Any, /) -> Any:
        return update if is_array(a) and _is_operand(value) else None


for _name in KERNELS:
    if _name.isidentifier():
        _register_ufunc(getattr(np, _name))

for _function, _ufunc in {
    operator.add: np.add,
    operator.sub: np.subtract,
    operator.mul: np.multiply,
    operator.truediv: np.divide,
    operator.floordiv: np.floor_divide,
    operator.mod: np.remainder,
}.items():
    _register_operator(_function, _ufunc)
    _register_in_place(getattr(operator, f"i{_function.__name__}"), _ufunc)

for _other, _other_ufunc in (
    (operator.eq, np.equal),
    (operator.ne, np.not_equal),
    (operator.lt, np.less),
    (operator.le, np.less_equal),
    (operator.gt, np.greater),
    (operator.ge, np.greater_equal),
    (operator.neg, np.negative),
    (operator.pos, np.positive),
    (operator.abs, np.absolute),
    (abs, np.absolute),
    (divmod, np.divmod),
):
    _register_operator(_other, _other_ufunc)
