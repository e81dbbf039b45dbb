"""The benchmark's NumPy programs compile as written and agree with NumPy, at a tiny size."""

import pytest

from bench.numpy_programs import NUMPY_PROGRAMS
from bench.timing import check_agreement, timed_call

SIZE = 19  # more than a vector holds, and no multiple of one


@pytest.mark.parametrize("name", NUMPY_PROGRAMS)
def test_agrees_with_numpy(name):
    program = NUMPY_PROGRAMS[name]
    arguments = program.arguments(SIZE)
    _, expected = timed_call(program.function, arguments)
    _, actual = timed_call(program.decorate("mulga"), arguments)
    check_agreement(expected, actual, program.tolerance, program.floor)
