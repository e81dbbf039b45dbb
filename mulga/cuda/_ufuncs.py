"""`vectorize` and `guvectorize` with `target="cuda"`.

Results are device arrays if any input is one, and else NumPy's.
"""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from mulga._options import settings_for
from mulga._ufuncs.base import dtype_of
from mulga._ufuncs.overrides import find_overrides
from mulga.cuda import _importing
from mulga.cuda._arrays import DeviceArray, device_array
from mulga.cuda._functions import DeviceFunction
from mulga.cuda._operations import _operand, apply_ufunc
from mulga.cuda._streams import handle_of, order_streams


def call_on_device(
    ufunc: Any, inputs: tuple[Any, ...], outputs: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    given = (*inputs, *outputs)
    if find_overrides(x for x in given if not _importing.is_cuda_array(x)):
        return ufunc._call_on_host(inputs, outputs, keywords)
    stream = keywords.pop("stream", 0)
    operands = tuple(map(_operand, inputs))
    is_on_device = any(map(_importing.is_cuda_array, given))
    # With only numbers and empty arrays, there is nothing to launch.
    if not is_on_device and not any(isinstance(x, np.ndarray) and x.size for x in operands):
        return ufunc._call_on_host(inputs, outputs, keywords)

    order_streams(handle_of(stream), 0)
    if ufunc.signature is None:
        out = None if outputs[0] is None else outputs
        results = [apply_ufunc(ufunc, operands, out, **keywords)]
    else:
        results = _apply_gufunc(ufunc, operands, outputs, **keywords)
    order_streams(0, handle_of(stream))
    for i, result in enumerate(results):
        if outputs[i] is None and not any(map(_importing.is_cuda_array, inputs)):
            results[i] = np.asarray(result)[()]
        elif outputs[i] is None and stream:
            result.stream = stream
    return None if not results else results[0] if len(results) == 1 else tuple(results)


def for_host_reduction(inputs: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
    """A reduction takes the elements in order, so it runs on the host."""
    stream = keywords.pop("stream", 0)
    return tuple(
        _operand(x).copy_to_host(stream=stream) if _importing.is_cuda_array(x) else x
        for x in inputs
    )


def _apply_gufunc(
    ufunc: Any,
    inputs: tuple[Any, ...],
    outputs: tuple[Any, ...],
    *,
    axis: Any = None,
    axes: Any = None,
    keepdims: bool = False,
    dtype: Any = None,
) -> list[Any]:
    given = [*inputs, *(None if x is None else _operand(x) for x in outputs)]
    dtypes = ufunc.resolve_dtypes(
        tuple(map(_dtype_to_resolve, given)),
        signature=None if dtype is None else (None,) * ufunc.nin + (dtype,) * ufunc.nout,
    )
    ranks = list(map(len, ufunc._cores))
    places = _core_axes(ufunc, ranks, axis, axes, keepdims)
    operands: list[Any] = [
        None if x is None else _core_last(_as_array(x, own), place, rank)
        for x, own, place, rank in zip(given, dtypes, places, ranks)
    ]
    batch, sizes = _dimensions(ufunc, operands)
    results = list(outputs)
    for i in range(ufunc.nin, ufunc.nargs):
        if operands[i] is None:
            core = [sizes[dimension] for dimension in ufunc._cores[i]] or [1] * len(places[i])
            result = results[i - ufunc.nin] = device_array(
                _shape_with(batch, core, places[i]), dtypes[i]
            )
            operands[i] = _core_last(result, places[i], ranks[i])
    # With a batch axis, even a single core is a loop that can go to the device.
    _function_for(ufunc)(*(x[None] for x in operands))
    return results


def _dtype_to_resolve(x: Any) -> Any:
    if x is None or type(x) in (int, float, complex):
        return None if x is None else type(x)
    return dtype_of(x)


def _as_array(x: Any, dtype: Any) -> Any:
    return x if isinstance(x, (DeviceArray, np.ndarray)) else np.asarray(x, dtype)


def _core_axes(
    ufunc: Any, ranks: list[int], axis: Any, axes: Any, keepdims: bool
) -> list[tuple[int, ...]]:
    """Where each operand has its core. With `keepdims`, an output has the inputs' as length 1."""
    nin = ufunc.nin
    if keepdims and (any(ranks[nin:]) or len(set(ranks[:nin])) != 1):
        raise TypeError(f"{ufunc.__name__}() does not support keepdims: its layout has no such use")
    counts = [ranks[0]] * len(ranks) if keepdims else ranks
    if axis is not None:
        if axes is not None or len(ufunc._dimensions) != 1 or max(ranks) != 1:
            raise TypeError("axis needs a single shared core dimension, and excludes axes")
        return [(axis,) * count for count in counts]
    places = [tuple(range(-count, 0)) for count in counts]
    if axes is None:
        return places
    if len(axes) != len(ranks) and (len(axes) != nin or any(ranks[nin:])):
        raise ValueError(f"axes must be a list with an entry for each of {len(ranks)} operands")
    places[: len(axes)] = [entry if isinstance(entry, tuple) else (entry,) for entry in axes]
    if list(map(len, places)) != counts:
        raise ValueError(f"axes must have {counts} axes for the operands, in that order")
    return places


def _core_last(a: Any, place: tuple[int, ...], rank: int) -> Any:
    if a.ndim < len(place):
        raise ValueError(f"an operand of shape {a.shape} lacks its {len(place)} core dimension(s)")
    core = normalize_axis_tuple(place, a.ndim)
    order = [*(axis for axis in range(a.ndim) if axis not in core), *core]
    moved = a if order == sorted(order) else a.transpose(order)
    return moved if rank == len(place) else moved.squeeze(tuple(range(-len(place), 0)))


def _dimensions(ufunc: Any, operands: list[Any]) -> tuple[tuple[int, ...], dict[int, int]]:
    """The shape of the batch, and the core dimensions' sizes. Compiled code checks them."""
    sizes = {i: int(name) for i, name in enumerate(ufunc._dimensions) if name.isdigit()}
    batches = []
    for a, core in zip(operands, ufunc._cores):
        if a is not None:
            batches.append(a.shape[: a.ndim - len(core)])
            sizes = dict(zip(core, a.shape[a.ndim - len(core) :])) | sizes
    if len(sizes) < len(ufunc._dimensions):
        raise ValueError(f"the inputs of {ufunc.__name__}() don't give its outputs' shapes")
    return np.broadcast_shapes(*batches), sizes


def _shape_with(batch: tuple[int, ...], core: list[int], place: tuple[int, ...]) -> tuple[int, ...]:
    ndim = len(batch) + len(core)
    placed = dict(zip(normalize_axis_tuple(place, ndim), core))
    rest = iter(batch)
    return tuple(placed[axis] if axis in placed else next(rest) for axis in range(ndim))


def _function_for(ufunc: Any) -> DeviceFunction:
    def launch(*operands: Any) -> None:
        ufunc(*operands)

    if ufunc._on_device is None:
        options = {"parallel": True, "cache": ufunc._settings["cache"]}
        ufunc._on_device = DeviceFunction(launch, settings_for(options))
    function: DeviceFunction = ufunc._on_device
    return function
