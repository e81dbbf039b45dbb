import os
import shutil

import pytest
from raw_driver import Driver


@pytest.fixture
def unstarted(tmp_path, monkeypatch):
    """A copy of the mock, with a state of its own that a test may ruin."""
    monkeypatch.delenv("MOCK_CUDA_PTX_DIR")  # some of this PTX is wrong on purpose
    monkeypatch.delenv("MOCK_CUDA_CC", raising=False)
    monkeypatch.setenv("MOCK_CUDA_DEVICES", "2")
    monkeypatch.setenv("MOCK_CUDA_INSTRUCTION_LIMIT", "1000000")
    return Driver(shutil.copy(os.environ["NUMBA_CUDA_DRIVER"], tmp_path))


@pytest.fixture
def driver(unstarted):
    return unstarted.start()
