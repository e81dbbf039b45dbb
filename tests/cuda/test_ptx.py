"""What `compile_ptx` emits."""

import cmath
import math
import re

import pytest
from ptx_tools import assemble

from mulga import cuda, types
from mulga.cuda import _ptx
from mulga.errors import MulgaError

pytestmark = pytest.mark.cpu_device  # nothing is launched, so once is enough

AXPY = "void(float32, float32[::1], float32[::1])"


def axpy(factor, x, y):
    i = cuda.grid(1)
    if i < len(y):
        y[i] += factor * x[i]


def stencil(a, out):
    i, j = cuda.grid(2)
    if 0 < i < a.shape[0] - 1:
        for k in range(j, a.shape[1], cuda.gridsize(2)[1]):
            out[i, k] = 0.5 * a[i, k] + (a[i - 1, k] + a[i + 1, k])


def kernel_computing(expressions, name="kernel"):
    lines = "".join(f"    out[{n}] = {text}\n" for n, text in enumerate(expressions))
    scope = {"math": math, "cmath": cmath}
    exec(f"def {name}(out, x, y, n):\n{lines}", scope)
    return scope[name]


def ptx_computing(expressions, dtype="float64", name="kernel", **options):
    signature = f"void({dtype}[:], {dtype}, {dtype}, int64)"
    return cuda.compile_ptx(kernel_computing(expressions, name), signature, **options)[0]


@pytest.mark.parametrize(
    ("function", "signature", "width"),
    [(axpy, AXPY, 32), (stencil, "void(float64[:, :], float64[:, ::1])", 64)],
)
def test_uses_global_memory_and_fused_multiply_adds(function, signature, width):
    ptx, result = cuda.compile_ptx(function, signature)
    assert result == types.void
    assert len(re.findall(r"\.entry ", ptx)) == 1
    assert f"fma.rn.f{width}" in ptx
    assert set(re.findall(r"\b(?:ld|st)\.(?!param)\w+", ptx)) == {"ld.global", "st.global"}
    assert not re.search(r"\.local|\bcall\b|\btrap\b", ptx)
    assemble(ptx)


def test_float32_kernel_has_no_doubles():
    assert ".f64" not in cuda.compile_ptx(axpy, AXPY)[0]


def test_bounds_checks_are_gone():
    assert len(re.findall(r"\bbra\b", cuda.compile_ptx(axpy, AXPY)[0])) == 1


def test_takes_a_kernel_and_a_tuple_of_types():
    vector = types.float32[::1]
    by_types = cuda.compile_ptx(cuda.jit(axpy), (types.float32, vector, vector))
    assert by_types == cuda.compile_ptx(axpy, AXPY)


@pytest.mark.parametrize("fastmath", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_real_maths_is_linked_in(dtype, fastmath):
    unary = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 expm1 log log2"
    unary += " log10 log1p sqrt cbrt erf erfc gamma lgamma floor ceil trunc"
    binary = "atan2 hypot pow fmod remainder copysign nextafter"
    expressions = [f"math.{name}(x)" for name in unary.split()]
    expressions += [f"math.{name}(x, y)" for name in binary.split()]
    expressions += ["x ** y", "x ** n", "2 ** x", "x % y", "x // y", "round(x)", "math.ldexp(x, n)"]
    ptx = ptx_computing(expressions, dtype, fastmath=fastmath)
    assert ".extern" not in ptx
    assemble(ptx)


def test_integer_and_complex_arithmetic():
    assemble(ptx_computing(["x // y", "x % y", "x ** y", "x << y", "math.gcd(x, y)"], "int64"))
    assemble(ptx_computing(["x * y", "x / y", "abs(x)", "cmath.exp(x)"], "complex128"))


def test_float32_roots_and_quotients_are_exact_without_fastmath():
    ptx = ptx_computing(["math.sqrt(x)", "math.hypot(x, y)", "x / y"], "float32")
    assert "sqrt.rn.f32" in ptx
    assert "div.rn.f32" in ptx
    assert "approx" not in ptx


def test_division_by_a_constant_zero_keeps_the_kernel():
    assert len(re.findall(r"st\.global", ptx_computing(["x // 0", "x"], "int64"))) == 2


@pytest.mark.parametrize("name", ["κέρνελ", "_", "sin", "__nv_sin", "WARP_SZ"])
def test_odd_names(name):
    assemble(ptx_computing(["math.sin(x)"], name=name))


def test_lambda():
    assemble(cuda.compile_ptx(lambda a: None, "void(float64[:])")[0])


@pytest.mark.parametrize(
    ("cc", "target", "architecture"),
    [(None, 75, 75), ((6, 1), 61, 75), ((8, 6), 86, 86), ((9, 0), 90, 90), ((9, 7), 90, 90)],
)
def test_compute_capability(cc, target, architecture):
    ptx = ptx_computing(["math.exp(x)"], cc=cc)
    assert f".target sm_{target}\n" in ptx
    assemble(ptx, f"sm_{architecture}")


@pytest.mark.parametrize(("cc", "error"), [((5, 2), ValueError), (75, TypeError)])
def test_bad_compute_capability(cc, error):
    with pytest.raises(error, match="cc must be"):
        cuda.compile_ptx(axpy, AXPY, cc=cc)


def test_only_maths_needs_libdevice(monkeypatch):
    monkeypatch.setattr(_ptx, "_toolkits", tuple)
    assert "sqrt.rn.f64" in ptx_computing(["math.sqrt(x)"])
    with pytest.raises(MulgaError, match="pip install nvidia-cuda-nvcc"):
        ptx_computing(["math.exp(x)"])
