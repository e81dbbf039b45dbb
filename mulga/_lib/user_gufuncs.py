"""The loops around a function that `guvectorize` has typed: NumPy's, and that of a compiled call.

The last axes of an operand are its *core*, which the function gets. The others are its *batch*.
"""

from typing import Any

import numpy as np

from mulga._lib.intrinsics import (
    allocate,
    broadcast_shape,
    evaluate,
    length,
    make_range,
    make_view,
    quotient,
    remainder,
    select,
    type_of,
)
from mulga._lib.kinds import is_array, is_definite, is_none, is_scalar, is_tuple
from mulga._lib.shapes import product, same_shape
from mulga._lib.ufuncs import convert
from mulga.errors import TypingError

# One call of the function


def _invoke(function: Any, parameters: Any, written: Any, cores: Any) -> None:
    arguments = _as_declared(cores, parameters)
    function(*arguments)
    _write_back(cores, arguments, parameters, written)


def _needs_copy(core: Any, declared: Any) -> bool:
    return is_array(declared) and core.ndim > 0 and declared.layout not in ("A", core.layout)


def _as_declared(cores: Any, parameters: Any) -> Any:
    if length(cores) == 0:
        return ()
    x, declared = cores[0], parameters[0]
    if type_of(x)._kind != "array":
        argument = x
    elif declared._kind != "array":
        argument = x[()]
    elif x.ndim < declared.ndim:
        argument = make_view(x, 0, (1,), (), "C")
    elif evaluate(_needs_copy, type_of(x), declared):
        argument = x.copy(order=declared.layout)
    else:
        argument = x
    return (argument,) + _as_declared(cores[1:], parameters[1:])


def _write_back(cores: Any, arguments: Any, parameters: Any, written: Any) -> None:
    if length(cores) == 0:
        return
    if written[0] and evaluate(_needs_copy, type_of(cores[0]), parameters[0]):
        cores[0][...] = arguments[0]
    _write_back(cores[1:], arguments[1:], parameters[1:], written[1:])


# Called by NumPy


def loop_body(kernel: Any, written: tuple[bool, ...], variant: str) -> Any:
    """The function for a variant that src/python/ufunc_loop.cpp names.

    It takes a tuple of arrays that each have one batch axis.
    """
    function, parameters, letters = kernel.function, kernel.parameters, tuple(variant)

    def run(arrays: Any) -> None:
        _run_rows(function, parameters, written, letters, arrays)

    return run


def _run_rows(function: Any, parameters: Any, written: Any, letters: Any, arrays: Any) -> None:
    for i in range(length(arrays[0])):
        _invoke(function, parameters, written, _rows(arrays, letters, i))


def _rows(arrays: Any, letters: Any, i: Any) -> Any:
    if length(arrays) == 0:
        return ()
    row = arrays[0][i, ...]
    core = make_view(row, 0, row.shape, (), "C") if letters[0] == "R" else row
    return (core,) + _rows(arrays[1:], letters[1:], i)


# Called from compiled code


def chooser_for(ufunc: Any) -> Any:
    """The chooser of a call, which returns the outputs as NumPy does."""

    def choose(*args: Any, out: Any = None) -> Any:
        outs = args[ufunc.nin :] if is_none(out) else (tuple(out) if is_tuple(out) else (out,))
        is_placed_twice = not is_none(out) and len(args) > ufunc.nin
        if len(args) < ufunc.nin or len(outs) > ufunc.nout or is_placed_twice:
            raise TypingError(
                f"{ufunc.__name__}() takes {ufunc.nin} input(s) and {ufunc.nout} output(s)"
            )
        operands = (*args[: ufunc.nin], *outs, *[None] * (ufunc.nout - len(outs)))
        if not all(map(is_definite, operands)):
            return None
        _check_operands(ufunc, operands)
        return _implement(ufunc, operands)

    return choose


def _check_operands(ufunc: Any, operands: tuple[Any, ...]) -> None:
    name = f"{ufunc.__name__}()"
    if "?" in ufunc.signature:
        raise TypingError(f"{name} has optional dimensions, so compiled code cannot call it")
    for position, (t, core) in enumerate(zip(operands, ufunc._cores)):
        if position >= ufunc.nin and is_none(t):
            continue
        if not is_array(t) and (not is_scalar(t) or ufunc._is_written(position)):
            raise TypingError(f"operand {position} of {name} must be an array, not {t}")
        if getattr(t, "ndim", 0) < len(core):
            raise TypingError(
                f"operand {position} of {name} is {t}, but the layout {ufunc.signature} needs "
                f"{len(core)} dimension(s)"
            )


def _dtype_to_resolve(t: Any) -> Any:
    if is_none(t):
        return None
    if t._weak and t._kind in "ifc":
        return {"i": int, "f": float, "c": complex}[t._kind]
    return np.dtype((t.dtype if is_array(t) else t)._code)


