"""The dispatcher's attributes, settings and small functions that libraries take from Numba."""

import warnings

import numpy as np
import pytest

import mulga
from mulga import TypingError, config, errors, float64, int64, njit, prange


def compiled_from(source, **names):
    namespace = {"njit": njit, "mulga": mulga, "__name__": "made_by_exec", **names}
    exec(source, namespace)
    return namespace


def test_targetoptions_apply_from_the_next_compile():
    cancel = njit(fastmath={"nsz"})(lambda x, y: (x - y) + y)
    assert cancel.targetoptions == {"nopython": True, "boundscheck": None, "fastmath": {"nsz"}}
    assert cancel(1.0, np.inf) != 1.0
    cancel.targetoptions["fastmath"] = {"reassoc", "nsz"}
    assert cancel(1.0, np.inf) != 1.0
    cancel.recompile()
    assert cancel(1.0, np.inf) == 1.0
    assert njit(**cancel.targetoptions)(cancel.py_func)(1.0, np.inf) == 1.0

    with pytest.raises(ValueError, match="unknown fastmath flag"):
        cancel.targetoptions.update(fastmath={"quick"})
    assert cancel.targetoptions.pop("fastmath") == {"reassoc", "nsz"}
    cancel.recompile()
    assert cancel(1.0, np.inf) != 1.0


@pytest.mark.parametrize("signature", ["", "'int64(int64)'"])
def test_recompile_reads_the_globals_again(signature):
    source = f"@njit({signature})\ndef f(n):\n    return K if n == 0 else K + f(n - 1)"
    names = compiled_from(source, K=1)
    f = names["f"]
    assert f(2) == 3
    names["K"] = 10
    assert f(2) == 3
    f.recompile()
    names["K"] = 100
    assert (f(2), f.signatures) == (30, [(int64,)])


def test_failed_recompile_keeps_declared_signatures_working():
    names = compiled_from("@njit('float64(float64)')\ndef f(x):\n    return x + K", K=1)
    del names["K"]
    with pytest.raises(TypingError, match="'K' is not defined"):
        names["f"].recompile()
    assert names["f"](1) == 2.0


def test_disable_compile_converts_arguments():
    double = njit(lambda x: x * 2)
    with pytest.raises(ValueError, match="not been compiled"):
        double.disable_compile()
    double(1.5)
    double.disable_compile()
    assert repr(double(2)) == "4.0"
    with pytest.raises(TypeError, match="No matching definition"):
        double(np.ones(2))
    double.disable_compile(False)
    assert double(np.ones(2)).tolist() == [2, 2]


def test_overloads_and_cache_statistics():
    def shifted(x):
        return x + 0.3125

    first, second = njit(cache=False)(shifted), njit(shifted)
    assert first.stats.cache_path is None
    first.enable_caching()
    assert first(1) == second(1)
    assert (first.stats.cache_hits, first.stats.cache_misses) == ({}, {(int64,): 1})
    assert (second.stats.cache_hits, second.stats.cache_misses) == ({(int64,): 1}, {})
    assert first.overloads[int64,].signature == float64(int64)


@pytest.mark.parametrize(
    "options",
    [
        {"debug": True, "forceinline": True, "no_cpython_wrapper": True, "_nrt": False},
        {"parallel": {"fusion": False}, "inline": lambda expression, caller, callee: True},
    ],
)
def test_other_options_of_numba(options):
    assert njit(**options)(lambda x: x + 1)(1) == 2


def test_jit_module_takes_only_the_modules_own_plain_functions():
    source = """
from os.path import join
def inner(x): return 1 / x
@njit
def own(x): return 1 / x
def outer(x): return inner(x) + 1
mulga.jit_module(error_model="numpy")
def later(x): return x
"""
    names = compiled_from(source)
    compiled = [name for name, value in names.items() if hasattr(value, "py_func")]
    assert compiled == ["inner", "own", "outer"]
    assert names["outer"](0) == np.inf
    with pytest.raises(ZeroDivisionError):
        names["own"](0)


def test_config_takes_effect(monkeypatch, tmp_path):
    def same(x):
        return x

    monkeypatch.setenv("MULGA_CACHE_DIR", config.CACHE_DIR)
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    assert njit(same)(1) == 1
    assert len(list(tmp_path.iterdir())) == 1
    monkeypatch.setattr(config, "DISABLE_JIT", 1)
    assert njit(same) is same
    assert config.NUMBA_NUM_THREADS == mulga.get_num_threads() == 4
    with pytest.raises(ValueError, match="from 1 to"):
        config.NUMBA_NUM_THREADS = 0
    assert mulga.threading_layer() == "mulga"


def test_numbas_names_for_errors_and_warnings():
    with pytest.raises(errors.NumbaError):
        njit(lambda: np.no_such_function())()
    assert errors.NumbaTypeError("no", loc=None).msg == "no"

    @njit(parallel=True)
    def running_total(a):
        total = 0.0
        for i in prange(len(a)):
            total += a[i]
            a[i] = total

    with warnings.catch_warnings(), pytest.raises(errors.NumbaParallelSafetyWarning):
        warnings.simplefilter("error", errors.NumbaWarning)
        running_total(np.ones(3))


@njit(parallel=True)
def sum_and_inner_size(a):
    total = 0.0
    inner_size = 0
    for i in prange(len(a)):
        total += a[i]
        inner_size += mulga.get_parallel_chunksize()
    return total, inner_size


def test_chunk_size_decides_how_a_reduction_is_split():
    a = np.random.default_rng(0).normal(size=60) * 10.0 ** np.arange(-30, 30)[::-1] % 7
    for size in (1, 4, 15, 100):
        expected = np.cumsum([np.cumsum(a[i : i + size])[-1] for i in range(0, 60, size)])[-1]
        with mulga.parallel_chunksize(size):
            assert sum_and_inner_size(a) == (expected, 0)
            assert mulga.get_parallel_chunksize() == size
    assert mulga.get_parallel_chunksize() == 0


def test_chunk_size_from_compiled_code():
    @njit
    def swap(size):
        old = mulga.set_parallel_chunksize(size)
        return old, mulga.get_parallel_chunksize()

    assert (swap(7), swap(0)) == ((0, 7), (7, 0))
    for setter in (swap, mulga.set_parallel_chunksize):
        with pytest.raises(ValueError, match="non-negative"):
            setter(-1)


def test_chunk_size_block_in_compiled_code():
    @njit(parallel=True)
    def total_of(a, count):
        total = 0.0
        with mulga.parallel_chunksize(3):
            for i in prange(count):
                total += a[i]
        return total, mulga.get_parallel_chunksize()

    a = np.array([1e20, 0, 0, -1e20, 1, 1])
    assert total_of(a, 6) == (0.0, 0)  # in one chunk, it would be 2
    with pytest.raises(IndexError):
        total_of(a, 7)
    assert mulga.get_parallel_chunksize() == 0


def test_signatures_of_an_inlined_function_do_not_bind_compiled_callers():
    first = njit("int32(int32[:])", inline="always")(lambda a: a[0])
    assert njit(lambda a: first(a))(np.array([2.5])) == 2.5
    with pytest.raises(TypeError, match="No matching definition"):
        first(np.array([2.5]))


def test_recompile_for_arguments_of_every_kind():
    size = njit(lambda x: len(x))
    values = ["text", b"x", [1.0], {1: 2}, {3}, mulga.typed.List([1, 2]), (size, None, np.ones(1))]
    before = list(map(size, values)), size.signatures
    size.recompile()
    assert (list(map(size, values)), size.signatures) == before
