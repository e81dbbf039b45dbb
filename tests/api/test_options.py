"""The decorator's options, and the environment variables."""

import math
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from mulga import TypingError, errors, float32, njit, prange, types


def total(a):
    s = 0.0
    for i in prange(len(a)):
        s += a[i]
    return s


@pytest.mark.parametrize(
    "options",
    [
        {"nopython": False},
        {"parallel": True},
        {"fastmath": True},
        {"fastmath": {"reassoc", "nsz"}},
        {"nogil": True},
        {"cache": False},
        {"boundscheck": False},
        {"boundscheck": None},
        {"error_model": "numpy"},
        {"inline": "always"},
        {"locals": {"s": "float32"}},
    ],
    ids=", ".join,
)
def test_option_keeps_the_answer(options):
    assert njit(**options)(total)(np.arange(100.0)) == 4950


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"paralel": True}, TypeError, "did you mean 'parallel'"),
        ({"parallel": "yes"}, ValueError, "must be False or True"),
        ({"fastmath": {"quick"}}, ValueError, "unknown fastmath flag 'quick'"),
        ({"fastmath": "nnan"}, ValueError, "set of flags"),
        ({"error_model": "c"}, ValueError, "'python' or 'numpy'"),
        ({"inline": "sometimes"}, ValueError, "'never' or 'always'"),
        ({"locals": ["s"]}, TypeError, "must be a dict"),
    ],
)
def test_bad_option(options, error, message):
    with pytest.raises(error, match=message):
        njit(**options)


def test_fastmath_sets_only_the_given_flags():
    def llvm(fastmath):
        f = njit("(float64, float64)", fastmath=fastmath)(lambda a, b: a * b)
        return f.inspect_llvm(f.signatures[0])

    assert "fmul double" in llvm(False)
    assert "fmul nnan arcp double" in llvm({"nnan", "arcp"})
    assert "fmul fast double" in llvm(True)


def test_boundscheck_off_still_counts_from_the_end():
    get = njit(boundscheck=False)(lambda a, i: a[i])
    view = np.arange(10)[:4]
    assert (get(view, -1), get(view, 6)) == (3, 6)


def test_plain_callee_takes_the_callers_error_model():
    def inverse(x):
        return 1 / x

    assert njit(error_model="numpy")(lambda x: inverse(x))(0.0) == math.inf
    with pytest.raises(ZeroDivisionError):
        njit(lambda x: inverse(x))(0.0)


def test_locals_convert_every_assignment():
    def count(n, x):
        byte = 0
        for _ in range(n):
            byte += 1
        return byte, x

    compiled = njit(locals={"byte": types.uint8, "x": float32})(count)
    assert compiled(300, 0.1) == (44, float(np.float32(0.1)))
    with pytest.raises(TypingError, match="'x' is declared as float32, but is given None"):
        compiled(1, None)
    with pytest.warns(errors.MulgaWarning, match="'bite', which is no variable"):
        njit(locals={"bite": types.uint8})(count)


def test_nogil_lets_another_thread_run():
    @njit(nogil=True)
    def wait_for_flag(flags, spacing):
        flags[0] = 1
        # The compiler cannot tell which element this is, so it reads it again each time.
        for i in range(2**36):
            if flags[1 + (i * spacing) % 2]:
                return True
        return False

    flags = np.zeros(3, np.int64)

    def answer():
        while not flags[0]:
            pass
        flags[1:] = 1

    thread = threading.Thread(target=answer, daemon=True)
    wait_for_flag(np.ones(3, np.int64), 1)
    thread.start()
    assert wait_for_flag(flags, 1)
    thread.join()


def run_python(source, **environment):
    return subprocess.run(
        [sys.executable, "-c", source],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )


def test_disable_jit():
    source = """
import mulga
def f(n): return [i for i in mulga.prange(n)]
print(mulga.njit(f) is f, mulga.jit("void(int64)", parallel=True)(f)(2))
"""
    assert run_python(source, MULGA_DISABLE_JIT="1").stdout == "True [0, 1]\n"


def test_num_threads():
    source = "import mulga; print(mulga.get_num_threads()); mulga.set_num_threads(4)"
    result = run_python(source, MULGA_NUM_THREADS="3")
    assert result.stdout == "3\n"
    assert "must be between 1 and 3" in result.stderr
    assert "must be a whole number" in run_python(source, MULGA_NUM_THREADS="0").stderr
