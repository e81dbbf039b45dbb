"""Set-up that every test shares."""

import gc
import os
import tempfile

import pytest

# Before Mulga is imported: verify the IR after every pass, keep out of the user's cache, and have
# threads even on one core.
_cache = tempfile.TemporaryDirectory(prefix="mulga-tests-")
os.environ["MULGA_CACHE_DIR"] = _cache.name
os.environ["MULGA_NUM_THREADS"] = "4"
os.environ["_MULGA_VERIFY"] = "1"
os.environ.setdefault("MULGA_CUDA_DEVICE", "cpu")
os.environ.pop("MULGA_DISABLE_JIT", None)

from mulga import _core  # noqa: E402


@pytest.fixture(autouse=True)
def _frees_every_buffer():
    before = _core.live_buffers()
    yield
    if _core.live_buffers() != before:
        gc.collect()
    assert _core.live_buffers() <= before
