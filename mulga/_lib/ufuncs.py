"""NumPy's elementwise ufuncs: which types they compute in, and with which kernel.

A kernel takes operands of the types of NumPy's loop, but float32 for float16. Its result may be
wider than the loop's, and is cast. Each `*_kernels` module has a table of them by the ufunc's name.
"""

import importlib
import sys
from typing import Any

import numpy as np

from mulga import types
from mulga._descriptions import element_of
from mulga._lib.broadcasting import (
    check_fits,
    element,
    element_types,
    has_axes,
    map_arrays,
    map_to_pair,
)
from mulga._lib.half_kernels import KERNELS as HALF_KERNELS
from mulga._lib.intrinsics import allocate, broadcast_shape, cast, evaluate, length, type_of
from mulga._lib.kinds import (
    is_array,
    is_definite,
    is_integer,
    is_none,
    is_scalar,
    is_sequence,
    is_tuple,
)
from mulga._lib.operands import as_operands
from mulga._lib.options import read_order
from mulga._lib.registry import overload
from mulga._lib.ufunc_keywords import (
    check_output,
    check_subok,
    check_where,
    read_casting,
    read_signature,
)
from mulga.errors import TypingError
from mulga.types import Type, float16, float32

_KERNEL_MODULES = {"f": "float_kernels", "c": "complex_kernels"}
_IN_DOUBLE = ("expm1", "tanh", "sinh", "cosh")
_METHOD_MODULES = {
    **dict.fromkeys(("outer", "at"), "ufunc_methods"),
    **dict.fromkeys(("reduce", "accumulate", "reduceat"), "ufunc_reductions"),
}
_PYTHON_CLASSES = {"i": int, "u": int, "f": float, "c": complex}
_DIVISIONS = (np.floor_divide, np.remainder, np.divmod)
_COMPARISONS = (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal)


def find_kernel(name: str, operand: Type) -> Any:
    """The kernel of a ufunc whose loop's first operand has this type, or None."""
    if operand == float16 and name in HALF_KERNELS:
        return HALF_KERNELS[name]
    if operand == float32 and name in _IN_DOUBLE:
        return importlib.import_module("mulga._lib.single_kernels").KERNELS[name]
    module = "mulga._lib." + _KERNEL_MODULES.get(operand._kind, "integer_kernels")
    __import__(module)
    return sys.modules[module].KERNELS.get(name)


def scalar_type(dtype: Any) -> Type:
    """The type for a NumPy dtype."""
    described = element_of(dtype)
    if described is None:
        raise TypingError(f"NumPy would compute this in {dtype}, which is not supported")
    return types._scalar(described[0])


def resolve_loop(
    ufunc: Any, operands: tuple[Type, ...], signature: Any = None, casting: str = "same_kind"
) -> tuple[Type, ...]:
    """The types of the operands and then the results of the loop that NumPy would run."""
    given = [
        _PYTHON_CLASSES[t._kind]
        if t._weak and t._kind != "b" and len(operands) > 1
        else np.dtype(_stored_name(t))
        for t in operands
    ]
    fixed = {} if signature is None else {"signature": signature}
    try:
        dtypes = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout), casting=casting, **fixed)
    except (TypeError, ValueError):
        listed = [*map(str, operands), *_as_keyword(signature)]
        listed += [] if casting == "same_kind" else [f"casting='{casting}'"]
        problem = "NumPy does not define np." if isinstance(ufunc, np.ufunc) else "no loop fits "
        raise TypingError(f"{problem}{ufunc.__name__}({', '.join(listed)})") from None
    return tuple(map(scalar_type, dtypes))


def _as_keyword(signature: Any) -> list[str]:
    """How the program fixed the types, for a message."""
    if signature is None:
        return []
    is_dtype = isinstance(signature, tuple) and len(signature) > 1 and signature[0] is None
    return [f"dtype={signature[-1]}" if is_dtype else f"signature={signature}"]


def _stored_name(t: Any) -> Any:
    """NumPy's name for a scalar's type. A weak narrow float stands for a Python float."""
    if t._weak and t._kind in "fc":
        return "float64" if t._kind == "f" else "complex128"
    return t._code


def convert(x: Any, loop_type: Any) -> Any:
    """A scalar as a loop's type. As in NumPy, a Python int must fit if that is an integer."""
    if type_of(x)._weak and type_of(x) != loop_type and type_of(x)._kind in ("i", "u"):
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


