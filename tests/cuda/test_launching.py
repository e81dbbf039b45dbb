"""The ways to launch a kernel, and to ask about it."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from mulga import cuda, types


@cuda.jit
def fill(a, value=1.0):
    i = cuda.grid(1)
    if i < a.size:
        a[i] = value


@cuda.jit
def measure(out):
    fixed = cuda.shared.array(256, np.float32)
    given = cuda.shared.array(0, np.uint8)
    fixed[cuda.threadIdx.x] = 1
    given[given.size - 1] = 2
    cuda.syncthreads()
    out[0] = given.size + fixed[out[0]] + given[given.size - 1]


@pytest.mark.parametrize("count", [0, 1, 1000])
@pytest.mark.parametrize("threads", [0, 64])
def test_forall_covers_every_task(count, threads):
    host = np.zeros(count)
    fill.forall(count, threads)(host, 2.0)
    assert host.tolist() == [2] * count


def test_forall_of_a_negative_count():
    with pytest.raises(ValueError, match="negative"):
        fill.forall(-1)


def test_defaults_and_several_signatures():
    for dtype in (np.float32, np.int64, np.float32):
        device = cuda.device_array(2, dtype)
        fill.configure(1, 2)(device)
        assert list(device) == [1, 1]


def test_autojit():
    host = np.zeros(2)
    cuda.autojit(fill.py_func)[1, 2](host, 3)
    assert host.tolist() == [3, 3]


def test_specialize():
    host = np.zeros(2)
    special = fill.specialize(host, 1.0)
    assert special is fill.specialize(cuda.to_device(host), 2.0)
    assert (special.specialized, fill.specialized) == (True, False)
    special[1, 2](host, 4.0)
    assert host.tolist() == [4, 4]
    with pytest.raises(TypeError, match="No matching definition"):
        special[1, 2](np.zeros(2, np.int32), 4.0)


def test_pickles_by_name():
    assert pickle.loads(pickle.dumps(fill)) is fill


def test_in_and_out():
    @cuda.jit
    def kernel(kept, result, both):
        result[0] = kept[0] + both[0]
        kept[0] = both[0] = 9

    kept, result, both = np.ones(1), np.ones(1), np.ones(1)
    kernel[1, 1](cuda.In(kept), cuda.Out(result), cuda.InOut(both))
    assert (kept[0], result[0], both[0]) == (1, 2, 9)


def test_bytes_and_tuples_of_arrays_reach_the_device():
    @cuda.jit
    def kernel(text, pair):
        pair[0][0] = text[1]
        pair[1][0] = len(text)

    host, device = np.zeros(1), cuda.device_array(1)
    kernel[1, 1](b"abc", (host, device))
    assert (host[0], device[0]) == (ord("b"), 3)


def test_dynamic_shared_memory_up_to_the_devices_limit():
    most = cuda.get_current_device().MAX_SHARED_MEMORY_PER_BLOCK_OPTIN - 1024
    for size in (16, most, 32):
        out = np.zeros(1, np.int64)
        measure[1, 1, 0, size](out)
        assert out[0] == size + 3
    with pytest.raises(ValueError, match=f"too much shared memory.* 1024 static and {most + 1}"):
        measure[1, 1, 0, most + 1](out)
    with pytest.raises(ValueError, match="negative"):
        measure[1, 1, 0, -1]


def test_attributes():
    kernel = cuda.jit("void(int64[::1])", launch_bounds=128)(measure.py_func)
    signature = (types.int64[::1],)
    assert kernel.get_shared_mem_per_block() == {signature: 1024}
    assert kernel.get_max_threads_per_block(signature) == 128
    assert not kernel.overloads[signature].cooperative
    with pytest.raises(ValueError, match="this kernel allows 128"):
        kernel[1, 129, 0, 8](np.zeros(1, np.int64))


def test_grid_that_synchronises_must_fit():
    @cuda.jit("void()")
    def kernel():
        cuda.cg.this_grid().sync()

    most = kernel.overloads[()].max_cooperative_grid_blocks((8, 4))
    kernel[2, 32]()
    with pytest.raises(ValueError, match=f"at most {most} blocks"):
        kernel[most + 1, 32]()


def test_debug_reports_an_error_and_recovers():
    @cuda.jit(debug=True)
    def kernel(a, bad):
        if cuda.grid(1) == bad:
            a[bad] = 1

    device = cuda.device_array(4)
    with pytest.raises(IndexError, match=r"(?s)index 5 .*block \(1, 0, 0\), thread \(1, 0, 0\)"):
        kernel[2, 4](device, 5)
    kernel[2, 4](device, 3)
    assert device[3] == 1


def test_threads_launch_at_once():
    kernel = cuda.jit(fill.py_func)

    def work(value):
        stream = cuda.stream()
        device = cuda.device_array(64, stream=stream)
        for _ in range(20):
            kernel[2, 32, stream](device, value)
        return set(device)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [{value} for value in range(8)]