def _size_sources(ufunc: Any, operands: tuple[Any, ...]) -> tuple[tuple[int, int], ...]:
    """For each dimension, an operand and an axis that have it, or -1 and its fixed size."""
    sources = {i: (-1, int(name)) for i, name in enumerate(ufunc._dimensions) if name.isdigit()}
    for position, (t, core) in enumerate(zip(operands, ufunc._cores)):
        for axis, dimension in enumerate(() if is_none(t) else core):
            sources.setdefault(dimension, (position, axis - len(core)))
    for dimension, name in enumerate(ufunc._dimensions):
        if dimension not in sources:
            raise TypingError(f"no input of {ufunc.__name__}() has '{name}': pass the output")
    return tuple(sources[dimension] for dimension in range(len(sources)))


def _implement(ufunc: Any, types_given: tuple[Any, ...]) -> Any:
    kernel = ufunc._kernel_in_compiled_code(tuple(map(_dtype_to_resolve, types_given)))
    function, parameters, elements = kernel.function, kernel.parameters, kernel.elements
    count, cores, sources = ufunc.nin, ufunc._cores, _size_sources(ufunc, types_given)
    written = tuple(map(ufunc._is_written, range(ufunc.nargs)))
    is_parallel = ufunc._target != "cpu" and not ufunc._writable_inputs

    def call(*args: Any, out: Any = None) -> Any:
        outs = () if out is None else out if type_of(out)._kind == "tuple" else (out,)
        given = (args + outs + (None,) * length(cores))[: length(cores)]
        sizes = _sizes(given, sources)
        batch = broadcast_shape(*_batches(given, cores))
        operands = _prepared(given, parameters, elements, cores, batch, sizes)
        _check_batches(operands[count:], cores[count:], batch)
        for i in make_range(0, product(batch), 1, is_parallel and length(batch) > 0):
            _invoke(function, parameters, written, _cores_at(operands, cores, _unravel(i, batch)))
        results = _delivered(given, operands, written)[count:]
        return None if length(results) == 0 else results[0] if length(results) == 1 else results

    return call


def _sizes(operands: Any, sources: Any) -> Any:
    if length(sources) == 0:
        return ()
    position, axis = sources[0]
    size = axis if position < 0 else operands[position].shape[axis]
    return (size,) + _sizes(operands, sources[1:])


def _picked(sizes: Any, core: Any) -> Any:
    return () if length(core) == 0 else (sizes[core[0]],) + _picked(sizes, core[1:])


def _batch_of(a: Any, core: Any) -> Any:
    return a.shape[: a.ndim - length(core)]


def _batches(operands: Any, cores: Any) -> Any:
    """A view of each array's batch axes."""
    if length(operands) == 0:
        return ()
    a, rest = operands[0], _batches(operands[1:], cores[1:])
    if type_of(a)._kind != "array":
        return rest
    shape = _batch_of(a, cores[0])
    return (make_view(a, 0, shape, a.strides[: length(shape)], "A"),) + rest


def _prepared(
    given: Any, parameters: Any, elements: Any, cores: Any, batch: Any, sizes: Any
) -> Any:
    """The operands as the loop's types, with new arrays for the outputs that are None."""
    if length(given) == 0:
        return ()
    x, expected = given[0], _picked(sizes, cores[0])
    if x is None:
        operand = allocate(batch + expected, elements[0], "C", False)
    elif type_of(x)._kind != "array":
        scalar = convert(x, elements[0])
        operand = np.asarray(scalar) if parameters[0]._kind == "array" else scalar
    else:
        found = x.shape[x.ndim - length(expected) :]
        if not same_shape(found, expected):
            raise ValueError(f"an operand has the core dimensions {found}, not {expected}")
        operand = x if type_of(x).dtype == elements[0] else x.astype(elements[0])
    return (operand,) + _prepared(given[1:], parameters[1:], elements[1:], cores[1:], batch, sizes)


def _check_batches(outputs: Any, cores: Any, batch: Any) -> None:
    if length(outputs) == 0:
        return
    own = _batch_of(outputs[0], cores[0])
    if length(own) != length(batch) or not same_shape(own, batch):
        raise ValueError(f"an output has the loop dimensions {own}, not {batch}")
    _check_batches(outputs[1:], cores[1:], batch)


def _unravel(i: Any, shape: Any) -> Any:
    if length(shape) <= 1:
        return (i,) * length(shape)
    return _unravel(quotient(i, shape[-1]), shape[:-1]) + (remainder(i, shape[-1]),)


def _core_at(a: Any, index: Any) -> Any:
    if length(index) == 0:
        return a
    return _core_at(a[select(length(a) == 1, 0, index[0]), ...], index[1:])


def _cores_at(operands: Any, cores: Any, index: Any) -> Any:
    if length(operands) == 0:
        return ()
    x = operands[0]
    if type_of(x)._kind == "array":
        core = _core_at(x, index[length(index) + length(cores[0]) - x.ndim :])
    else:
        core = x
    return (core,) + _cores_at(operands[1:], cores[1:], index)


def _delivered(given: Any, operands: Any, written: Any) -> Any:
    """Stores converted operands in the caller's arrays, and gives what a call returns for each."""
    if length(given) == 0:
        return ()
    x, own = given[0], operands[0]
    if x is None:
        result = own[()] if own.ndim == 0 else own
    else:
        if written[0] and type_of(x).dtype != type_of(own).dtype:
            np.copyto(x, own, casting="unsafe")
        result = x
    return (result,) + _delivered(given[1:], operands[1:], written[1:])
