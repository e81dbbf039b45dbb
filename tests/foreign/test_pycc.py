"""Modules that are compiled ahead of time."""

import collections
import ctypes
import pickle
import subprocess
import sys
import textwrap
import traceback

import numpy as np
import pytest
import scipy.special
from oracle import assert_same, outcome

from mulga import TypingError, from_dtype, njit, objmode, prange, types
from mulga.pycc import CC

TABLE = np.arange(5000.0)
POINT = np.dtype([("x", "f8"), ("tag", "i2")])
cc = CC("built")


class Negative(ValueError):
    pass


@cc.export("scale", "f8(f8, i4)")
def scale(x, by=2):
    """Multiplies."""
    if x < 0:
        raise Negative(f"{x} is negative")
    return x * by + TABLE[by]


@cc.export("waves", "f8[:](f8[:], UniTuple(f8, 2))")
def waves(a, band):
    return np.sort(np.exp(-a) * np.sin(a * band[0]) + band[1])


@cc.export("total", "f8(f8[:, ::1])", parallel=True)
def total(a):
    result = 0.0
    for i in prange(len(a)):
        a[i, 0] = 1
        result += a[i].sum()
    return result


@cc.export("solve", "f8[:](f8[:, ::1], f8[::1])")
def solve(a, b):
    try:
        return np.linalg.solve(a @ a, b)
    except np.linalg.LinAlgError as error:
        raise ArithmeticError("no solution") from error


@cc.export("draw", (types.int64,))
def draw(seed):
    np.random.seed(seed)
    return np.random.random(2), np.random.default_rng(seed).gamma(2.0)


@cc.export("grow", (types.List(types.int64), from_dtype(POINT)[::1]))
@njit
def grow(items, points):
    items.append(points[0]["tag"])
    return [item / 2 for item in items]


Words = collections.namedtuple("Words", "count last")


@cc.export("words", (types.unicode_type,))
def words(text):
    counts = {word: len(word) for word in text.upper().split()}
    return Words(len(counts), f"{text.split()[-1]}: {counts['É'] / 3:.2f}")


CALLS = [
    ("words", ("a é a ü",)),
    ("words", ("a",)),
    ("scale", (1.5, 3)),
    ("scale", (np.float32(2),)),
    ("scale", (-1, 3)),
    ("scale", (1, 5000)),
    ("waves", (np.linspace(0, 3, 100), (2, 0.5))),
    ("waves", (np.broadcast_to(1.0, 3), (2, 0.5))),
    ("total", (np.arange(600.0).reshape(200, 3),)),
    ("solve", (np.array([[2.0, 1], [1, 3]]), np.ones(2))),
    ("solve", (np.zeros((2, 2)), np.ones(2))),
    ("draw", (7,)),
    ("grow", ([1, 2], np.array([(0.5, 9)], POINT))),
]

