"""Random loop programs do what CPython does."""

import pytest
from loop_programs import compare


@pytest.mark.parametrize("seed", range(150))
def test_program(seed):
    compare(seed)
