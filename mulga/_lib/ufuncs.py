"""NumPy's elementwise ufuncs: which types they compute in, and with which kernel.

A kernel takes operands of the types of NumPy's loop, but float32 for float16. Its result may be
wider than the loop's, and is cast. Each `*_kernels` module has a table of them by the ufunc's name.
"""

import sys
from typing import Any

import numpy as np

from mulga import types
from mulga._descriptions import element_of
from mulga._lib.broadcasting import (
    check_out,
    element,
    element_types,
    has_axes,
    map_arrays,
    map_to_pair,
)
from mulga._lib.half_kernels import KERNELS as HALF_KERNELS
from mulga._lib.intrinsics import cast, length, libm, type_of
from mulga._lib.kinds import is_definite, is_integer, is_none, is_scalar, is_tuple
from mulga._lib.options import read_dtype
from mulga._lib.registry import overload
from mulga.errors import TypingError
from mulga.types import Type, float16, float32

_KERNEL_MODULES = {"f": "float_kernels", "c": "complex_kernels"}
_PYTHON_CLASSES = {"i": int, "u": int, "f": float, "c": complex}
_COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")


def find_kernel(name: str, operand: Type) -> Any:
    """The kernel of a ufunc whose loop's first operand has this type, or None."""
    if operand == float16 and name in HALF_KERNELS:
        return HALF_KERNELS[name]
    module = "mulga._lib." + _KERNEL_MODULES.get(operand._kind, "integer_kernels")
    __import__(module)
    return sys.modules[module].KERNELS.get(name)


def scalar_type(dtype: Any) -> Type:
    """The type for a NumPy dtype."""
    described = element_of(dtype)
    if described is None:
        raise TypingError(f"NumPy would compute this in {dtype}, which is not supported")
    return types._scalar(described[0])


def resolve_loop(ufunc: Any, operands: tuple[Type, ...], dtype: Any = None) -> tuple[Type, ...]:
    """The types of the operands and then the results of the loop that NumPy would run."""
    given = [
        _PYTHON_CLASSES[t._kind]
        if t._weak and t._kind != "b" and len(operands) > 1
        else np.dtype(_stored_name(t))
        for t in operands
    ]
    fixed = {} if dtype is None else {"signature": (None,) * ufunc.nin + (dtype.name,) * ufunc.nout}
    try:
        dtypes = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout), **fixed)
    except TypeError:
        listed = ", ".join(map(str, operands)) + ("" if dtype is None else f", dtype={dtype}")
        raise TypingError(f"NumPy does not define np.{ufunc.__name__}({listed})") from None
    return tuple(map(scalar_type, dtypes))


def _stored_name(t: Type) -> str:
    """NumPy's name for a scalar's type. A weak narrow float stands for a Python float."""
    if t._weak and t._kind in "fc":
        return "float64" if t._kind == "f" else "complex128"
    return t.name


def convert(x: Any, loop_type: Any) -> Any:
    """A scalar as a loop's type. As in NumPy, a Python int must fit if that is an integer."""
    if type_of(x)._weak and type_of(x) != loop_type and type_of(x)._kind != "b":
        _check_fits(x, loop_type)
    return cast(x, loop_type)


def _operand(x: Any, loop_type: Any) -> Any:
    if loop_type == float16:
        return cast(cast(x, float16), float32)
    return convert(x, loop_type)


def _check_fits(i: Any, loop_type: Any) -> None:
    if (loop_type._kind == "i" or loop_type._kind == "u") and cast(i, loop_type) != i:
        raise OverflowError(f"Python integer {i} out of bounds for {loop_type.name}")


def _results(values: Any, outputs: Any) -> Any:
    if length(outputs) == 1:
        return cast(values, outputs[0])
    return cast(values[0], outputs[0]), cast(values[1], outputs[1])


def _loop_for(ufunc: Any, elements: tuple[Type, ...], dtype: Any) -> tuple[Type, ...]:
    wanted = read_dtype(dtype, None)
    if isinstance(wanted, str):
        raise TypingError(f"the dtype of np.{ufunc.__name__}() cannot have a byte order")
    is_comparison = ufunc.__name__ in _COMPARISONS and wanted in (None, types.boolean)
    if is_comparison and all(map(is_integer, elements)):
        # Integers compare exactly, whatever their types.
        return (*[types._scalar(t.name) for t in elements], types.boolean)
    return resolve_loop(ufunc, elements, wanted)


