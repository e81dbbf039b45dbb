"""NumPy's elementwise ufuncs on scalars: which types they compute in, and with which kernel.

A kernel takes operands of the types of NumPy's loop, but float32 for float16. Its result may be
wider than the loop's, and is cast. Each `*_kernels` module has a table of them by the ufunc's name.
"""

import sys
from typing import Any

import numpy as np

from mulga import types
from mulga._descriptions import element_of
from mulga._lib.half_kernels import KERNELS as HALF_KERNELS
from mulga._lib.intrinsics import cast, length, type_of
from mulga._lib.kinds import is_array, is_integer, is_scalar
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


def resolve_loop(ufunc: Any, operands: tuple[Type, ...]) -> tuple[Type, ...]:
    """The types of the operands and then the results of the loop that NumPy would run."""
    given = [
        _PYTHON_CLASSES[t._kind]
        if t._weak and t._kind != "b" and len(operands) > 1
        else np.dtype(_stored_name(t))
        for t in operands
    ]
    try:
        dtypes = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout))
    except TypeError:
        listed = ", ".join(map(str, operands))
        raise TypingError(f"NumPy does not define np.{ufunc.__name__}({listed})") from None
    return tuple(map(scalar_type, dtypes))


def _stored_name(t: Type) -> str:
    """NumPy's name for a scalar's type. A weak narrow float stands for a Python float."""
    if t._weak and t._kind in "fc":
        return "float64" if t._kind == "f" else "complex128"
    return t.name


def scalar_operands(name: str, *operands: Any) -> tuple[Any, ...]:
    """The operands' types, with a 0-d array's element in its place."""
    if any(is_array(t) and t.ndim > 0 for t in operands):
        raise TypingError(f"np.{name}() takes only scalars so far: loop over the array's elements")
    return tuple(t.dtype if is_array(t) else t for t in operands)


def element(x: Any) -> Any:
    """A scalar, or the only element of a 0-d array."""
    return x[()] if type_of(x)._kind == "array" else x


def convert(x: Any, loop_type: Any) -> Any:
    """A scalar as a loop's type. As in NumPy, a Python int must fit if that is an integer."""
    if type_of(x)._weak and type_of(x) != loop_type and type_of(x)._kind != "b":
        _check_fits(x, loop_type)
    return cast(x, loop_type)


def _operand(x: Any, loop_type: Any) -> Any:
    if loop_type == float16:
        return cast(cast(x, float16), float32)
    return convert(element(x), loop_type)


def _check_fits(i: Any, loop_type: Any) -> None:
    if (loop_type._kind == "i" or loop_type._kind == "u") and cast(i, loop_type) != i:
        raise OverflowError(f"Python integer {i} out of bounds for {loop_type.name}")


def _results(values: Any, outputs: Any) -> Any:
    if length(outputs) == 1:
        return cast(values, outputs[0])
    return cast(values[0], outputs[0]), cast(values[1], outputs[1])


def _implement(ufunc: Any, operands: tuple[Type, ...]) -> Any:
    name = ufunc.__name__
    operands = scalar_operands(name, *operands)
    if len(operands) != ufunc.nin:
        raise TypingError(f"np.{name}() takes {ufunc.nin} argument(s), not {len(operands)}")
    if not all(map(is_scalar, operands)):
        return None
    loop: tuple[Type, ...]
    if name in _COMPARISONS and all(map(is_integer, operands)):
        # Integers compare exactly, whatever their types.
        loop = (*[types._scalar(t.name) for t in operands], types.boolean)
    else:
        loop = resolve_loop(ufunc, operands)
    kernel = find_kernel(name, loop[0])
    first, last = loop[0], loop[ufunc.nin - 1]
    outputs = loop[ufunc.nin :]

    def unary(x: Any) -> Any:
        return _results(kernel(_operand(x, first)), outputs)

    def binary(x: Any, y: Any) -> Any:
        return _results(kernel(_operand(x, first), _operand(y, last)), outputs)

    if kernel is None:
        return None
    return unary if ufunc.nin == 1 else binary


def _register(ufunc: Any) -> None:
    @overload(ufunc)
    def choose(*operands: Type) -> Any:
        return _implement(ufunc, operands)


for _ufunc in {value for value in vars(np).values() if type(value) is np.ufunc}:
    if _ufunc.signature is None:
        _register(_ufunc)
