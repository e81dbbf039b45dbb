"""Times calls in turn, and checks that they compute the same."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bench.program import Arguments, Program

Clock = Callable[[], float]


def timed_call(
    function: Callable[..., Any], arguments: Arguments, clock: Clock = time.perf_counter
) -> tuple[float, list[Any]]:
    """Returns the seconds, and the outcome: what was returned, and the arguments afterwards."""
    arguments = tuple(a.copy() if isinstance(a, np.ndarray) else a for a in arguments)
    start = clock()
    result = function(*arguments)
    seconds = clock() - start
    return seconds, [*(result if isinstance(result, tuple) else [result]), *arguments]


def check_agreement(
    expected: list[Any], actual: list[Any], tolerance: float, floor: float = 1e-12
) -> None:
    for wanted, got in zip(expected, actual, strict=True):
        if np.asarray(wanted).dtype.kind in "fc":
            # Small elements are often differences of large ones, and carry their error.
            slack = floor * np.abs(wanted).max()
            np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=slack, strict=True)
        else:
            np.testing.assert_array_equal(got, wanted, strict=True)


def race(
    program: Program,
    functions: Sequence[Callable[..., Any]],
    rounds: range,
    pause: float = 0.0,
    clock: Clock = time.perf_counter,
) -> list[float]:
    """Each function's best time on the program's inputs. Raises unless all agree with the first."""
    arguments = program.arguments()
    _, expected = timed_call(functions[0], arguments)
    for function in functions[1:]:
        check_agreement(
            expected, timed_call(function, arguments)[1], program.tolerance, program.floor
        )

    times: list[list[float]] = [[] for _ in functions]
    for number in rounds:
        # The order rotates, since a call inherits the heap and the caches from the one before.
        for turn in range(len(functions)):
            index = (number + turn) % len(functions)
            time.sleep(pause)
            times[index].append(timed_call(functions[index], arguments, clock)[0])
    return [min(samples) for samples in times]
