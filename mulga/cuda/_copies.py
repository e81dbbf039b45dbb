"""Copies between arrays of one shape and dtype, in any layout. A stream here is a handle."""

import functools
import math
from typing import Any

import numpy as np

from mulga import _core
from mulga._lib.gpu import grid, gridsize
from mulga.cuda._device import is_gpu
from mulga.cuda._views import Array, View, allocate, allocate_like, as_host_array, extent

# `cuda::Direction`.
_TO_DEVICE, _TO_HOST, _WITHIN_DEVICE = range(3)

_THREADS = 256
_MOST_BLOCKS = 65536


def upload(target: View, host: Array, stream: int) -> None:
    if _match(target, host):
        _copy_bytes(_TO_DEVICE, target, host, stream)
    elif not is_gpu():
        as_host_array(target)[...] = host
    elif _is_dense(target):
        staged = _host_twin(target)
        staged[...] = host
        _copy_bytes(_TO_DEVICE, target, staged, stream)
        _wait(stream)
    else:
        dense = allocate_like(host)
        upload(dense, host, stream)
        copy_within(target, dense, stream)


def download(host: Array, source: View, stream: int) -> None:
    """Returns early only if the copy goes straight into `host`, on a stream other than 0."""
    if not host.flags.writeable:
        raise ValueError("the destination is read-only")
    if _match(host, source):
        _copy_bytes(_TO_HOST, host, source, stream)
    elif not is_gpu():
        host[...] = as_host_array(source)
    elif _is_dense(source):
        staged = _host_twin(source)
        _copy_bytes(_TO_HOST, staged, source, stream)
        _wait(stream)
        host[...] = staged
    else:
        download(host, duplicate(source, stream), stream)


def fetch(source: View, stream: int) -> Array:
    """A new NumPy array, which is complete on return."""
    host = np.empty(source.shape, source.dtype, "F" if np.isfortran(source) else "C")
    download(host, source, stream)
    _wait(stream)
    return host


def duplicate(source: View, stream: int) -> View:
    """A contiguous copy on the device."""
    target = allocate_like(source)
    copy_within(target, source, stream)
    return target


def copy_within(target: View, source: View, stream: int) -> None:
    """The two may overlap."""
    if _may_overlap(target, source):
        source = duplicate(source, stream)
    if _match(target, source):
        _copy_bytes(_WITHIN_DEVICE, target, source, stream)
    elif not is_gpu():
        as_host_array(target)[...] = as_host_array(source)
    else:
        _copy_by_kernel(target, source, stream)


def in_order(source: View, order: str, stream: int) -> View:
    """A copy in C or Fortran order."""
    flipped: Any = source.T if order == "F" else source
    target = allocate(flipped.shape, flipped.dtype)
    copy_within(target, flipped, stream)
    return target.T if order == "F" else target


def _wait(stream: int) -> None:
    if stream:
        _core.current_device().synchronize_stream(stream)


def _copy_bytes(direction: int, target: Array, source: Array, stream: int) -> None:
    if target.nbytes:
        addresses = _core.address_of(target), _core.address_of(source)
        _core.current_device().copy(direction, *addresses, target.nbytes, stream)


def _is_dense(array: Array) -> bool:
    """Whether it is contiguous with its axes in some order."""
    if array.flags.forc:
        return True
    step = array.itemsize
    for stride, length in sorted(zip(array.strides, array.shape)):
        if length > 1 and stride != step:
            return False
        step *= length
    return True


def _match(first: Array, second: Array) -> bool:
    """Whether one run of bytes copies one to the other."""
    if first.flags.c_contiguous and second.flags.c_contiguous:
        return True
    steps = zip(first.shape, first.strides, second.strides)
    return _is_dense(first) and all(length == 1 or a == b for length, a, b in steps)


def _host_twin(dense: View) -> Array:
    memory = np.empty(dense.nbytes, np.uint8)
    return np.ndarray(dense.shape, dense.dtype, memory.data, 0, dense.strides)


def _bounds(view: View) -> tuple[int, int]:
    low, high = extent(view.shape, view.strides, view.itemsize)
    return _core.address_of(view) + low, _core.address_of(view) + high


def _may_overlap(first: View, second: View) -> bool:
    starts, ends = zip(_bounds(first), _bounds(second))
    return bool(max(starts) < min(ends))


def _move_words(
    count: int,
    shape: tuple[int, ...],
    target: Array,
    target_start: int,
    target_steps: tuple[int, ...],
    source: Array,
    source_start: int,
    source_steps: tuple[int, ...],
) -> None:
    for position in range(grid(1), count, gridsize(1)):
        rest, to, at = position, target_start, source_start
        for axis in range(len(shape)):
            index = rest % shape[axis]
            rest //= shape[axis]
            to += index * target_steps[axis]
            at += index * source_steps[axis]
        target[to] = source[at]


@functools.cache
def _word_mover() -> Any:
    from mulga.cuda._kernel import jit

    return jit(_move_words)


def _copy_by_kernel(target: View, source: View, stream: int) -> None:
    """Treats an element as a row of words, so that one kernel serves every dtype."""
    from mulga.cuda._streams import Stream

    addresses = _core.address_of(target), _core.address_of(source)
    size = math.gcd(8, target.itemsize, *addresses, *target.strides, *source.strides)
    # Neighbouring threads write neighbouring words.
    axes = sorted(range(target.ndim), key=lambda axis: abs(target.strides[axis]))

    def as_words(view: View) -> tuple[View, int, tuple[int, ...]]:
        start, end = _bounds(view)
        length = (end - start) // size
        words = _core.array_at(View, start, np.dtype(f"u{size}"), (length,), (size,), view, True)
        steps = (1, *(view.strides[axis] // size for axis in axes))
        return words, (_core.address_of(view) - start) // size, steps

    shape = (target.itemsize // size, *(target.shape[axis] for axis in axes))
    count = math.prod(shape)
    blocks = min(-(-count // _THREADS), _MOST_BLOCKS)
    _core.launch_placed(
        _word_mover()._dispatcher,
        _core.LaunchShape((blocks, _THREADS, Stream(stream))),
        (count, shape, *as_words(target), *as_words(source)),
    )
