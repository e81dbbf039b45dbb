"""What the 32 threads of a warp do together. A mask has a bit for each lane that takes part."""

from typing import Any

import numpy as np

from mulga._lib.gpu import blockDim, threadIdx
from mulga._lib.gpu_intrinsics import as_int32, gpu_call, on_gpu, warp
from mulga._lib.intrinsics import bitcast, cast, make_complex, refuse, truth, type_of
from mulga.types import boolean, int16, int32, int64, uint32

_SYNC, _INDEX, _UP, _DOWN, _XOR, _ALL, _ANY, _EQUAL, _BALLOT = range(9)
_MATCH_ANY, _MATCH_ALL, _ACTIVE_MASK = range(9, 12)

warpsize = np.int32(32)


def _lane(_module: Any = None) -> Any:
    """This thread's position in its warp."""
    if on_gpu():
        return gpu_call("%laneid", int32)
    return cast((threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) & 31, int32)


laneid = property(_lane)


def lanemask_lt() -> Any:
    """The mask of the lanes before this one."""
    return cast((1 << _lane()) - 1, uint32)


def activemask() -> Any:
    """The mask of the lanes that are running this instruction together."""
    return warp(_ACTIVE_MASK, uint32)


def _mask(mask: Any) -> Any:
    return as_int32(mask, "a warp's mask must be an integer")


def syncwarp(mask: Any = 0xFFFFFFFF) -> None:
    """Waits until the lanes have come here."""
    warp(_SYNC, None, _mask(mask))


def _as_bits(value: Any) -> Any:
    """An int32 or an int64 that holds a real number."""
    if type_of(value)._kind not in ("b", "i", "u", "f"):
        refuse("a warp can only exchange numbers")
    if value.itemsize >= 4:
        return bitcast(value, int32 if value.itemsize == 4 else int64)
    return cast(bitcast(value, int16) if type_of(value)._kind == "f" else value, int32)


def _from_bits(bits: Any, model: Any) -> Any:
    if type_of(model)._kind != "f":
        return cast(bits, model.dtype)
    return bitcast(cast(bits, int16) if model.itemsize == 2 else bits, model.dtype)


def _shuffle(kind: Any, mask: Any, value: Any, lane: Any) -> Any:
    if type_of(value)._kind == "c":
        real = _shuffle(kind, mask, value.real, lane)
        return make_complex(real, _shuffle(kind, mask, value.imag, lane))
    members = _mask(mask)
    source = as_int32(lane, "a lane must be an integer")
    bits = _as_bits(value)
    low = warp(kind, uint32, members, cast(bits, int32), source)
    if bits.itemsize == 4:
        return _from_bits(low, value)
    high = warp(kind, uint32, members, cast(bits >> 32, int32), source)
    return _from_bits(cast(high, int64) << 32 | cast(low, int64), value)


def shfl_sync(mask: Any, value: Any, src_lane: Any) -> Any:
    """The value of that lane."""
    return _shuffle(_INDEX, mask, value, src_lane)


def shfl_up_sync(mask: Any, value: Any, delta: Any) -> Any:
    """The value of the lane `delta` before this one, or this one's if there is none."""
    return _shuffle(_UP, mask, value, delta)


def shfl_down_sync(mask: Any, value: Any, delta: Any) -> Any:
    """The value of the lane `delta` after this one, or this one's if there is none."""
    return _shuffle(_DOWN, mask, value, delta)


def shfl_xor_sync(mask: Any, value: Any, lane_mask: Any) -> Any:
    """The value of the lane `laneid ^ lane_mask`."""
    return _shuffle(_XOR, mask, value, lane_mask)


def all_sync(mask: Any, predicate: Any) -> Any:
    """Whether the predicate is true in all the lanes."""
    return warp(_ALL, boolean, _mask(mask), truth(predicate))


def any_sync(mask: Any, predicate: Any) -> Any:
    """Whether the predicate is true in any of the lanes."""
    return warp(_ANY, boolean, _mask(mask), truth(predicate))


def eq_sync(mask: Any, predicate: Any) -> Any:
    """Whether the predicate is the same in all the lanes."""
    return warp(_EQUAL, boolean, _mask(mask), truth(predicate))


def ballot_sync(mask: Any, predicate: Any) -> Any:
    """The mask of the lanes whose predicate is true."""
    return warp(_BALLOT, uint32, _mask(mask), truth(predicate))


def match_any_sync(mask: Any, value: Any) -> Any:
    """The mask of the lanes whose value has the same bits as this one's."""
    return warp(_MATCH_ANY, uint32, _mask(mask), _as_bits(value))


def match_all_sync(mask: Any, value: Any) -> Any:
    """`(mask, True)` if all the lanes' values have the same bits, else `(0, False)`."""
    lanes = warp(_MATCH_ALL, uint32, _mask(mask), _as_bits(value))
    return lanes, lanes != 0
