"""`import numba` resolving to Mulga, and the command line. Each needs a process of its own."""

import os
import subprocess
import sys
import textwrap

import pytest

import mulga


def python(*arguments, status=0, cwd=None, **variables):
    environment = {name: text for name, text in os.environ.items() if "NUM_THREADS" not in name}
    done = subprocess.run(
        [sys.executable, *map(textwrap.dedent, arguments)],
        env=environment | {name: str(value) for name, value in variables.items()},
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return (done.stderr if status else done.stdout).strip()


def run(*arguments, **options):
    return python("-m", "mulga", "run", *arguments, **options)


def test_script_and_its_children_get_mulga(tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "sitecustomize.py").write_text("IS_THEIRS = True")
    (tmp_path / "job.py").write_text(
        textwrap.dedent("""
        import multiprocessing, os, subprocess, sys, sysconfig
        assert "numpy" not in sys.modules and sys.modules["sitecustomize"].IS_THEIRS
        # As pytest does for an installed package: the real Numba is now first on the path.
        sys.path.insert(0, sysconfig.get_path("purelib"))
        os.environ["NUMBA_NUM_THREADS"] = "3"
        import numba

        def describe(x):
            square = numba.njit(lambda x: x * x)
            return square(x), type(square).__module__, numba.get_num_threads()

        if __name__ == "__main__":
            print(sys.argv[1:], sys.warnoptions, describe(2))
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(pool.apply(describe, (3,)))
        """)
    )
    command = ("-W", "error", "-Bm", "mulga", "run", "job.py", "-x", "a b")
    assert python(*command, cwd=tmp_path, PYTHONPATH=tmp_path / "theirs").splitlines() == [
        "['-x', 'a b'] ['error'] (4, 'mulga._dispatcher', 3)",
        "(9, 'mulga._dispatcher', 3)",
    ]


def test_module_keeps_its_exit_status(tmp_path):
    (tmp_path / "tool.py").write_text("import sys, numba\nsys.exit(numba.njit.__module__)")
    assert run("-m", "tool", cwd=tmp_path, status=1) == "mulga._decorators"


def test_paths_that_libraries_import():
    run(
        "-c",
        """
        import importlib, importlib.metadata, pickle, sys
        assert importlib.metadata.version("numba") == "0.68.0"
        import numba, numpy as np, mulga
        assert numba.__version__ == "0.68.0" and numba.version_info.short == (0, 68)
        assert "mulga.cuda" not in sys.modules and "llvmlite" not in sys.modules

        from numba import *
        from numba.core.errors import NumbaExperimentalFeatureWarning
        from numba.core.registry import CPUDispatcher
        from numba.core.types.scalars import Integer
        from numba.np.numpy_support import as_dtype, from_dtype
        from numba.cuda.cudadrv.driver import _raise_driver_not_found
        from numba.cuda.cudadrv.error import CudaSupportError

        assert njit is mulga.njit and TypingError is mulga.TypingError
        assert numba.types is numba.core.types and numba.types.int8 is mulga.int8
        assert numba.config is numba.core.config is mulga.config
        assert isinstance(njit(lambda: 0), CPUDispatcher) and isinstance(int8, Integer)
        assert as_dtype(from_dtype(np.dtype("f4"))) == np.float32
        assert not hasattr(numba, "generated_jit") and not hasattr(numba.types, "Nothing")
        try:
            _raise_driver_not_found()
        except CudaSupportError as error:
            assert "no GPU" in str(error)

        @numba.cuda.jit
        def fill(a):
            a[numba.cuda.grid(1)] = numba.float32(numba.cuda.laneid) / 2

        a = np.zeros(3)
        pickle.loads(pickle.dumps(fill))[1, 3](a)
        assert a.tolist() == [0, 0.5, 1]
        assert isinstance(numba.cuda.to_device(a), numba.cuda.devicearray.DeviceNDArray)

        from mulga._as_numba import paths
        for path in (*paths.SOURCES, *paths.SAME_AS):
            dir(importlib.import_module(path))
        for path in paths.RENAMED:
            module, _, name = path.rpartition(".")
            getattr(importlib.import_module(module), name)
        import numba.experimental.jitclass.base
        assert numba.experimental.jitclass is mulga.experimental.jitclass
        """,
    )


def test_what_needs_llvmlite_fails_on_use_and_not_on_import():
    run(
        "-c",
        """
        import sys
        from numba import njit, types
        from numba.core import cgutils
        from numba.core.errors import TypingError
        from numba.core.imputils import lower_builtin
        from numba.extending import intrinsic, models, register_model, type_callable, typeof_impl

        sys.path[:] = [folder for folder in sys.path if "site-packages" not in folder]
        from llvmlite import ir

        class Interval:
            pass

        @typeof_impl.register(Interval)
        def type_of_interval(value, context): ...

        @register_model(Interval)
        class Model(models.StructModel): ...

        def stub(x):
            pass

        @type_callable(stub)
        @lower_builtin(stub, types.int64)
        def lower(*arguments): ...

        @intrinsic
        def count_bits(context, x): ...

        @njit("int64(int64)")
        def count(x):
            return count_bits(x) if x else 0

        library = {"__name__": "library", "ir": ir}
        exec("byte = ir.IntType(8)", library)

        assert count(0) == 0
        for use, subject in [
            (lambda: count(1), "the intrinsic count_bits"),
            (lambda: njit(lambda: stub(1))(), "stub"),
            (lambda: cgutils.alloca_once(None), "numba.core.cgutils.alloca_once"),
            (lambda: ir.IntType(8), "llvmlite.ir.IntType"),
            (lambda: library["byte"](0), "llvmlite.ir.IntType"),
            (lambda: Model(), "Model"),
            (lambda: njit(lambda x: 0)(Interval()), "class Interval"),
        ]:
            try:
                use()
            except TypingError as error:
                assert subject in str(error) and "Mulga does not offer" in str(error), error
            else:
                raise AssertionError(subject)
        """,
    )


def test_numbas_variables(tmp_path):
    output = python(
        "-c",
        """
        import os, mulga
        del os.environ["MULGA_CACHE_DIR"], os.environ["MULGA_CUDA_DEVICE"]
        mulga.install_as_numba()
        mulga.install_as_numba()
        import numba, numpy as np
        from numba import config, cuda

        first = lambda a: a[1]
        print(numba.njit(first) is first, config.NUMBA_NUM_THREADS, cuda.is_available())
        config.DISABLE_JIT = False
        try:
            numba.njit(boundscheck=False)(first)(np.ones(1))
        except IndexError:
            print("checked", os.environ["PYTHONPATH"].count("startup"))
        """,
        NUMBA_DISABLE_JIT=1,
        NUMBA_BOUNDSCHECK=1,
        NUMBA_ENABLE_CUDASIM=1,
        NUMBA_CACHE_DIR=tmp_path,
        NUMBA_NUM_THREADS=5,
        MULGA_NUM_THREADS=2,
    )
    assert output.splitlines() == ["True 2 True", "checked 1"]
    assert len(list(tmp_path.glob("mulga/*.mulga"))) == 1


def test_refuses_once_the_real_numba_is_imported(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", type(sys)("numba"))
    with pytest.raises(RuntimeError, match="real Numba is already imported"):
        mulga.install_as_numba()


def test_info_and_cache_clear(tmp_path, monkeypatch, capsys):
    from mulga.__main__ import _main

    monkeypatch.setenv("MULGA_CACHE_DIR", str(tmp_path))
    (tmp_path / "notes.txt").touch()
    assert mulga.njit(lambda x: x + 41)(1) == 42
    assert _main(["info"]) == 0
    report = capsys.readouterr().out
    for text in (mulga.__version__, "LLVM", "Features", "Threads", "BLAS", "GPU", "1 entry ("):
        assert text in report

    tmp_path.chmod(0o777)
    assert _main(["cache", "clear"]) == 2
    assert "other users can write" in capsys.readouterr().err
    tmp_path.chmod(0o700)
    assert _main(["cache", "clear"]) == 0
    assert "Removed 1 entry" in capsys.readouterr().out
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]

    for arguments in (["run"], ["run", "-I", "job.py"], ["cache"], ["sprint"]):
        assert _main(arguments) == 2
        assert "usage: python -m mulga" in capsys.readouterr().err
