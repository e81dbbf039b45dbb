"""Random numbers for kernels: xoroshiro128+, with the same streams as Numba's.

Each thread draws from its own element of an array of states.
"""

import math
import operator
from typing import Any

import numpy as np

from mulga import cuda, njit
from mulga._lib.gpu_random import STATE, state_words
from mulga.types import float32, float64, uint64

__all__ = [
    "create_xoroshiro128p_states",
    "init_xoroshiro128p_states",
    "xoroshiro128p_dtype",
    "xoroshiro128p_jump",
    "xoroshiro128p_next",
    "xoroshiro128p_normal_float32",
    "xoroshiro128p_normal_float64",
    "xoroshiro128p_uniform_float32",
    "xoroshiro128p_uniform_float64",
]

xoroshiro128p_dtype = STATE

# The polynomial that advances a state by 2**64 steps, low word first.
_JUMP = np.array([0xBEAC0467EBA5FACB, 0xD86B048B86AA9922], np.uint64)


def _rotate(bits: Any, count: int) -> Any:
    return bits << uint64(count) | bits >> uint64(64 - count)


def _step(first: Any, second: Any) -> Any:
    mixed = first ^ second
    return _rotate(first, 55) ^ mixed ^ mixed << uint64(14), _rotate(mixed, 36)


def _jump(first: Any, second: Any) -> Any:
    new_first = new_second = uint64(0)
    for word in _JUMP:
        for bit in range(64):
            if word >> uint64(bit) & uint64(1):
                new_first ^= first
                new_second ^= second
            first, second = _step(first, second)
    return new_first, new_second


@njit
def xoroshiro128p_next(states: Any, index: Any) -> Any:
    """The next uint64 of `states[index]`."""
    words = state_words(states, index)
    first, second = words[0], words[1]
    words[0], words[1] = _step(first, second)
    return first + second


@njit
def xoroshiro128p_jump(states: Any, index: Any) -> None:
    """Advances `states[index]` by 2**64 numbers."""
    words = state_words(states, index)
    words[0], words[1] = _jump(words[0], words[1])


@njit
def xoroshiro128p_uniform_float64(states: Any, index: Any) -> Any:
    """A float64 in [0, 1)."""
    return float64(xoroshiro128p_next(states, index) >> uint64(11)) * 2.0**-53


@njit
def xoroshiro128p_uniform_float32(states: Any, index: Any) -> Any:
    """A float32 in [0, 1]: the float64, rounded."""
    return float32(xoroshiro128p_uniform_float64(states, index))


def _normal(states: Any, index: Any, real: Any) -> Any:
    """Box and Muller's transform. As in Numba, the uniforms and the logarithm are float32."""
    logarithm = real(np.log(xoroshiro128p_uniform_float32(states, index)))
    turn = real(xoroshiro128p_uniform_float32(states, index))
    return np.sqrt(real(-2) * logarithm) * np.cos(real(math.tau) * turn)


@njit
def xoroshiro128p_normal_float32(states: Any, index: Any) -> Any:
    """A float32 of the standard normal distribution. It takes two numbers from the stream."""
    return _normal(states, index, float32)


@njit
def xoroshiro128p_normal_float64(states: Any, index: Any) -> Any:
    """A float64 of the standard normal distribution. It takes two numbers from the stream."""
    return _normal(states, index, float64)


def _split_mix(seed: int) -> int:
    """The first number of SplitMix64."""
    bits = (seed + 0x9E3779B97F4A7C15) % 2**64
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> shift) * factor % 2**64
    return bits ^ bits >> 31


@njit
def _fill(states: Any, start: Any, skipped: int) -> None:
    state = (start, start)
    for _ in range(skipped):
        state = _jump(*state)
    for index in range(len(states)):
        words = state_words(states, index)
        words[0], words[1] = state
        state = _jump(*state)


def _host_states(count: int, seed: int, subsequence_start: int) -> Any:
    if operator.index(subsequence_start) < 0:
        raise ValueError(f"subsequence_start must not be negative, but is {subsequence_start}")
    states = np.empty(count, STATE)
    _fill(states, np.uint64(_split_mix(operator.index(seed))), int(subsequence_start))
    return states


def init_xoroshiro128p_states(
    states: Any, seed: int, subsequence_start: int = 0, stream: Any = 0
) -> None:
    """Fills a device array with states that lie 2**64 numbers apart in the seed's sequence."""
    if states.dtype != STATE or states.ndim != 1:
        raise TypeError("the states must be a 1-d array of xoroshiro128p_dtype")
    states.copy_to_device(_host_states(len(states), seed, subsequence_start), stream=stream)


def create_xoroshiro128p_states(
    n: int, seed: int, subsequence_start: int = 0, stream: Any = 0
) -> Any:
    """A new device array of `n` such states."""
    return cuda.to_device(_host_states(n, seed, subsequence_start), stream=stream)
