"""The primitives of CUDA kernels, and the checks that their users share.

They take values of exactly the types that src/ir/gpu_ops.h gives, and a `kind` is the constant
number of one of its enumerators.
"""

from typing import Any

from mulga._lib.intrinsics import Intrinsic, cast, refuse, type_of
from mulga.types import int32

#: shared_bytes(count), local_bytes(count): a constant number of bytes, as a uint8 array, for each
#: block or for each thread. Each call in the source has its own. No shared bytes means those that
#: the launch gives. Shared ones are aligned to 16, and local ones to 8.
shared_bytes = Intrinsic("shared_bytes")
local_bytes = Intrinsic("local_bytes")
#: assume_aligned(array): the same view, with the promise that its elements are aligned.
assume_aligned = Intrinsic("assume_aligned")
#: element_view(array, index): `array[*index, ...]`, with the bounds checks of the user's code.
element_view = Intrinsic("element_view")
#: is_frozen(x): whether it is a copy of a global array. A constant.
is_frozen = Intrinsic("is_frozen")
#: barrier(kind, predicate): gives an int32.
barrier = Intrinsic("barrier")
#: warp(kind, dtype, *operands): `dtype` is the result's, or None.
warp = Intrinsic("warp")
#: atomic(kind, view, *operands): changes the element of a 0-d array, and gives its old value.
atomic = Intrinsic("atomic")
#: fence(kind, *operands)
fence = Intrinsic("fence")
#: gpu_call(name, dtype, *arguments): calls a function of libdevice or of linked code, or one that
#: src/codegen/gpu_calls.cpp knows. An array passes its address. The CPU device refuses it.
gpu_call = Intrinsic("gpu_call")
#: on_gpu(): whether the code runs on a GPU. Both sides of a branch on it are typed, since one typed
#: function serves both devices, but only one is compiled.
on_gpu = Intrinsic("on_gpu")


def is_whole(x: Any) -> Any:
    """Whether it is an integer or a bool. A constant."""
    return type_of(x)._kind in ("b", "i", "u")


def as_int32(x: Any, complaint: Any) -> Any:
    """The low 32 bits of an integer."""
    if not is_whole(x):
        refuse(complaint)
    return cast(x, int32)
