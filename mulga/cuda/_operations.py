"""Runs NumPy's operations on device arrays, each as a function of one line with `target="cuda"`.

Compiled code reads an array of no dimensions on the host, and leaves a single total there. So every
array gets at least one axis here, which the result then loses.
"""

import functools
import operator
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from mulga._options import settings_for
from mulga.cuda import _importing, _views
from mulga.cuda._arrays import DeviceArray
from mulga.cuda._functions import DeviceFunction
from mulga.cuda._placement import Placement
from mulga.cuda._streams import handle_of, order_streams

_PYTHON_NUMBERS = (bool, int, float, complex)


@functools.cache
def _function(parameters: str, line: str, **constants: Hashable) -> DeviceFunction:
    """It is compiled once for each combination of dtypes, ranks and layouts."""
    names: dict[str, Any] = {"np": np, "__name__": __name__, **constants}
    source = f"def operation({parameters}):\n    {line}"
    exec(compile(source, "<device array operation>", "exec"), names)
    return DeviceFunction(names["operation"], settings_for({"parallel": True}))


def _run(line: str, values: dict[str, Any], **constants: Hashable) -> Any:
    """A new array gets the stream of the first operand that is on the device."""
    function = _function(", ".join(values), line, **constants)
    operands = tuple(map(_with_an_axis, values.values()))
    result = function._run(Placement(operands, is_for_operator=True))
    stream = next((x.stream for x in operands if isinstance(x, DeviceArray)), 0)
    for array in result if isinstance(result, tuple) else (result,):
        if isinstance(array, DeviceArray):
            order_streams(0, handle_of(stream))
            array.stream = stream
    return result


def _with_an_axis(value: Any) -> Any:
    return value[None] if isinstance(value, (DeviceArray, np.ndarray)) and not value.ndim else value


def _operand(value: Any) -> Any:
    """A number, or an array of ours or of NumPy's."""
    if type(value) in _PYTHON_NUMBERS or isinstance(value, (DeviceArray, np.generic, np.ndarray)):
        return value
    return _importing.as_cuda_array(value) if _importing.is_cuda_array(value) else np.asarray(value)


def _stand_in(value: Any) -> Any:
    """With this, NumPy chooses the same dtypes or raises the same error, and does no work."""
    return value if type(value) in (*_PYTHON_NUMBERS, type(None)) else np.empty(0, value.dtype)


def _narrowed(value: Any, operands: Sequence[Any]) -> Any:
    """Compiled code takes Python's integers as int64, so a wider one gets the operands' dtype."""
    if type(value) is int and not -(2**63) <= value < 2**63:
        return np.result_type(*map(_stand_in, operands)).type(value)
    return value


def _broadcast_shape(values: Sequence[Any]) -> tuple[int, ...]:
    return np.broadcast_shapes(*(getattr(value, "shape", ()) for value in values))


def apply_ufunc(
    ufunc: np.ufunc, inputs: Sequence[Any], out: Any = None, where: Any = True, **options: Any
) -> Any:
    if unknown := options.keys() - {"dtype", "casting"}:
        raise TypeError(f"a ufunc on device arrays does not take {min(unknown)}")
    operands = list(map(_operand, inputs))
    outputs = [None if array is None else _operand(array) for array in out or [None] * ufunc.nout]
    with np.errstate(all="ignore"):
        ufunc(*map(_stand_in, operands), out=tuple(map(_stand_in, outputs)), **options)

    values = {f"x{i}": _narrowed(value, operands) for i, value in enumerate(operands)}
    arguments = [*values, *(f"{name}={name}" for name in options)]
    if out is not None:
        values |= {f"y{i}": array for i, array in enumerate(outputs)}
        arguments.append(f"out=({''.join(f'y{i}, ' for i in range(ufunc.nout))})")
    if where is not True:
        values["mask"] = _operand(where)
        arguments.append("where=mask")
    shape = _broadcast_shape(list(values.values()))
    for array in outputs:
        if array is not None and array.shape != shape:
            raise ValueError(f"out has the shape {array.shape}, but the result has {shape}")
    if options.get("dtype") is not None:
        options["dtype"] = np.dtype(options["dtype"])

    result = _run(f"return ufunc({', '.join(arguments)})", values, ufunc=ufunc, **options)
    made = result if ufunc.nout > 1 else (result,)
    given = out or outputs
    results = tuple(new.reshape(shape) if old is None else old for new, old in zip(made, given))
    return results if ufunc.nout > 1 else results[0]


def where(condition: Any, x: Any, y: Any) -> Any:
    values = {"condition": _operand(condition), "x": _operand(x), "y": _operand(y)}
    shape = _broadcast_shape(list(values.values()))
    return _run("return np.where(condition, x, y)", values).reshape(shape)


def _assign(target: Any, source: Any) -> None:
    _run("target[...] = source", {"target": target, "source": source})


def astype(array: DeviceArray, written: Any, casting: Any, copy: bool) -> Any:
    dtype = _views.checked_dtype(written)
    if dtype == array.dtype:
        return array.copy("A") if copy else array
    dtype = np.empty(0, array.dtype).astype(dtype, casting=casting).dtype
    return _run("return x.astype(dtype)", {"x": array}, dtype=dtype).reshape(array.shape)


def fill(array: DeviceArray, value: Any) -> None:
    if not isinstance(value, DeviceArray):
        element = np.empty((), array.dtype)
        element.fill(value)
        array[...] = element
    elif value.ndim:
        raise ValueError("setting an array element with a sequence")
    else:
        array._check_writable()
        _assign(array, value)


def reduce(
    name: str,
    array: DeviceArray,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
) -> Any:
    axes = tuple(range(array.ndim)) if axis is None else normalize_axis_tuple(axis, array.ndim)
    values = {"x": array[None], "axes": tuple(sorted(each + 1 for each in axes))}
    if dtype is None:
        totals = _run(f"return np.{name}(x, axis=axes)", values)
    else:
        line = f"return np.{name}(x, axis=axes, dtype=dtype)"
        totals = _run(line, values, dtype=np.dtype(dtype))
    return _deliver(totals, array.shape, axes, out, keepdims)


def search(name: str, array: DeviceArray, axis: Any, out: Any, keepdims: bool) -> Any:
    if axis is None:
        axes, values = tuple(range(array.ndim)), {"x": array.ravel()[None], "axis": 1}
    else:
        axes = (normalize_axis_index(operator.index(axis), array.ndim),)
        values = {"x": array[None], "axis": axes[0] + 1}
    return _deliver(_run(f"return np.{name}(x, axis)", values), array.shape, axes, out, keepdims)


def _deliver(
    totals: DeviceArray, shape: tuple[int, ...], axes: Sequence[int], out: Any, keepdims: bool
) -> Any:
    kept = [1 if i in axes else n for i, n in enumerate(shape) if keepdims or i not in axes]
    result = totals.reshape(tuple(kept), order="A")
    if out is None:
        return result
    if out.shape != result.shape:
        raise ValueError(f"out has the shape {out.shape}, but the result has {result.shape}")
    _assign(out, result)
    return out
