"""Random array programs do what NumPy does."""

import pytest
from array_programs import compare


@pytest.mark.parametrize("seed", range(16))
def test_program(seed):
    compare(seed)
