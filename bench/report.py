"""Prints tables of timings, and keeps the score against the targets."""

import contextlib
from collections.abc import Iterator, Sequence

NAME_WIDTH = 34


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1.0), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= scale:
            return f"{seconds / scale:.2f} {unit}"
    return f"{seconds * 1e9:.1f} ns"


class Report:
    def __init__(self) -> None:
        self.targets = 0
        self.missed: list[str] = []
        self.failed: list[str] = []
        self.title = ""

    def table(self, title: str, reference: str, subject: str) -> None:
        self.title = title
        print(f"\n{title:<{NAME_WIDTH}}{reference:>12}{subject:>12}{'ratio':>10}{'target':>9}")

    def row(self, name: str, reference: float, subject: float, target: float | None = None) -> None:
        """Prints two times, and how many times as fast as the first the second is."""
        ratio = reference / subject
        line = f"  {name:<{NAME_WIDTH - 2}}{duration(reference):>12}{duration(subject):>12}"
        line += f"{ratio:>9.2f}x"
        if target is not None:
            self.targets += 1
            line += f"{target:>8g}x  {'met' if ratio >= target else 'MISSED'}"
            if ratio < target:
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
