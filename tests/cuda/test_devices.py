"""Choosing a device, and what happens once in a process. Most tests need a process of their own."""

import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

from mulga import cuda

PRELUDE = """
import os, sys, threading, time, warnings
import numpy as np
from mulga import cuda

@cuda.jit("void(float64[::1])")
def increment(a):
    a[0] += 1

def report(work):
    try:
        print(work())
    except Exception as error:
        print(type(error).__name__, error)
"""


def run(script, **variables):
    """The output, with the warnings."""
    result = subprocess.run(
        [sys.executable, "-u", "-W", "always", "-c", PRELUDE + textwrap.dedent(script)],
        env={**os.environ, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
        check=False,
    )
    assert result.returncode == 0, result.stdout
    return result.stdout


LAUNCHES = """
a = np.zeros(1)
increment[1, 1](a)
increment[1, 1](a)
print(a, cuda.is_available())
"""


def test_the_current_device(capsys):
    device = cuda.get_current_device()
    assert device is cuda.gpus[0] is cuda.select_device(0) is cuda.current_context().device
    assert (device.WARP_SIZE, device.MAX_THREADS_PER_BLOCK) == (32, 1024)
    assert device.compute_capability >= (6, 0)
    assert not hasattr(device, "NO_SUCH_ATTRIBUTE")
    free, total = cuda.current_context().get_memory_info()
    assert 0 < free <= total
    assert cuda.detect() == cuda.is_available() == (os.environ["MULGA_CUDA_DEVICE"] == "gpu")
    assert "CUDA devices" in capsys.readouterr().out
    with pytest.raises(IndexError, match="no device 99"):
        cuda.select_device(99)


def test_arrays_survive_close():
    array = cuda.to_device(np.arange(3))
    cuda.close()
    assert list(array) == [0, 1, 2]


@pytest.mark.cpu_device
class TestWithoutGpu:
    def test_auto_warns_once_with_the_reason(self, tmp_path):
        output = run(LAUNCHES, MULGA_CUDA_DEVICE="auto", NUMBA_CUDA_DRIVER=str(tmp_path / "no.so"))
        assert output.count("CpuDeviceWarning") == 1
        assert output.startswith("<string>:")
        assert "no.so" in output
        assert "[2.] False" in output

    def test_cpu_is_silent(self):
        assert run(LAUNCHES) == "[2.] False\n"

    @pytest.mark.parametrize(("choice", "message"), [("gpu", "asks for a GPU"), ("x", "must be")])
    def test_choice_that_cannot_be_obeyed(self, choice, message, tmp_path):
        script = "print(cuda.is_available()); report(lambda: increment[1, 1](np.zeros(1)))"
        output = run(script, MULGA_CUDA_DEVICE=choice, NUMBA_CUDA_DRIVER=str(tmp_path / "no.so"))
        assert output.startswith(f"False\nCudaSupportError MULGA_CUDA_DEVICE {message}")


@pytest.mark.driver_device
class TestOnGpu:
    def test_each_warning_comes_once_and_not_for_our_own_launches(self):
        output = run("cuda.device_array(9)[::2] = 1; print('quiet')" + LAUNCHES)
        assert output.startswith("quiet\n")
        assert output.count("PerformanceWarning") == 2
        assert "a grid of size 1 " in output
        assert "cuda.to_device" in output

    def test_fork(self):
        output = run("""
            def in_child(work):
                if os.fork() == 0:
                    report(work)
                    sys.exit()
                assert os.wait()[1] == 0

            warnings.simplefilter("ignore")
            in_child(lambda: cuda.to_device([1])[0])
            array = cuda.to_device([2])
            in_child(lambda: array[0])
            print(array[0])
        """)
        before, after, parent = output.splitlines()
        assert (before, parent) == ("1", "2")
        assert after.startswith("CudaDriverError CUDA was initialised before")

    def test_exit_with_work_under_way(self):
        output = run("""
            def churn():
                while True:
                    cuda.to_device(np.zeros(100)).copy_to_host()

            threading.Thread(target=churn, daemon=True).start()
            kept = cuda.device_array(5), cuda.pinned_array(5), cuda.event()
            cuda.stream().add_callback(lambda *_: (time.sleep(0.1), print("called")))
        """)
        assert output == "called\n"


@pytest.mark.mock_driver
class TestOnMock:
    def test_driver_without_a_gpu(self):
        output = run(LAUNCHES, MULGA_CUDA_DEVICE="auto", MOCK_CUDA_DEVICES="0")
        assert "because NVIDIA's driver found no GPU" in output
        assert "[2.] False" in output

    def test_oldest_gpu(self):
        assert "[2.] True" in run(LAUNCHES, MOCK_CUDA_CC="60")
        output = run(LAUNCHES, MULGA_CUDA_DEVICE="auto", MOCK_CUDA_CC="52")
        assert "no GPU has compute capability 6.0" in output

    def test_each_thread_has_its_own_gpu(self):
        script = """
            def work():
                array = cuda.to_device(np.zeros(1))
                increment[1, 1](array)
                print(cuda.get_current_device().id, array.__dlpack_device__(), array[0])

            warnings.simplefilter("ignore")
            with cuda.gpus[1]:
                work()
                thread = threading.Thread(target=work)
                thread.start()
                thread.join()
            work()
        """
        expected = "1 (2, 1) 1.0\n0 (2, 0) 1.0\n0 (2, 0) 1.0\n"
        assert run(script, MOCK_CUDA_DEVICES="2") == expected

    def test_follows_the_context_that_another_library_made_current(self):
        script = """
            import ctypes
            library, context = ctypes.CDLL(os.environ["NUMBA_CUDA_DRIVER"]), ctypes.c_void_p()
            library.cuInit(0)
            library.cuDevicePrimaryCtxRetain(ctypes.byref(context), 1)
            library.cuCtxSetCurrent(context)
            ours = cuda.current_context()
            print(ours.device.id, ours.handle.value == context.value)
        """
        assert run(script, MOCK_CUDA_DEVICES="2") == "1 True\n"

    def test_crashed_kernel_is_explained(self):
        output = run("""
            interface = {"shape": (1,), "typestr": "<f8", "data": (4096, False), "version": 3}
            report(lambda: (increment[1, 1](cuda.from_cuda_array_interface(interface)),
                            cuda.synchronize()))
        """)
        assert "CudaAPIError [700]" in output
        assert "MULGA_CUDA_DEVICE=cpu" in output

    def test_memory_of_deleted_arrays_comes_back(self):
        context = cuda.current_context()
        free = context.get_memory_info().free
        with cuda.defer_cleanup():
            cuda.device_array(1 << 20, np.uint8)
            assert context.get_memory_info().free <= free - (1 << 20)
            # Running out of memory overrides the deferral.
            with pytest.raises(MemoryError, match="CUDA_ERROR_OUT_OF_MEMORY"):
                cuda.device_array(2 * free, np.uint8)
            assert context.get_memory_info().free == free
            cuda.device_array(1 << 20, np.uint8)
        assert context.get_memory_info().free == free
