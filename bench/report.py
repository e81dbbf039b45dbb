"""Prints tables of timings, and keeps the score against the targets."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence

NAME_WIDTH = 34


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1.0), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= scale:
            return f"{seconds / scale:.2f} {unit}"
    return f"{seconds * 1e9:.1f} ns"


def size_in_bytes(size: float) -> str:
    for unit, scale in (("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:.2f} {unit}"
    return f"{size:.0f} B"


class Report:
    def __init__(self) -> None:
        self.targets = 0
        self.missed: list[str] = []
        self.failed: list[str] = []
        self.title = ""

    def table(self, title: str, reference: str, subject: str) -> None:
        self.title = title
        print(f"\n{title:<{NAME_WIDTH}}{reference:>12}{subject:>12}{'ratio':>10}{'target':>9}")

    def heading(self, title: str) -> None:
        """Starts a list of times that have nothing to be compared with."""
        self.title = title
        print(f"\n{title}")

    def time(self, name: str, seconds: float) -> None:
        print(f"  {name:<{NAME_WIDTH - 2}}{duration(seconds):>12}")

    def row(
        self,
        name: str,
        reference: float,
        subject: float,
        target: float | None = None,
        show: Callable[[float], str] = duration,
    ) -> None:
        """Prints two costs, times by default, and how many times the second goes into the first."""
        ratio = reference / subject if subject else math.inf
        line = f"  {name:<{NAME_WIDTH - 2}}{show(reference):>12}{show(subject):>12}"
        line += f"{ratio:>9.2f}x"
        if target is not None:
            self.targets += 1
            line += f"{target:>8g}x  {'met' if ratio >= target else 'MISSED'}"
            if not ratio >= target:  # NaN, which was not measured, misses too
                self.missed.append(f"{self.title}: {name}")
        print(line, flush=True)

    @contextlib.contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """Reports an exception and carries on, so that one program cannot cost the whole run."""
        try:
            yield
        except Exception as error:
            self.failed.append(f"{self.title}: {name}")
            print(f"  {name}: FAILED with {type(error).__name__}: {error}", flush=True)

    def summary(self) -> None:
        print(f"\n{self.targets - len(self.missed)} of {self.targets} targets met.")
        print_list("Missed", self.missed)
        print_list("Failed", self.failed)


def print_list(title: str, entries: Sequence[str]) -> None:
    if entries:
        print(f"{title}:", *entries, sep="\n  ")
