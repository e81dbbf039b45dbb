"""Arrays that pass between libraries, through DLPack and `__cuda_array_interface__`."""

import gc
import weakref

import numpy as np
import pytest
from oracle import assert_same, numpy_is_from

from mulga import TypingError, cuda


class ByInterface:
    """Another library's array, as far as Mulga can tell."""

    def __init__(self, array, **changes):
        self.array = array
        self.__cuda_array_interface__ = {**array.__cuda_array_interface__, **changes}


class ByDlpack:
    def __init__(self, array):
        self.array = array
        self.streams = []

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **requests):
        self.streams.append(requests["stream"] if "stream" in requests else None)
        return self.array.__dlpack__(**requests)


class ByOldDlpack(ByDlpack):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


@cuda.jit
def increment(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] += 1


@pytest.mark.parametrize("wrap", [ByDlpack, ByOldDlpack])
def test_dlpack_shares_memory_and_keeps_it_alive(wrap):
    original = cuda.to_device(np.arange(8, dtype=np.int16))
    imported = cuda.from_dlpack(wrap(original[1::2]))
    increment[1, 8](imported)
    assert list(original) == [0, 2, 2, 4, 4, 6, 6, 8]
    del original
    cuda.synchronize()
    assert_same(imported.copy_to_host(), np.int16([2, 4, 6, 8]))


@pytest.mark.skipif(not numpy_is_from("2.1.0"), reason="older NumPy cannot ask for a copy")
def test_dlpack_copies_on_request():
    original = cuda.to_device(np.arange(3.0))
    host = np.from_dlpack(original, device="cpu", copy=True)
    original[:] = 0
    assert host.tolist() == [0, 1, 2]
    with pytest.raises(BufferError, match="cannot go"):
        original.__dlpack__(dl_device=(2, 77))
    with pytest.raises(ValueError, match="cannot be 0"):
        original.__dlpack__(stream=0)


def test_another_librarys_host_array_is_copied_both_ways():
    host = np.zeros(3)
    increment[1, 3](ByDlpack(host))
    assert host.tolist() == [1, 1, 1]


@pytest.mark.cpu_device
def test_host_memory_is_never_passed_off_as_a_gpus():
    array = cuda.to_device(np.arange(3.0))
    assert not hasattr(array, "__cuda_array_interface__")
    assert not hasattr(cuda.managed_array(3), "__cuda_array_interface__")
    assert array.__dlpack_device__() == (1, 0)
    assert np.from_dlpack(array).tolist() == [0, 1, 2]
    with pytest.raises(cuda.CudaSupportError, match="needs a GPU"):
        _ = array.device_ctypes_pointer


@pytest.mark.cpu_device
def test_gpu_memory_is_refused_on_the_cpu():
    class OnGpu:
        @property
        def __cuda_array_interface__(self):
            return {"shape": (1,), "typestr": "<f8", "data": (4096, False), "version": 3}

    for use in (cuda.as_cuda_array, cuda.to_device, increment[1, 1]):
        with pytest.raises(cuda.CudaSupportError, match="needs a GPU"):
            use(OnGpu())


@pytest.mark.driver_device
class TestOnGpu:
    def test_exported_interface(self):
        stream = cuda.stream()
        array = cuda.device_array((4, 6), np.float32, stream=stream)
        address = array.device_ctypes_pointer.value
        assert array.__cuda_array_interface__ == {
            "version": 3,
            "shape": (4, 6),
            "typestr": "<f4",
            "data": (address, False),
            "strides": None,
            "stream": int(stream),
        }
        view = array.bind(0)[1:, ::2].__cuda_array_interface__
        assert (view["data"][0], view["strides"], view["stream"]) == (address + 24, (24, 8), 1)
        assert array[:0].__cuda_array_interface__["data"] == (0, False)

    @pytest.mark.parametrize("dtype", ["f4", "M8[s]", np.dtype("u1, f8", align=True)])
    @pytest.mark.parametrize("key", [np.s_[:], np.s_[::-2], np.s_[:0]])
    def test_round_trip(self, dtype, key):
        host = np.arange(6).astype(dtype)
        imported = cuda.as_cuda_array(ByInterface(cuda.to_device(host)[key]))
        assert imported.copy_to_host().tolist() == host[key].tolist()

    def test_import_keeps_the_owner_alive(self):
        owner = ByInterface(cuda.device_array(4))
        watcher, view = weakref.ref(owner), cuda.as_cuda_array(owner)[1:]
        del owner
        gc.collect()
        assert watcher() is not None
        del view
        assert watcher() is None

    @pytest.mark.parametrize("wrap", [ByInterface, ByDlpack, ByOldDlpack])
    def test_argument_follows_the_producers_stream(self, wrap):
        producer, consumer = cuda.stream(), cuda.stream()
        array = cuda.device_array(4, stream=producer)
        source = cuda.pinned_array(4)
        source[:] = 10
        array.copy_to_device(source)
        increment[1, 4, consumer](wrap(array))
        assert array.copy_to_host(stream=consumer).tolist() == [11] * 4

    def test_producers_stream_follows_the_kernel(self):
        array = cuda.to_device(np.zeros(4), cuda.stream())
        increment[1, 4, cuda.stream()](ByInterface(array))
        assert list(array) == [1] * 4

    def test_dlpack_producer_is_told_the_stream(self):
        lent, stream = ByDlpack(cuda.to_device(np.zeros(4))), cuda.stream()
        increment[1, 4](lent)
        increment[1, 4, stream](lent)
        assert lent.streams == [1, int(stream)]

    def test_read_only_import(self):
        array = cuda.to_device(np.zeros(4))
        frozen = cuda.as_cuda_array(ByInterface(array, data=(array.device_ctypes_pointer.value, 1)))
        with pytest.raises(ValueError, match="read-only"):
            frozen[0] = 1
        with pytest.raises(TypingError, match="read-only"):
            increment[1, 4](cuda.from_dlpack(frozen))

    def test_refusals(self):
        array = cuda.device_array(4)
        with pytest.raises(NotImplementedError, match="masked"):
            cuda.as_cuda_array(ByInterface(array, mask=array))
        with pytest.raises(ValueError, match="cannot be 0"):
            cuda.as_cuda_array(ByInterface(array, stream=0))
        with pytest.raises(BufferError, match="to_device"):
            cuda.from_dlpack(np.zeros(4))
        with pytest.raises((BufferError, RuntimeError), match="device"):
            np.from_dlpack(array)
