"""What the examples share: timing, the table of timings, and the command line's checks."""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from mulga import cuda, get_num_threads


def positive(text: str) -> int:
    number = int(text)
    if number < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return number


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start


def timed_launch(launch: Callable[..., None], *arguments: Any) -> None:
    """Prints the best of three launches after the first, which compiles the kernel."""

    def run() -> None:
        launch(*arguments)
        cuda.synchronize()

    first = timed(run)[1]
    best = min(timed(run)[1] for _ in range(3))
    device = "a GPU" if cuda.is_available() else "the CPU"
    print(f"  {'Mulga, on ' + device:<20}{1e3 * best:10.2f} ms   first call {1e3 * first:.0f} ms")


class Timings:
    """Prints a line for each version of a program, comparing it with plain Python."""

    def __init__(self, python_call: Callable[[], Any], fraction: float) -> None:
        """`python_call` does only `fraction` of the work, as all of it would take too long."""
        self.python_seconds = timed(python_call)[1] / fraction
        note = f"scaled from {100 * fraction:.2g}% of the work" if fraction < 1 else ""
        print(f"  {'Python':<20}{1e3 * self.python_seconds:10.2f} ms{'':11}{note}".rstrip())

    def compiled(self, label: str, call: Callable[[], Any]) -> Any:
        """Prints the best of three calls after the first, and returns the first one's result."""
        result, first = timed(call)
        best = min(timed(call)[1] for _ in range(3))
        print(
            f"  {label:<20}{1e3 * best:10.2f} ms{self.python_seconds / best:7.0f}x   "
            f"first call {1e3 * first:.0f} ms"
        )
        return result

    def serial(self, call: Callable[[], Any]) -> Any:
        return self.compiled("Mulga", call)

    def parallel(self, call: Callable[[], Any]) -> Any:
        threads = get_num_threads()
        return self.compiled(f"Mulga, {threads} thread{'s' * (threads > 1)}", call)


def pillow() -> Any:
    """Pillow's `Image` module. Mulga itself does not need it, so it may be missing."""
    try:
        from PIL import Image
    except ImportError:
        sys.exit("This example needs Pillow: pip install pillow")
    return Image


def save_png(pixels: np.ndarray, path: Path) -> None:
    try:
        pillow().fromarray(pixels).save(path, format="PNG")
    except OSError as error:
        sys.exit(f"Cannot write {path}: {error.strerror or error}")
    print(f"Wrote {path.resolve()}")
