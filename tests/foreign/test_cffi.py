"""cffi's functions, pointers and types."""

import importlib
import math
import shutil

import cffi
import numpy as np
import pytest
from oracle import check

from mulga import TypingError, carray, cffi_support, cfunc, njit, types

ffi = cffi.FFI()
ffi.cdef("""
    double sin(double);
    double modf(double, double *);
    void *memset(void *, int, size_t);
    int printf(const char *, ...);
    typedef struct { int id; double values[2]; } sample;
    typedef struct { double real, imag; } pair;
""")
libc = ffi.dlopen(None)


def test_functions_and_buffers():
    def f(a, x):
        libc.memset(ffi.from_buffer(a), 0, 8)
        return libc.sin(x)

    compiled = check(f, (np.ones(3), 0.5))
    with pytest.raises(ValueError, match="not contiguous"):
        compiled(np.ones(4)[::2], 0.5)
    whole = ffi.new("double *")
    assert njit(lambda modf, p: (modf(2.5, p), p[0]))(libc.modf, whole) == (0.5, 2.0)
    with pytest.raises(TypingError, match=r"\.\.\.\)' is not supported"):
        njit(lambda: libc.printf(None))()


def test_callbacks_both_ways():
    halve = ffi.callback("float(short)", lambda x: x / 2)
    assert njit(lambda x: halve(x))(-3) == -1.5
    assert cfunc("f8(f8, CPointer(i4))")(lambda x, p: x * p[0]).cffi(2, ffi.new("int *", 4)) == 8


def test_structs_as_records():
    signature = cffi_support.map_type(ffi.typeof("double(*)(sample *, size_t)"), True)

    @cfunc(signature)
    def total(pointer, count):
        samples = carray(pointer, count)
        return samples[0].id + samples[1].values[1] + pointer[1].id

    samples = ffi.new("sample[2]", [(1, (2, 3)), (4, (5, 6))])
    assert total.cffi(samples, 2) == 11
    cffi_support.register_type(ffi.typeof("pair"), types.complex128)
    assert njit(lambda p: p[0])(ffi.new("pair *", (1, 2))) == 1 + 2j


@pytest.mark.skipif(shutil.which("cc") is None, reason="needs a C compiler")
def test_a_compiled_module(tmp_path, monkeypatch):
    builder = cffi.FFI()
    builder.cdef("void scale(double *, int, double); double cos(double);")
    source = (
        "#include <math.h>\nvoid scale(double *a, int n, double by) { while (n--) a[n] *= by; }"
    )
    builder.set_source("own_library", source, extra_compile_args=["-O0", "-g0"], libraries=["m"])
    builder.compile(str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("own_library")
    cffi_support.register_module(module)
    a = np.arange(3.0)
    njit(lambda a: module.lib.scale(module.ffi.from_buffer(a), len(a), 2))(a)
    assert a.tolist() == [0, 2, 4]
    assert njit(lambda function: function(1.0))(module.lib.cos) == math.cos(1)
