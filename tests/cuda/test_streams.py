"""Streams, events, and the kinds of host memory that go with them."""

import asyncio
import threading

import numpy as np
import pytest
from oracle import assert_same

from mulga import cuda

STREAMS = [
    cuda.stream,
    cuda.default_stream,
    cuda.legacy_default_stream,
    cuda.per_thread_default_stream,
]


@cuda.jit
def scale(a, factor):
    i = cuda.grid(1)
    if i < a.size:
        a[i] *= factor


@pytest.mark.parametrize("make", STREAMS)
def test_work_on_a_stream_keeps_its_order(make):
    host = cuda.pinned_array(40)
    host[:] = np.arange(40)
    with make().auto_synchronize() as stream:
        device = cuda.to_device(host, stream)
        scale[2, 32, stream](device, 2)
        scale[2, 32, stream](device[::2], 3)
        device.copy_to_host(host, stream)
    assert stream.query()
    assert_same(host, np.arange(40.0) * np.tile([6, 2], 20))


def test_results_are_complete_without_an_explicit_wait():
    stream = cuda.stream()
    device, host = cuda.to_device(np.ones(8), stream), np.ones(8)
    scale[1, 8, stream](device, 2)
    scale[1, 8, stream](host, 2)
    assert host.tolist() == [2] * 8
    for factor, read in enumerate(
        [
            lambda: device[3],
            lambda: device.copy_to_host()[3],
            lambda: device[1::2].copy_to_host()[1],
            lambda: device.copy_to_host(cuda.pinned_array(8))[3],
        ],
        2,
    ):
        device[:] = 1
        scale[1, 8, stream](device, factor)
        assert read() == factor


def test_event_orders_two_streams():
    first, second, done = cuda.stream(), cuda.stream(), cuda.event(timing=False)
    device = cuda.to_device(np.ones(8))
    scale[1, 8, first](device, 5)
    done.record(first)
    done.wait(second)
    assert device.copy_to_host(stream=second).tolist() == [5] * 8
    assert done.query()


def test_timing():
    start, end = cuda.event(), cuda.event()
    start.record()
    with pytest.raises(cuda.CudaAPIError, match="recorded"):
        start.elapsed_time(end)
    scale[1, 8](np.ones(8), 2)
    end.record()
    end.synchronize()
    assert 0 < start.elapsed_time(end) == cuda.event_elapsed_time(start, end) < 60_000


def test_callback_follows_the_streams_work():
    stream, host, seen = cuda.stream(), cuda.mapped_array(4), []
    host[:] = 1
    scale[1, 4, stream](host, 3)
    stream.add_callback(lambda *given: seen.append((*given, host.tolist())), "argument")
    stream.synchronize()
    assert seen == [(stream, 0, "argument", [3] * 4)]


def test_failing_callback_is_reported(monkeypatch):
    reported = []
    monkeypatch.setattr("sys.unraisablehook", lambda report: reported.append(report.exc_type))
    with cuda.stream().auto_synchronize() as stream:
        stream.add_callback(lambda *_: 1 / 0)
    assert reported == [ZeroDivisionError]


@pytest.mark.driver_device
def test_callback_cannot_use_the_gpu(monkeypatch):
    reported = []
    monkeypatch.setattr("sys.unraisablehook", lambda report: reported.append(report.exc_type))
    with cuda.stream().auto_synchronize() as stream:
        stream.add_callback(lambda *_: cuda.synchronize())
    assert reported == [cuda.CudaDriverError]


@pytest.mark.driver_device
def test_waiting_lets_other_threads_run():
    release, outcomes = threading.Event(), []
    with cuda.stream().auto_synchronize() as stream:
        stream.add_callback(lambda *_: outcomes.append(release.wait(20)))
        threading.Timer(0.05, release.set).start()
    assert outcomes == [True]


def test_async_done():
    stream = cuda.stream()

    async def wait():
        done = stream.async_done()
        stream.synchronize()
        return await done

    assert asyncio.run(wait()) is stream


def test_other_libraries_streams():
    class Foreign:
        def __cuda_stream__(self):
            return owner.__cuda_stream__()

    owner, device = cuda.stream(), cuda.to_device(np.ones(4))
    scale[1, 4, Foreign()](device, 2)
    scale[1, 4, cuda.external_stream(int(owner))](device, 3)
    assert device.copy_to_host(stream=owner).tolist() == [6] * 4
    with pytest.raises(TypeError, match="external_stream"):
        scale[1, 4, 12345]


@pytest.mark.parametrize("make", [cuda.mapped_array, cuda.managed_array])
def test_kernels_use_mapped_memory_in_place(make):
    array = make((2, 4), np.float32, order="F")
    array[...] = 1
    # `In` would keep a copy's changes from coming back.
    scale[1, 4](cuda.In(array[1]), 5)
    cuda.synchronize()
    assert array.tolist() == [[1] * 4, [5] * 4]
    assert cuda.is_cuda_array(array[1])
    assert not cuda.is_cuda_array(array + 1)
    derived = array[1] + 1
    scale[1, 4](derived, 2)
    assert derived.tolist() == [12] * 4


def test_arrays_like_another():
    model = np.zeros((3, 2), np.int16, order="F")
    for make in (cuda.pinned_array_like, cuda.mapped_array_like, cuda.device_array_like):
        for source in (model, cuda.to_device(model)):
            made = make(source)
            assert (made.shape, made.strides, made.dtype) == ((3, 2), (2, 6), np.int16)


def test_pinning_and_mapping_for_a_while():
    host = np.ones(4)
    with cuda.pinned(host, np.empty(0)):
        assert_same(cuda.to_device(host).copy_to_host(), host)
    with cuda.mapped(host) as view:
        scale[1, 4](cuda.In(view), 2)
    assert host.tolist() == [2] * 4
    assert not cuda.is_cuda_array(view)
