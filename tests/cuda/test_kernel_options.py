"""The PTX for the options and the language's constructs, and printing and errors on a GPU."""

import math
import re

import numpy as np
import pytest
from ptx_tools import assemble

from mulga import TypingError, cuda, float32, typeof, types

VECTORS = "(float32[::1], int64[::1])"


def everything(a, counts):
    i = cuda.grid(1)
    tile, rest = cuda.shared.array(32, float32), cuda.shared.array(0, float32)
    tile[cuda.laneid] = rest[i] = math.sin(a[i]) / a[0]
    cuda.syncthreads()
    cuda.atomic.max(a, 0, cuda.shfl_down_sync(cuda.activemask(), tile[0], 1))
    cuda.atomic.add(counts, cuda.syncthreads_count(i), cuda.match_all_sync(-1, i)[0])
    cuda.threadfence_system()
    cuda.nanosleep(cuda.brev(i))
    cuda.cg.this_grid().sync()
    print(i, cuda.fp16.hfma(a[1], a[2], cuda.ldcv(a, 3)))


def tiled_product(a, b, out):
    left, right = cuda.shared.array((16, 16), float32), cuda.shared.array((16, 16), float32)
    column, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    total = cuda.local.array(1, float32)
    total[0] = 0
    for start in range(0, a.shape[1], 16):
        left[y, x], right[y, x] = a[row, start + x], b[start + y, column]
        cuda.syncthreads()
        for k in range(16):
            total[0] += left[y, k] * right[k, x]
        cuda.syncthreads()
    out[row, column] = total[0]


def memory_instructions(ptx):
    return set(re.findall(r"\b(?:ld|st|atom)\.(?!param)\w+", ptx))


@pytest.mark.parametrize("cc", [(6, 0), (6, 1), (7, 0), (7, 5), (8, 0), (8, 9), (9, 0), (12, 0)])
def test_the_whole_language_on_each_architecture(cc):
    ptx, _ = cuda.compile_ptx(everything, VECTORS, cc=cc)
    assert ("match.all" in ptx) == ("nanosleep" in ptx) == (cc >= (7, 0))
    assemble(ptx, f"sm_{max(10 * cc[0] + cc[1], 75)}")


def test_a_tiled_product_stays_out_of_local_memory():
    ptx, _ = cuda.compile_ptx(tiled_product, (float32[:, ::1],) * 3)
    assert memory_instructions(ptx) == {"ld.global", "st.global", "ld.shared", "st.shared"}
    assert ptx.count("fma.rn.f32") % 16 == 0
    assert "mul.f32" not in ptx and ".local" not in ptx
    assemble(ptx)


def test_fields_of_records_move_whole():
    def push(particles):
        particle = particles[cuda.grid(1)]
        particle.place += particle.speed

    particles = np.zeros(1, [("place", "f8"), ("speed", "f4"), ("kind", "i4")])
    ptx, _ = cuda.compile_ptx(push, (typeof(particles),))
    assert sorted(re.findall(r"(ld|st)\.global\.\w(\d+)", ptx)) == [
        ("ld", "32"),
        ("ld", "64"),
        ("st", "64"),
    ]


@pytest.mark.driver_device
def test_misaligned_records_are_refused():
    @cuda.jit
    def kernel(records):
        records[0].a = 1

    records = cuda.device_array(9, "u1")[1:].view([("a", "f8")])
    with pytest.raises(ValueError, match="multiple of 8 bytes"):
        kernel[1, 1](records)


def test_a_histogram_uses_native_atomics():
    def histogram(a, counts):
        bins = cuda.shared.array(64, "u4")
        cuda.atomic.add(bins, int(a[cuda.grid(1)]), 1)
        cuda.atomic.sub(a, 0, bins[cuda.threadIdx.x])

    ptx, _ = cuda.compile_ptx(histogram, VECTORS)
    assert re.search(r"atom\S*\.shared\.add\.u32", ptx)
    assert re.search(r"atom\S*\.global\.add\.f32", ptx)
    assert "cas" not in ptx


@pytest.mark.parametrize("call", ["cuda.syncthreads()", "cuda.syncwarp()", "cuda.threadfence()"])
def test_waiting_is_not_duplicated_and_loads_stay_on_their_side(call):
    scope = {"cuda": cuda}
    exec(
        f"def wait():\n    {call}\n"
        "def kernel(a, n):\n"
        "    cells = cuda.shared.array(4, 'f4')\n"
        "    is_first = cuda.threadIdx.x == 0\n"
        "    if is_first:\n        cells[1] = a[0]\n"
        "    before = cells[1]\n"
        "    wait()\n"
        "    if is_first:\n        a[1] = 0\n"
        "    a[2] = cells[1] - before\n",
        scope,
    )
    ptx, _ = cuda.compile_ptx(scope["kernel"], VECTORS)
    parts = re.split(r"\b(?:bar|barrier|membar|fence)\.", ptx)
    assert ["ld.shared" in part for part in parts] == [True, True]


def test_fastmath():
    exact, fast = (cuda.compile_ptx(everything, VECTORS, fastmath=f)[0] for f in (False, True))
    for instruction in ("sin.approx.ftz.f32", "div.approx.ftz.f32"):
        assert instruction in fast and instruction not in exact
    assemble(fast)


@pytest.mark.parametrize(
    ("options", "directives"),
    [
        ({"max_registers": 40}, [".maxnreg 40"]),
        ({"launch_bounds": 128}, [".maxntid 128"]),
        ({"launch_bounds": (128, 2, 4)}, [".maxntid 128", ".minnctapersm 2", ".maxclusterrank 4"]),
        ({"debug": True, "opt": False}, ["mulga_error"]),
    ],
)
def test_directives(options, directives):
    plain, ptx = (cuda.compile_ptx(everything, VECTORS, cc=(9, 0), **o)[0] for o in ({}, options))
    assert all(directive in ptx and directive not in plain for directive in directives)
    assemble(ptx, "sm_90")


