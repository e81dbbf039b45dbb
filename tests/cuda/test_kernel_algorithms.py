"""`cuda.random` and `cuda.reduce`."""

import math

import numpy as np
import pytest

from mulga import TypingError, cuda
from mulga.cuda import random


def uniforms(state):
    """xoroshiro128+ in Python's integers."""
    first, second = map(int, state)
    while True:
        yield ((first + second) % 2**64 >> 11) * 2.0**-53
        second ^= first
        first = ((first << 55 | first >> 9) ^ second ^ second << 14) % 2**64
        second = (second << 36 | second >> 28) % 2**64


def test_the_states_are_numba_s():
    states = cuda.random.create_xoroshiro128p_states(3, seed=1).copy_to_host()
    assert states[:2].tolist() == [
        (0x910A2DEC89025CC1, 0x910A2DEC89025CC1),
        (0x73C19A5348FC9098, 0x6C96C932F21D71EE),
    ]
    assert next(uniforms(states[0])) == 0.1331231503445619
    later = cuda.device_array(2, random.xoroshiro128p_dtype)
    random.init_xoroshiro128p_states(later, 1, subsequence_start=1)
    assert later.copy_to_host().tolist() == states[1:].tolist()


def test_each_thread_draws_from_its_own_stream():
    @cuda.jit
    def kernel(states, out):
        i = cuda.grid(1)
        out[i, 0] = random.xoroshiro128p_uniform_float64(states, i)
        out[i, 1] = random.xoroshiro128p_uniform_float32(states, i)
        out[i, 2] = random.xoroshiro128p_normal_float32(states, i)
        out[i, 3] = random.xoroshiro128p_normal_float64(states, i)

    states = random.create_xoroshiro128p_states(6, seed=-5)
    streams = [uniforms(state) for state in states.copy_to_host()]
    out = np.zeros((6, 4))
    for _ in range(2):
        kernel[2, 3](states, out)
        for row, stream in zip(out, streams, strict=True):
            assert row[:2].tolist() == [next(stream), np.float32(next(stream))]
            for normal in row[2:]:
                radius = math.sqrt(-2 * math.log(next(stream)))
                assert normal == pytest.approx(radius * math.cos(math.tau * next(stream)), abs=1e-5)


def test_states_must_be_states():
    with pytest.raises(TypingError, match="must come from create_xoroshiro128p_states"):
        cuda.compile(lambda a: random.xoroshiro128p_uniform_float32(a, 0), "(uint64[:],)")
    with pytest.raises(TypeError, match="xoroshiro128p_dtype"):
        random.init_xoroshiro128p_states(cuda.device_array(2), 1)
    with pytest.raises(ValueError, match="must not be negative"):
        random.create_xoroshiro128p_states(1, 1, -1)


@cuda.reduce
def total(a, b):
    return a + b


@pytest.mark.parametrize("count", [0, 1, 255, 257, 1500])
@pytest.mark.parametrize("dtype", ["i4", "f8"])
def test_sum(count, dtype):
    a = np.arange(count, dtype=dtype)
    for values in (a, a[::-1], cuda.to_device(a)):
        result = total(values, init=7)
        assert (result, result.dtype) == (a.sum() + 7, a.dtype)


@pytest.mark.cpu_device
def test_more_elements_than_threads():
    assert total(np.arange(600_001)) == 600_001 * 300_000


def test_reduction_needs_no_neutral_element():
    least = cuda.Reduce(lambda a, b: min(a, b))
    assert least(np.arange(300, 0, -1) + 5.0, init=np.inf) == 6


@pytest.mark.parametrize(("size", "expected"), [(0, 0), (4, 6), (99, 45)])
def test_size_and_a_result_on_the_device(size, expected):
    stream, result = cuda.stream(), cuda.to_device(np.array([-1, -1]))
    assert total(np.arange(10), size=size, res=result, stream=stream) is None
    stream.synchronize()
    assert result.copy_to_host().tolist() == [expected, -1]
    assert total(np.arange(10), size=size, stream=stream) == expected


def test_bad_reductions():
    with pytest.raises(TypeError, match="1-d"):
        total(np.zeros((2, 2)))
    with pytest.raises(ValueError, match="negative"):
        total(np.zeros(2), size=-1)
    with pytest.raises(ValueError, match="at least one element"):
        total(np.zeros(2), res=cuda.device_array(0))
