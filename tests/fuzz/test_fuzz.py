"""A few seeds of the generators in this folder, and the driver's own workings."""

import os

import fuzz
import numpy as np
import pytest
from shrink import shrink

from mulga import _core, njit


@pytest.fixture(scope="module")
def worker():
    with fuzz.Worker() as worker:
        yield worker


@pytest.mark.parametrize("seed", range(100))
def test_language_program(worker, seed):
    report = fuzz.check(worker, "language", seed)
    assert report is None, report


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("generator", ["guarded", "lanes"])
def test_loop_program(worker, generator, seed):
    report = fuzz.check(worker, generator, seed)
    assert report is None, report


def test_the_driver_outlives_a_crash(worker):
    source = "import os\nos.kill(os.getpid(), 9)"
    assert worker.run("language", 0, source, "").kind == "a crash"
    assert worker.run("language", 0, None, "") is None


def test_a_difference_is_reported(worker):
    source = "def f(*arguments):\n    return 2**62 * (arguments[0] + 100)"
    assert worker.run("language", 0, source, "").kind == "a wrong answer"


def test_shrinking_keeps_only_what_fails():
    source = "def f(a):\n  b = 2\n  for i in a:\n    if i:\n      b += abs(a.bad + 1)\n  return b"
    assert shrink(source, lambda text: ".bad" in text, 60) == "def f(a):\n    b += a.bad"


@pytest.mark.parametrize(("skipped", "buffers"), [("", 1), ("lanes,fuse", 2), ("all", 2)])
def test_skipping_passes(monkeypatch, skipped, buffers):
    monkeypatch.setitem(os.environ, "_MULGA_SKIP", skipped)
    compiled, a = njit(lambda a: a * 2 + 1), np.arange(5000)
    assert np.array_equal(compiled(a), a * 2 + 1)
    before = _core.total_buffers()
    compiled(a)
    assert _core.total_buffers() - before == buffers


def test_a_needed_pass_cannot_be_skipped(monkeypatch):
    monkeypatch.setitem(os.environ, "_MULGA_SKIP", "refcounts")
    with pytest.raises(Exception, match="'refcounts', which is no optional pass"):
        njit(lambda: 1)()
