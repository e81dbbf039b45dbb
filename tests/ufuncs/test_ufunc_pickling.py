"""Ufuncs and stencils that cannot be imported reach other processes, and are built there once."""

import copy
import pickle
import subprocess
import sys

import numpy as np

from mulga import guvectorize, stencil, vectorize

_WORKER = """
import pickle, sys
import numpy as np
first, again = map(pickle.loads, pickle.load(sys.stdin.buffer))
eager, lazy, general, shifted = first
a = np.arange(3.0)
results = eager(a, a), lazy(a), general(a), shifted(a)
pickle.dump((results, eager.types, list(map(id, first)) == list(map(id, again))), sys.stdout.buffer)
"""


def test_closures_travel_with_what_their_signatures_froze():
    k = 2
    eager = vectorize(["f4(f8, f8)"], target="parallel")(lambda a, b: k * a + b)
    k = 3
    lazy = vectorize(lambda a: k * a)

    @guvectorize(["(f8[:], f8[:])"], "(n)->()")
    def general(a, out):
        out[0] = lazy(a).sum()

    objects = eager, lazy, general, stencil(lambda a: a[1], cval=-1)
    messages = [pickle.dumps(objects)]
    lazy(np.arange(2))
    messages.append(pickle.dumps(objects))
    worker = subprocess.run(
        [sys.executable, "-c", _WORKER], input=pickle.dumps(messages), capture_output=True
    )
    assert worker.returncode == 0, worker.stderr
    results, types, is_built_once = pickle.loads(worker.stdout)
    assert [result.tolist() for result in results] == [[0, 3, 6], [0, 3, 6], 9, [1, 2, -1]]
    assert (types, is_built_once) == (["dd->f"], True)
    assert copy.deepcopy(lazy) is lazy