def _loop_for(ufunc: Any, elements: Any, signature: Any, casting: str) -> tuple[Type, ...]:
    is_free = signature is None or signature == (None, None, np.dtype(bool))
    if (
        ufunc in _COMPARISONS
        and is_free
        and casting == "same_kind"
        and all(map(is_integer, elements))
    ):
        # Integers compare exactly, whatever their types.
        return (*[types._scalar(t.name) for t in elements], types.boolean)
    return resolve_loop(ufunc, elements, signature, casting)


def _own_kernel(ufunc: Any, operand: Type) -> Any:
    """Another library's ufunc may have the name of one of NumPy's, and mean something else."""
    name = ufunc.__name__
    return find_kernel(name, operand) if vars(np).get(name) is ufunc else None


def element_function(ufunc: Any, operands: tuple[Any, ...], loop: tuple[Type, ...]) -> Any:
    """The function that takes one element of each operand through the loop."""
    if not isinstance(ufunc, np.ufunc):
        return ufunc._element_function(loop)
    kernel = _own_kernel(ufunc, loop[0])
    first, last = loop[0], loop[ufunc.nin - 1]
    outputs = loop[ufunc.nin :]
    if kernel is None:
        from mulga._lib.foreign_ufuncs import on_elements

        return on_elements(ufunc, loop)
    if (
        ufunc is np.power
        and not has_axes(operands[1])
        and (first != float16 or has_axes(*operands))
    ):
        from mulga._lib.power_kernels import multiplied_power, real_power

        kernel = (real_power if first._kind == "f" else multiplied_power)(kernel)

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
    name = f"{'np.' if isinstance(ufunc, np.ufunc) else ''}{ufunc.__name__}()"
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


def _outputs(positional: Any, out: Any, count: Any) -> Any:
    if out is None:
        return (positional + (None,) * count)[:count]
    return out if type_of(out)._kind == "tuple" else (out,)


def _allocated(outs: Any, dtypes: Any, shape: Any, layout: Any, zeroed: Any) -> Any:
    """The outputs, with new arrays for those that are None."""
    if length(outs) == 0:
        return ()
    out = allocate(shape, dtypes[0], layout, zeroed) if outs[0] is None else outs[0]
    return (out,) + _allocated(outs[1:], dtypes[1:], shape, layout, zeroed)


def _cast_to(function: Any, dtypes: tuple[Type, ...], results: tuple[Type, ...]) -> Any:
    """A store would refuse to drop an imaginary part."""
    if dtypes == results:
        return function

    def kernel(*elements: Any) -> Any:
        return _results(function(*elements), dtypes)

    return kernel


def _mapper(function: Any, dtypes: tuple[Type, ...]) -> Any:
    def run(outs: Any, where: Any, operands: Any) -> Any:
        given = operands
        if where is not None:
            check_fits(outs[0], where)
            given = (*operands, ("mask", np.asarray(where)))
        if length(outs) == 1:
            return map_arrays(function, dtypes[0], outs[0], *given)
        return map_to_pair(function, dtypes, outs, *given)

    return run


def _dividing_by_one_number(ufunc: Any, loop: tuple[Type, ...], stored: tuple[Type, ...]) -> Any:
    from mulga._lib.division_kernels import KERNELS, with_reciprocal

    kernel, operand, results = KERNELS[ufunc], loop[0], loop[2:]

    def function(x: Any, y: Any, reciprocal: Any) -> Any:
        return _results(kernel(_operand(x, operand), y, reciprocal), results)

    mapper = _mapper(_cast_to(function, stored, results), results)

    def run(outs: Any, where: Any, operands: Any) -> Any:
        return mapper(outs, where, with_reciprocal(operands))

    return run


def _on_arrays(run: Any, loop: tuple[Type, ...], count: int, layout: str | None) -> Any:
    """`run(outs, where, operands)` does the work. With a `layout`, it gets no None among `outs`."""

    def apply(args: Any, out: Any, where: Any) -> Any:
        operands = converted(args[:count], loop)
        outs = _outputs(args[count:], out, length(loop) - count)
        if layout is None:
            return run(outs, where, operands)
        shape = broadcast_shape(where, *outs, *operands)
        arrays = _allocated(outs, loop[count:], shape, layout, where is not None)
        result = run(arrays, where, operands)
        if length(shape) > 0 or out is not None or length(args) > count:
            return result
        return element(result) if length(outs) == 1 else _elements(result)

    return apply


