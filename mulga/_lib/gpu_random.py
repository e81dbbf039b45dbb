"""The words of a state of `cuda.random`."""

from typing import Any

import numpy as np

from mulga._lib.gpu_atomics import check_element
from mulga._lib.gpu_intrinsics import assume_aligned, element_view
from mulga._lib.intrinsics import evaluate, make_view, reinterpret, type_of
from mulga.errors import TypingError
from mulga.types import Record, uint64

STATE = np.dtype([("s0", np.uint64), ("s1", np.uint64)], align=True)


def _check_states(states: Any, index: Any) -> None:
    check_element("xoroshiro128p", states, index)
    if not isinstance(states.dtype, Record) or states.dtype.dtype != STATE or not states.aligned:
        raise TypingError(f"the states must come from create_xoroshiro128p_states(), not {states}")


def state_words(states: Any, index: Any) -> Any:
    """A view of `states[index]` as two uint64 values."""
    evaluate(_check_states, type_of(states), type_of(index))
    state = reinterpret(element_view(states, (index,)), uint64)
    return assume_aligned(make_view(state, 0, (2,), (), "C"))
