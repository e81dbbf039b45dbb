"""The clocks of the `time` module."""

import time

import pytest

from mulga import njit


@pytest.mark.parametrize("unit", ["", "_ns"])
@pytest.mark.parametrize("name", "time monotonic perf_counter process_time thread_time".split())
def test_compiled_code_reads_the_interpreters_clock(name, unit):
    clock = getattr(time, name + unit)
    read = njit(lambda: (clock(), clock()))
    read()
    readings = [clock(), *read(), clock()]
    assert readings == sorted(readings)
    assert {type(reading) for reading in readings} == {int if unit else float}


def test_a_loop_reads_the_clock_each_time():
    @njit
    def wait_for_tick():
        start = time.perf_counter_ns()
        while (now := time.perf_counter_ns()) == start:
            pass
        return now - start

    assert wait_for_tick() > 0