def _elements(values: Any) -> Any:
    if length(values) == 0:
        return ()
    return (element(values[0]),) + _elements(values[1:])


def _on_scalars(function: Any, count: int) -> Any:
    def apply(args: Any, out: Any, where: Any) -> Any:
        return function(*_elements(args[:count]))

    return apply


def _with_keywords(apply: Any) -> Any:
    """The chooser has read all the keywords but two."""

    def call(
        *args: Any,
        out: Any = None,
        dtype: Any = None,
        where: Any = None,
        casting: Any = None,
        order: Any = None,
        subok: Any = None,
        signature: Any = None,
    ) -> Any:
        return apply(args, out, where)

    return call


def _on_sequences(plan: Any, count: int) -> Any:
    """Makes an array of each tuple, range or list, and then asks `plan` about the new types."""

    def apply(args: Any, out: Any, where: Any) -> Any:
        operands = as_operands(args[:count])
        return evaluate(plan, type_of(operands))(operands + args[count:], out, where)

    return apply


def _layout_for(order: Any, operands: tuple[Any, ...]) -> str:
    letter = read_order(order, "K", "CFAK")
    layouts = {t.layout for t in operands if is_array(t) and t.ndim > 1}
    return letter if letter in "CF" else "F" if layouts == {"F"} else "C"


def _implement(
    ufunc: Any, operands: Any, outs: Any, loop: tuple[Type, ...], where: Any, order: Any
) -> Any:
    if not has_axes(*operands) and all(map(is_none, (*outs, where))):
        return _on_scalars(element_function(ufunc, operands, loop), ufunc.nin)
    layout = _layout_for(order, operands)
    if isinstance(ufunc, np.ufunc) and _own_kernel(ufunc, loop[0]) is None:
        from mulga._lib.foreign_ufuncs import on_rows

        return _on_arrays(on_rows(ufunc, loop), loop, ufunc.nin, layout)
    results = loop[ufunc.nin :]
    stored = tuple(own if is_none(out) else out.dtype for out, own in zip(outs, results))
    if ufunc in _DIVISIONS and is_integer(loop[0]) and not has_axes(operands[1]):
        run = _dividing_by_one_number(ufunc, loop, stored)
    else:
        run = _mapper(_cast_to(element_function(ufunc, operands, loop), stored, results), results)
    return _on_arrays(run, loop, ufunc.nin, None if is_none(where) and is_none(order) else layout)


def _call_of(ufunc: Any) -> Any:
    def choose(
        *args: Type,
        out: Any = None,
        dtype: Any = None,
        where: Any = None,
        casting: Any = None,
        order: Any = None,
        subok: Any = None,
        signature: Any = None,
    ) -> Any:
        outs = _output_types(ufunc, args, out)
        given = element_types(*args[: ufunc.nin])
        if not all(is_scalar(t) or is_sequence(t) for t in given):
            return None
        if not all(map(is_definite, (*outs, dtype, where))):
            return None
        check_where(where)
        check_subok(subok)

        def plan(operands: Any) -> Any:
            rule = read_casting(casting, (*operands, *outs))
            fixed = read_signature(ufunc, dtype, signature)
            loop = _loop_for(ufunc, element_types(*operands), fixed, rule)
            for target, result in zip(outs, loop[ufunc.nin :]):
                check_output(target, result, rule)
            return _implement(ufunc, tuple(operands), outs, loop, where, order)

        if any(map(is_sequence, given)):
            return _with_keywords(_on_sequences(plan, ufunc.nin))
        return _with_keywords(plan(args[: ufunc.nin]))

    return choose


def chooser_for(ufunc: Any, method: str) -> Any:
    """That of an elementwise ufunc's call or method. None unless NumPy documents the method."""
    if method not in _METHOD_MODULES:
        return _call_of(ufunc) if method == "__call__" else None
    module = importlib.import_module(f"mulga._lib.{_METHOD_MODULES[method]}")
    return getattr(module, f"{method}_of")(ufunc)


def register(ufunc: Any) -> None:
    """Makes an elementwise ufunc callable."""
    overload(ufunc)(_call_of(ufunc))


def register_method(ufunc: Any, name: str) -> None:
    """Makes a method of an elementwise ufunc callable, if it is one that NumPy documents."""
    if name in _METHOD_MODULES:
        overload(getattr(ufunc, name))(chooser_for(ufunc, name))


for _ufunc in {value for value in vars(np).values() if type(value) is np.ufunc}:
    if _ufunc.signature is None:
        register(_ufunc)
