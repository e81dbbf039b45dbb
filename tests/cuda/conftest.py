"""Leaves out the tests for other devices, and checks the kernels that the driver device runs."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from ptx_tools import assembler_complaints
from raw_driver import is_mock

from mulga import cuda

_ON_DRIVER = os.environ["MULGA_CUDA_DEVICE"] == "gpu"
_ON_MOCK = _ON_DRIVER and is_mock(os.environ.get("NUMBA_CUDA_DRIVER"))
_RUNS_HERE = {
    "cpu_device": not _ON_DRIVER,
    "driver_device": _ON_DRIVER,
    "mock_driver": _ON_MOCK,
    "too_big_for_mock": not _ON_MOCK,
}


def pytest_collection_modifyitems(config, items):
    def runs_here(item):
        return all(_RUNS_HERE.get(mark.name, True) for mark in item.iter_markers())

    config.hook.pytest_deselected(items=[item for item in items if not runs_here(item)])
    items[:] = filter(runs_here, items)


class _Assembler:
    """Runs ptxas beside the tests, once for each distinct text that the mock leaves in a folder."""

    def __init__(self, folder):
        self.folder = folder
        self.pool = ThreadPoolExecutor(max_workers=2)
        self.jobs = {}

    def take_new(self, test):
        for path in self.folder.glob("*.ptx"):
            if path not in self.jobs:
                self.jobs[path] = test, self.pool.submit(assembler_complaints, path)

    def complaints(self):
        self.pool.shutdown()
        return [f"{test}:\n{job.result()}" for test, job in self.jobs.values() if job.result()]


@pytest.fixture(scope="session", autouse=True)
def _assembler(tmp_path_factory):
    assembler = _Assembler(tmp_path_factory.mktemp("ptx"))
    if _ON_MOCK:
        os.environ["MOCK_CUDA_PTX_DIR"] = str(assembler.folder)
    yield assembler
    if complaints := assembler.complaints():
        pytest.fail("\n".join(["ptxas objects to kernels of these tests:", *complaints]), False)


@pytest.fixture(autouse=True)
def _assembles_its_kernels(request, _assembler):
    yield
    _assembler.take_new(request.node.nodeid)


@pytest.fixture(autouse=True)
def _leaves_the_gpu_usable(request):
    """A fault comes to light at the next wait, and would fail every later test too."""
    yield
    if _ON_DRIVER:
        try:
            cuda.synchronize()
        except cuda.CudaAPIError:
            request.session.shouldfail = f"a kernel of {request.node.nodeid} ruined the context"
            raise


def pytest_configure(config):
    # Tests use small grids and NumPy arguments on purpose. test_devices.py checks the warnings.
    config.addinivalue_line("filterwarnings", "ignore::mulga.errors.PerformanceWarning")
