"""Whole-array operations that are interrupted, run out of memory or raise."""

import signal
import traceback

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

from mulga import njit, typeof

ENDLESS = np.broadcast_to(1.0, (2**24, 2**23))


def fill(a):
    a[...] = 1.0


def flip_in_place(a):
    a[...] = a[::-1, ::-1] + 1


def endless_target():
    return as_strided(np.zeros(2**23), (2**22, 2**22), (8, 8))


@pytest.fixture
def alarm():
    """Has a timer's signal raise as Ctrl-C does."""
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    yield lambda: signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, previous)


@pytest.mark.parametrize("parallel", [False, True])
@pytest.mark.parametrize(
    "function",
    [
        lambda a: (a * 2).sum(),
        lambda a: a[:64].argmax(axis=1) + a.argmax(),
        lambda a: (a > 1).any(),
        lambda a: a[a > 2].sum(),
        fill,
    ],
)
def test_interrupt(function, parallel, alarm):
    a = endless_target() if function is fill else ENDLESS
    compiled = njit((typeof(a),), parallel=parallel)(function)
    alarm()
    with pytest.raises(KeyboardInterrupt):
        compiled(a)


def test_no_memory_for_a_result():
    with pytest.raises(MemoryError):
        njit(lambda a: (np.sort(a[0, :99]), a + 1))(ENDLESS)
    with pytest.raises(ValueError, match="too big"):
        njit(lambda a: (a[:, :, None] + a[:, None, :]).sum())(ENDLESS)


def test_no_memory_for_an_overlap():
    a = endless_target()
    with pytest.raises(MemoryError):
        njit(flip_in_place)(a)
    assert not a[0].any()


def pick(a, indices):
    return a[indices]


def picks_then_sums(a, indices):
    picked = pick(a, indices)
    doubled = picked * 2
    return doubled.sum()


@pytest.mark.parametrize("parallel", [False, True])
def test_a_fused_error_keeps_its_lines(parallel):
    with pytest.raises(IndexError, match="index 5 is out of bounds") as caught:
        njit(parallel=parallel)(picks_then_sums)(np.ones(5), np.arange(10**5) % 6)
    lines = [frame.line for frame in traceback.extract_tb(caught.value.__traceback__)]
    assert lines[1:] == ["picked = pick(a, indices)", "return a[indices]"]
