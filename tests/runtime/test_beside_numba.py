"""Mulga and Numba each bring their own LLVM, and must be able to share a process."""

import importlib.util

import pytest
from fresh_process import run


@pytest.mark.skipif(importlib.util.find_spec("numba") is None, reason="needs Numba")
@pytest.mark.parametrize("order", [("mulga", "numba"), ("numba", "mulga")], ids="-".join)
def test_both_compile_in_turn(order):
    script = f"""
        import importlib, math
        import numpy as np

        def total(a):
            s = 0.0
            for x in a:
                s += math.cos(x)
            return s

        for name, dtype in zip({order} * 2, "ddff"):
            print(importlib.import_module(name).njit(cache=False)(total)(np.zeros(50, dtype)))
    """
    assert run(script, prelude="").split() == ["50.0"] * 4
