"""Pickling compiled functions, and running them in other processes."""

import collections
import copy
import pickle
import subprocess
import sys
import textwrap
import threading
import weakref

import cloudpickle
import numpy as np
import pytest

from mulga import _pickling, cuda, int64, njit


@pytest.fixture
def send(monkeypatch):
    """Unpickles as a process would that did not make the objects."""
    monkeypatch.setattr(_pickling, "_kept", collections.OrderedDict())

    def send(obj, dumps=pickle.dumps):
        data = dumps(obj)
        with monkeypatch.context() as patch:
            patch.setattr(_pickling, "_originals", {})
            return pickle.loads(data)

    return send


def defined(source, **names):
    namespace = {"__name__": "__main__", "np": np, "njit": njit, **names}
    exec(textwrap.dedent(source), namespace)
    return namespace


def test_comes_home_as_itself():
    f = njit(lambda x: x)
    assert pickle.loads(pickle.dumps(f)) is copy.copy(f) is copy.deepcopy(f) is f


def test_closure_travels_with_all_that_it_uses(send):
    table = np.arange(4.0)

    def plain(i):
        return table[i] + np.linalg.norm(table[:2])

    @njit(error_model="numpy", locals={"result": "float32"})
    def outer(i, *, divisor=3):
        """Its text."""
        result = plain(i) / divisor
        return result

    arrived = send(outer)
    assert arrived is not outer and arrived.__doc__ == "Its text."
    assert arrived(1) == outer(1) == np.float32(2 / 3)
    assert arrived(1, divisor=0) == np.inf
    with pytest.raises(IndexError):
        arrived(4)


def test_is_built_once_until_something_that_it_uses_changes(send):
    names = defined("callee = njit(lambda: K)\ncaller = njit(lambda: callee() + 1)", K=1)
    first = weakref.ref(send(names["caller"]))
    assert first()() == 2
    assert send(names["caller"]) is first()
    assert send(names["callee"]) is first().py_func.__globals__["callee"]
    names["K"] = 2
    assert (send(names["caller"])(), first()()) == (3, 2)


def test_only_the_latest_are_kept(send, monkeypatch):
    monkeypatch.setattr(_pickling, "_MOST_KEPT", 2)
    arrived = [weakref.ref(send(njit(lambda: 0))) for _ in range(4)]
    assert [function() is not None for function in arrived] == [False, False, True, True]


def test_signatures_keep_the_globals_that_they_froze(send):
    names = defined("fs = []\nfor k in range(3):\n    fs.append(njit('f8(f8)')(lambda x: x * k))")
    arrived = send(names["fs"])
    assert [repr(f(2)) for f in arrived] == ["0.0", "2.0", "4.0"]
    with pytest.raises(TypeError, match="No matching definition"):
        arrived[0](np.ones(1))


@pytest.mark.parametrize("name", ["is_even", "is_odd", "count_even"])
def test_recursion(send, name):
    names = defined("""
        @njit
        def is_even(n):
            return True if n == 0 else is_odd(n - 1)

        @njit
        def is_odd(n):
            return False if n == 0 else is_even(n - 1)

        @njit("int64(int64)")
        def count_even(n):
            return 0 if n < 0 else is_even(n) + count_even(n - 1)
    """)
    assert send(names[name])(7) == names[name].py_func(7)


def test_local_classes_are_left_to_the_outer_pickler(send):
    class Odd(Exception):
        pass

    @njit
    def halve(n):
        if n % 2:
            raise Odd(n)
        return n // 2

    with pytest.raises(Odd):
        send(halve, cloudpickle.dumps)(3)
    with pytest.raises((pickle.PicklingError, AttributeError), match="Odd"):
        pickle.dumps(halve)