_WITHOUT_MULGA = """
import pickle, sys
sys.modules["mulga"] = None
import built

def outcome(name, args):
    try:
        return getattr(built, name)(*args), args
    except Exception as error:
        return error, args

pickle.dump([outcome(*call) for call in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
assert not any("_core.cpython" in line and "mulga" in line for line in open("/proc/self/maps"))
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    cc.output_dir = tmp_path_factory.mktemp("pycc")
    cc.compile()
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(cc.output_dir)
        yield __import__("built")


def test_it_runs_without_mulga(built):
    calls = pickle.dumps(CALLS)
    command = [sys.executable, "-c", _WITHOUT_MULGA]
    run = subprocess.run(command, input=calls, capture_output=True, cwd=cc.output_dir)
    assert run.returncode == 0, run.stderr.decode()
    for got, (name, args) in zip(pickle.loads(run.stdout), pickle.loads(calls), strict=True):
        want = outcome(getattr(globals()[name], "py_func", globals()[name]), *args)
        if isinstance(want[0], Negative):
            assert type(got[0]) is built.Negative and isinstance(got[0], ValueError)
        elif name == "grow":
            assert got[0] == want[0] and got[1][0] == [1, 2, 9]
        else:
            assert_same(got, want, ulps=8)


def test_its_functions_are_like_python_ones(built):
    assert built.scale(by=1, x=2) == scale(2, 1)
    assert built.scale.__doc__ == "Multiplies."
    assert pickle.loads(pickle.dumps(built.scale)) is built.scale
    with pytest.raises(built.Negative, match=r"-1\.0 is negative") as caught:
        built.scale(-1)
    assert "raise Negative" in traceback.extract_tb(caught.value.__traceback__)[-1].line


@pytest.mark.parametrize(
    ("name", "args", "error", "message"),
    [
        ("scale", (), TypeError, r"scale\(\) missing 1 required"),
        ("scale", (1, 2.5), TypeError, "argument 'by' must be int32, not float64"),
        ("scale", (1, 2**40), OverflowError, "does not fit in int32"),
        ("scale", (object(),), TypeError, "not object"),
        ("words", ({1: [2]},), TypeError, "argument 'text' must be"),
        ("waves", (np.ones(2, "f4"), (1, 1)), TypeError, "argument 'a' must be"),
        ("waves", (np.ma.ones(2), (1, 1)), TypeError, "MaskedArray"),
        ("waves", (np.ones(2), (1,)), TypeError, "argument 'band' must be"),
        ("total", (np.ones((2, 4))[:, ::2],), TypeError, "argument 'a' must be"),
        ("total", (np.broadcast_to(np.ones((1, 1)), (1, 1)),), TypeError, "readonly"),
        ("grow", ([1.5], np.zeros(1, POINT)), TypeError, "argument 'items' must be"),
    ],
)
def test_arguments_are_checked(built, name, args, error, message):
    with pytest.raises(error, match=message):
        getattr(built, name)(*args)


GENERATOR = np.random.default_rng(0)
C_SINE = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(("sin", ctypes.CDLL("libm.so.6")))


def interprets(x):
    with objmode():
        print(x)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: C_SINE(x), "a C function cannot be used"),
        (lambda x: GENERATOR.random(), "a global Generator cannot be used"),
        (lambda x: scipy.special.j0(x), "j0"),
        (interprets, "an objmode block cannot be used"),
    ],
)
def test_refusals(function, message, tmp_path):
    other = CC("refused")
    other.output_dir = tmp_path
    other.export("f", "(f8,)")(function)
    with pytest.raises(TypingError, match=message):
        other.compile()
    assert not list(tmp_path.iterdir())


def test_processors(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def build(name, target_cpu):
        other = CC(name)
        other.output_dir, other.target_cpu = tmp_path, target_cpu
        other.export("f", "f8(f8)")(lambda x: x + 1)
        other.compile()
        return __import__(name)

    assert build("for_host", "host").f(1) == 2
    with pytest.raises(ValueError, match="target_cpu must be"):
        build("unknown", "pentium")
    # No processor has the extensions of both.
    with pytest.raises(ImportError, match="this processor lacks"):
        build("for_amd", "bdver2"), build("for_intel", "sapphirerapids")


def test_setuptools(tmp_path):
    (tmp_path / "package").mkdir()
    (tmp_path / "package" / "__init__.py").touch()
    source = """
        from mulga.pycc import CC
        cc = CC("fast")
        cc.export("double", "i8(i8)")(lambda x: 2 * x)
    """
    setup = """
        from setuptools import setup
        from package.source import cc
        setup(name="package", packages=["package"], ext_modules=[cc.distutils_extension()])
        from package.fast import double
        assert double(4) == 8
    """
    (tmp_path / "package" / "source.py").write_text(textwrap.dedent(source))
    (tmp_path / "setup.py").write_text(textwrap.dedent(setup))
    command = [sys.executable, "setup.py", "build_ext", "--inplace"]
    run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert run.returncode == 0, run.stderr
