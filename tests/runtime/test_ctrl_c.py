"""SIGINT stops compiled code that would otherwise run for ever."""

import signal
import textwrap
import time

import pytest
from fresh_process import finish, start

LOOPS = {
    "counted": """
        for i in range(n):
            s += np.sqrt(i)
    """,
    "while": """
        while n > 1 and s >= 0.0:
            s = np.sqrt(s + 2.0)
    """,
    "nested": """
        for i in range(n):
            for j in range(i % 5):
                s += np.sqrt(j) * held[j % 2]
    """,
    "speculated": """
        for i in range(n):
            s += 1.0 / np.sqrt(i + 1.0)
    """,
    "allocating": """
        for i in range(n):
            held = np.full(2, held[0] + 1.0)
    """,
    "recursive": """
        s = branch(min(n, 200))
    """,
    "parallel": """
        for i in prange(n):
            s += np.sqrt(i)
    """,
    "parallel while": """
        for i in prange(8):
            x = np.ones(1)
            while n > 1 and x[0] >= 0.0:
                x[0] = np.sqrt(x[0] + i)
            s += x[0]
    """,
}

SCRIPT = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it

@njit
def branch(n):
    return 1.0 if n < 2 else np.sqrt(branch(n - 1) + branch(n - 2))

@njit(parallel={parallel})
def work(n):
    held = np.ones(2)
    s = 0.0
    if n > 1:
        print("started")
{loop}
    return s + held[0]

before = work(1)
try:
    work(2**62)
except KeyboardInterrupt:
    print("interrupted", _core.live_buffers(), work(1) == before)
"""


@pytest.mark.parametrize("name", LOOPS)
def test_interrupt(name):
    loop = textwrap.indent(textwrap.dedent(LOOPS[name]), "    ")
    process = start(SCRIPT.format(loop=loop, parallel="prange" in loop), PYTHONUNBUFFERED=1)
    first_line = process.stdout.readline()
    time.sleep(0.05)  # so that the signal usually finds the loop, not the end of `print`
    process.send_signal(signal.SIGINT)
    assert (first_line, finish(process)) == ("started\n", "interrupted 0 True")