def _with_shortcuts(power: Any) -> Any:
    """NumPy raises a float array to these scalar powers without `pow`."""

    def kernel(x: Any, y: Any) -> Any:
        if y == 2:
            return x * x
        if y == 0.5:
            return libm("sqrt", x)
        return power(x, y)

    return kernel


def element_function(ufunc: Any, operands: tuple[Any, ...], loop: tuple[Type, ...]) -> Any:
    """The function that takes one element of each operand through the loop, or None."""
    kernel = find_kernel(ufunc.__name__, loop[0])
    first, last = loop[0], loop[ufunc.nin - 1]
    outputs = loop[ufunc.nin :]
    if kernel is None:
        return None
    if (
        ufunc is np.power
        and first._kind == "f"
        and has_axes(*operands)
        and not has_axes(operands[1])
    ):
        kernel = _with_shortcuts(kernel)

    def unary(x: Any) -> Any:
        return _results(kernel(_operand(x, first)), outputs)

    def binary(x: Any, y: Any) -> Any:
        return _results(kernel(_operand(x, first), _operand(y, last)), outputs)

    return unary if ufunc.nin == 1 else binary


def converted(operands: Any, loop: Any) -> Any:
    """Converts scalars ahead of the loops: one that doesn't fit raises even if those are empty."""
    if length(operands) == 0:
        return ()
    x = element(operands[0])
    return (x if type_of(x)._kind == "array" else convert(x, loop[0]),) + converted(
        operands[1:], loop[1:]
    )


def _output_types(ufunc: Any, args: tuple[Any, ...], out: Any) -> tuple[Any, ...]:
    """For each result, the array that it goes to or None."""
    name = f"np.{ufunc.__name__}()"
    if not ufunc.nin <= len(args) <= ufunc.nargs:
        raise TypingError(f"{name} takes {ufunc.nin} argument(s), not {len(args)}")
    if is_none(out):
        return (*args[ufunc.nin :], *[None] * (ufunc.nargs - len(args)))
    if len(args) > ufunc.nin:
        raise TypingError(f"{name} got out both by position and by keyword")
    outs = tuple(out) if is_tuple(out) else (out,)
    if len(outs) != ufunc.nout:
        raise TypingError(f"out must hold {ufunc.nout} array(s) for {name}, not {len(outs)}")
    return outs


def _outputs(positional: Any, out: Any) -> Any:
    if out is None:
        return positional + (None, None)
    return out if type_of(out)._kind == "tuple" else (out,)


def _on_scalars(function: Any, count: int) -> Any:
    def apply(*args: Any, out: Any = None, dtype: Any = None) -> Any:
        if count == 1:
            return function(element(args[0]))
        return function(element(args[0]), element(args[1]))

    return apply


def _on_arrays(function: Any, count: int, loop: tuple[Type, ...]) -> Any:
    def apply(*args: Any, out: Any = None, dtype: Any = None) -> Any:
        operands = converted(args[:count], loop)
        outs = _outputs(args[count:], out)
        if length(loop) == count + 1:
            return map_arrays(function, loop[count], outs[0], *operands)
        return map_to_pair(function, loop[count:], outs, *operands)

    return apply


def _implement(ufunc: Any, args: tuple[Type, ...], out: Any, dtype: Any) -> Any:
    outs = _output_types(ufunc, args, out)
    operands = args[: ufunc.nin]
    elements = element_types(*operands)
    if not (all(map(is_scalar, elements)) and all(map(is_definite, (*outs, dtype)))):
        return None
    loop = _loop_for(ufunc, elements, dtype)
    for target, result in zip(outs, loop[ufunc.nin :]):
        check_out(target, result)
    function = element_function(ufunc, operands, loop)
    if function is None:
        return None
    if has_axes(*operands) or not all(map(is_none, outs)):
        return _on_arrays(function, ufunc.nin, loop)
    return _on_scalars(function, ufunc.nin)


def _register(ufunc: Any) -> None:
    @overload(ufunc)
    def choose(*args: Type, out: Any = None, dtype: Any = None) -> Any:
        return _implement(ufunc, args, out, dtype)


for _ufunc in {value for value in vars(np).values() if type(value) is np.ufunc}:
    if _ufunc.signature is None:
        _register(_ufunc)