def test_lineinfo_covers_device_functions_in_other_files():
    scope = {}
    exec(compile("\n\ndef double(a):\n    a[1] *= 2", 'δ "odd".py', "exec"), scope)
    double = scope["double"]
    ptx, _ = cuda.compile_ptx(lambda a, n: double(a), VECTORS, lineinfo=True)
    number = re.search(r'\.file\s+(\d+) "\? \?odd\?\.py"', ptx)[1]
    assert re.search(rf"\.loc\s+{number} 4 ", ptx)
    assemble(ptx)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"max_registers": 0}, ValueError),
        ({"max_registers": "8"}, TypeError),
        ({"launch_bounds": (1, 1, 1, 1)}, ValueError),
        ({"debug": "yes"}, ValueError),
        ({"boundscheck": True}, TypeError),
    ],
)
def test_bad_options(options, error):
    with pytest.raises(error, match=next(iter(options))):
        cuda.jit(**options)


def scaled(x, n):
    return x * n


def test_device_function_in_both_abis():
    ptx, result = cuda.compile(scaled, "(float32, float32)", abi_info={"abi_name": "times"})
    assert result == types.float32
    assert re.search(r"\.visible \.func\s+\(\.param \.b32 \w+\) times\(", ptx)
    assert ptx.count(".param .b32 times_param") == 2
    assemble(ptx)
    ptx, result = cuda.compile_ptx_for_current_device(scaled, "float64(int8, int8)", device=True)
    assert result == types.float64
    assert ".param .b64 scaled_param_0" in ptx and ".entry" not in ptx


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"device": False}, NotImplementedError),
        ({"abi": "fortran"}, NotImplementedError),
        ({"output": "ltoir"}, NotImplementedError),
        ({"abi_info": {"abi_name": "a.b"}}, ValueError),
    ],
)
def test_bad_requests_to_compile(options, error):
    with pytest.raises(error):
        cuda.compile(scaled, "(float32, float32)", **options)


def test_inspection():
    kernel = cuda.jit(tiled_product, max_registers=48)
    kernel.compile((float32[:, ::1],) * 3)
    (signature,) = kernel.signatures
    assert kernel.inspect_asm() == {signature: kernel.inspect_asm(signature)}
    assert ".maxnreg 48" in kernel.inspect_asm(signature)
    assert "define ptx_kernel void" in kernel.inspect_llvm(signature)


def test_declared_functions():
    halve = cuda.declare_device("halve", "float32(float32, int8)")
    fill = cuda.declare_device("fill", "void(float32[::1])", abi="c")

    def kernel(a, n):
        a[0] = halve(a[0], n[0])
        fill(a)

    ptx, _ = cuda.compile_ptx(kernel, VECTORS)
    declared = re.findall(r"\.extern \.func\s+(\(.*?\))?\s*(\w+)\s*\((.*?)\)", ptx, re.DOTALL)
    assert [(bool(r), name, re.findall(r"\.b(\d+)", p)) for r, name, p in declared] == [
        (True, "halve", ["64", "32", "32"]),
        (False, "fill", ["64"]),
    ]
    with pytest.raises(TypingError, match=r"halve\(\) takes \(float32, int8\)"):
        cuda.compile(lambda x: halve(x), "(float32,)")
    with pytest.raises(TypeError, match="cannot take or return complex64"):
        cuda.declare_device("f", "complex64(float32)")


@pytest.mark.driver_device
def test_print_on_a_gpu(capfd):
    @cuda.jit
    def kernel(a, n):
        print("100%", n, a[0], n > 0, (np.uint64(n), None), 1 - 2j, sep="|")
        print(f"{n:4d} and {a[0]:+.2e}{n}", end="!\n")

    kernel[1, 1](cuda.to_device(np.float32([1.5])), -1)
    cuda.synchronize()
    assert capfd.readouterr().out.splitlines() == [
        "100%|-1|1.500000|False|(18446744073709551615, None)|(1.000000-2.000000j)",
        "  -1 and +1.50e+00-1!",
    ]


@pytest.mark.parametrize(
    "function", [lambda a: print(a), lambda a: print(f"{a[0]:>5}"), lambda a: print(*(a[0],) * 33)]
)
def test_what_a_gpu_cannot_print(function):
    with pytest.raises(TypingError, match=r"a GPU (cannot print|prints at most)"):
        cuda.compile_ptx(function, "(float64[:],)")


@pytest.mark.parametrize(
    ("case", "error", "message"),
    [
        (0, IndexError, "index 9 is out of bounds for axis 0 with size 4"),
        (1, ZeroDivisionError, "by zero"),
        (2, ValueError, "thread 3 objects"),
        (3, IndexError, "index -5 is out of bounds"),
    ],
)
def test_debug_reports_errors_and_recovers(case, error, message):
    @cuda.jit(debug=True)
    def kernel(a, case):
        i = cuda.threadIdx.x
        if i == 3 and cuda.blockIdx.x == 1:
            if case == 0:
                a[3 * i] = 1
            elif case == 1:
                a[0] = i // (i - 3)
            elif case == 2:
                raise ValueError(f"thread {i} objects")
            elif case == 3:
                cuda.atomic.add(a, -i - 2, 1)
            a[1] = 1

    a = np.zeros(4)
    with pytest.raises(error, match=rf"(?s){message}.*block \(1, 0, 0\), thread \(3, 0, 0\)"):
        kernel[2, 4](a, case)
    kernel[2, 4](a, 4)
    assert a.tolist() == [0, 1, 0, 0]
