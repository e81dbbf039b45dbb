"""The disk cache saves compiling, and never changes a result."""

import signal

import numpy as np
import pytest
from fresh_process import finish, run, start

from mulga import _core, njit

HIT, MISS = (1, 0), (0, 1)

REPORT = """
    import math

    @njit(parallel=True)
    def f(a):
        s = 0.0
        for i in prange(len(a)):
            s += math.exp(a[i])
        return s

    result = f(np.zeros(100))
    with open("/proc/self/maps") as maps:
        print(result, *_core.cache_statistics(f), "_backend" in maps.read())
"""
COMPILED, LOADED = "100.0 0 1 True", "100.0 1 0 False"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    path = tmp_path / "cache"
    monkeypatch.setenv("MULGA_CACHE_DIR", str(path))
    return path


def call_afresh(function, *args, **options):
    compiled = njit(**options)(function)
    return compiled(*args), _core.cache_statistics(compiled)


def triple(x):
    return 3 * x


def test_hit_in_another_process_does_not_load_the_backend(folder):
    assert [run(REPORT), run(REPORT)] == [COMPILED, LOADED]


def test_processes_fill_one_folder_at_once(folder):
    processes = [start(REPORT) for _ in range(3)]
    assert {finish(process) for process in processes} <= {COMPILED, LOADED}
    assert run(REPORT) == LOADED
    assert len(list(folder.iterdir())) == 1


def test_another_processor_misses(folder):
    assert [run(REPORT, _MULGA_CPU=cpu) for cpu in ("x86-64", "")] == [COMPILED, COMPILED]


def test_edited_callee_in_another_file(folder, tmp_path):
    script = """
        from callee import g
        f = njit(lambda x: g(x) + 1)
        print(f(10), *_core.cache_statistics(f))
    """
    results = []
    for factor in (2, 3, 2):
        (tmp_path / "callee.py").write_text(f"def g(x):\n    return x * {factor}\n")
        results.append(run(script, cwd=tmp_path))
    assert results == ["21 0 1", "31 0 1", "21 1 0"]


def test_changed_global(folder):
    scope = {}
    function = eval("lambda x: x * SCALE", scope)
    for scale, statistics in [(2.0, MISS), (2.0000000000000004, MISS), (2, MISS), (2.0, HIT)]:
        scope["SCALE"] = scale
        assert call_afresh(function, 1) == (scale, statistics)


def test_constants_that_compare_equal_differ(folder):
    for zero in (0.0, -0.0):
        assert repr(call_afresh(eval("lambda x: x * Z", {"Z": zero}), 1.0)[0]) == repr(zero)


@pytest.mark.parametrize("size", [4, 1_000_000])
def test_changed_global_array(folder, size):
    table = np.zeros(size)
    function = eval("lambda i: TABLE[i] + TABLE[-1]", {"TABLE": table})
    for value in (1.0, 2.0, 1.0):
        table[-1] = value
        assert call_afresh(function, size - 1)[0] == 2 * value


def test_closures(folder):
    def adder(amount):
        return lambda x: x + amount

    results = [call_afresh(adder(amount), 10) for amount in (1, 2, 1)]
    assert results == [(11, MISS), (12, MISS), (11, HIT)]


def test_options_are_part_of_the_key(folder):
    def divide(x, y):
        return x / y

    assert call_afresh(divide, 1.0, 0.0, error_model="numpy") == (np.inf, MISS)
    with pytest.raises(ZeroDivisionError):
        call_afresh(divide, 1.0, 0.0)


def test_hit_raises_this_function_s_exception_at_its_line(folder):
    for padding, error in enumerate([KeyError("one"), ValueError("two"), KeyError("three")]):
        scope = {}
        exec("\n" * padding + f"def f(x):\n    raise {error!r}", scope)
        with pytest.raises(type(error), match=error.args[0]) as caught:
            call_afresh(scope["f"], 1)
        assert caught.traceback[-1].lineno + 1 == padding + 2


def test_hit_prints_this_function_s_text(folder, capsys):
    for word in ("one", "two"):
        call_afresh(eval(f"lambda: print({word!r})"))
    assert capsys.readouterr().out == "one\ntwo\n"


def test_cache_false_neither_writes_nor_reads(folder):
    assert call_afresh(triple, 2, cache=False) == (6, MISS)
    assert not folder.exists()
    assert call_afresh(triple, 2) == (6, MISS)
    assert call_afresh(triple, 2, cache=False) == (6, MISS)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data + b"\0",
        lambda data: data[:-200] + bytes([data[-200] ^ 1]) + data[-199:],
        lambda data: b"\xff" * len(data),
    ],
    ids=["empty", "cut", "longer", "one bit", "overwritten"],
)
def test_damaged_entry_is_replaced(folder, damage):
    call_afresh(triple, 2)
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [call_afresh(triple, 2), call_afresh(triple, 2)] == [(6, MISS), (6, HIT)]


def test_another_function_s_entry_is_not_used(folder):
    call_afresh(triple, 2)
    (ours,) = folder.iterdir()
    call_afresh(lambda x: 5 * x, 2)
    (other,) = set(folder.iterdir()) - {ours}
    other.replace(ours)
    assert call_afresh(triple, 2) == (6, MISS)


LIMITS_FILES = """
    import resource, signal
    signal.signal(signal.SIGXFSZ, signal.{action})
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
"""


def test_no_room_for_an_entry(folder):
    assert run(LIMITS_FILES.format(action="SIG_IGN") + REPORT) == COMPILED
    assert list(folder.iterdir()) == []


def test_killed_while_writing(folder):
    with start(LIMITS_FILES.format(action="SIG_DFL") + REPORT) as process:
        assert process.wait() == -signal.SIGXFSZ
    assert [file.stat().st_size for file in folder.iterdir()] == [100]
    assert [run(REPORT), run(REPORT)] == [COMPILED, LOADED]


@pytest.mark.parametrize("home", ["", "missing"])
def test_no_home_folder(tmp_path, home):
    environment = {"MULGA_CACHE_DIR": "", "XDG_CACHE_HOME": "", "HOME": home and tmp_path / home}
    assert run(REPORT, cwd=tmp_path, **environment) == COMPILED
    assert list(tmp_path.iterdir()) == []


def test_folder_that_cannot_be_made(folder):
    folder.write_text("a file")
    assert [call_afresh(triple, 2), call_afresh(triple, 2)] == [(6, MISS), (6, MISS)]


def test_read_only_folder_still_serves(folder):
    call_afresh(triple, 2)
    folder.chmod(0o500)
    assert [call_afresh(triple, 2), call_afresh(triple, 0.5)] == [(6, HIT), (1.5, MISS)]


def test_folder_that_others_can_write_is_not_trusted(folder):
    call_afresh(triple, 2)
    folder.chmod(0o777)
    assert call_afresh(triple, 2) == (6, MISS)