def test_names_what_cannot_be_pickled():
    names = defined("@njit\ndef f(a):\n    return a.size, lock", size=threading.Lock(), lock=1)
    pickle.dumps(names["f"])
    names["lock"] = threading.Lock()
    with pytest.raises(pickle.PicklingError, match=r"'lock', which f\(\) uses"):
        pickle.dumps(names["f"])


def test_refuses_another_pythons_bytecode():
    rebuild, (_, *others) = njit(lambda: 0).__reduce__()
    with pytest.raises(pickle.UnpicklingError, match=r"bytecode of Python 3\.10"):
        rebuild((3, 10), *others)


def test_kernel_and_device_function(send):
    from mulga.cuda import atomic, shared, syncthreads, threadIdx

    twice = cuda.jit(device=True)(lambda x: 2 * x)

    @cuda.jit("void(int64[:])", debug=True)
    def total(out):
        values = shared.array(4, int64)
        values[threadIdx.x] = twice(threadIdx.x)
        syncthreads()
        atomic.add(out, 0, values[3 - cuda.grid(1)])

    arrived, out = send(total), np.zeros(1, np.int64)
    arrived[1, 4](out)
    assert out[0] == 12
    assert arrived is send(total) and arrived is not total
    assert send(njit(target="cuda")(lambda a: a + 1))(out) == 13


_PROGRAM = """
import os
import mulga
mulga.install_as_numba()
import numba
import numpy as np

WEIGHTS = np.arange(1.0, 5.0)

@numba.njit(parallel=True, cache=False)
def weigh(x):
    total = 0.0
    for i in numba.prange(len(WEIGHTS)):
        total += WEIGHTS[i] * x
    return total

def make(offset):
    return numba.njit(lambda x: weigh(x) + offset, cache=False)

@numba.vectorize
def halve(x):
    return x / 2

@numba.cuda.jit
def add_weights(a):
    a[numba.cuda.grid(1)] += WEIGHTS[numba.cuda.grid(1)]

@numba.experimental.jitclass
class Tally:
    count: int

    def __init__(self, count):
        self.count = count

    def doubled(self):
        return Tally(2 * self.count)

met = []

def other_task(ufunc, kernel, tally):
    a = ufunc(np.full(4, tally.doubled().count))
    kernel[1, 4](a)
    met.append((ufunc, kernel))  # so that no id is used again
    return a.tolist(), (os.getpid(), id(ufunc), id(kernel), id(type(tally)))

def task(f, x):
    import numba
    assert numba.njit is mulga.njit
    is_new = not f.signatures
    return f(x), is_new, os.getpid()

def check(run):
    for f, offset in ((weigh, 0), (make(0.5), 0.5)):
        values, news, workers = zip(*run(task, [(f, x) for x in range(12)]))
        assert values == tuple(10.0 * x + offset for x in range(12)), values
        assert sum(news) == len(set(workers)) and os.getpid() not in workers, (news, workers)
    values, copies = zip(*run(other_task, [(halve, add_weights, Tally(n)) for n in range(6)]))
    assert values == tuple((WEIGHTS + n).tolist() for n in range(6)), values
    assert len(set(copies)) == len({copy[0] for copy in copies}), copies

if __name__ == "__main__":
"""


def run_program(folder, main):
    script = folder / "program.py"
    script.write_text(_PROGRAM + textwrap.indent(textwrap.dedent(main), "    "))
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr


def test_multiprocessing(tmp_path):
    main = """
        import multiprocessing
        for method in ("fork", "spawn"):
            with multiprocessing.get_context(method).Pool(2) as pool:
                check(lambda job, tasks: pool.starmap(job, tasks, chunksize=1))
    """
    run_program(tmp_path, main)


def test_dask_cluster(tmp_path):
    main = """
        from distributed import Client, LocalCluster
        options = dict(host="127.0.0.1", dashboard_address=None, threads_per_worker=1)
        options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
            check(lambda job, tasks: client.gather([client.submit(job, *t) for t in tasks]))
    """
    run_program(tmp_path, main)
