"""A few of the random programs of handler_programs.py."""

import pytest
from handler_programs import compare


@pytest.mark.parametrize("seed", range(8))
def test_agrees_with_cpython(seed):
    compare(seed)
