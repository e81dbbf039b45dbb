"""Compares random programs with CPython, and shrinks those that fail. `./dev fuzz` runs this."""

import argparse
import importlib
import math
import multiprocessing
import os
import random
import re
import sys
import time
import traceback
from dataclasses import dataclass
from pathlib import Path

from shrink import shrink

#: Each module has `write(seed)`, which gives a program, and `compare(seed, source=...)`.
GENERATORS = {
    "language": "language_programs",
    "loops": "loop_programs",
    "guarded": "guarded_programs",
    "lanes": "lane_programs",
    "arrays": "array_programs",
    "handlers": "handler_programs",
    "kernels": "test_random_kernels",
}
OPTIONAL_PASSES = (
    *("inline", "regions", "fuse", "fields", "share", "count", "unroll", "prove", "peel"),
    *("share-lookups", "hoist", "version", "narrow", "lanes", "speculate"),
)
TESTS = Path(__file__).resolve().parents[1]
SETTINGS = {
    "_MULGA_VERIFY": "1",
    "_MULGA_POISON": "1",
    "MULGA_NUM_THREADS": "4",
    "MULGA_CUDA_DEVICE": "cpu",
}
PATIENCE = 30  # seconds


@dataclass
class Failure:
    kind: str  # stays the same while the program shrinks
    details: str


def _generator(name):
    for folder in (str(TESTS / "optimizer"), str(TESTS / "cuda")):
        if folder not in sys.path:
            sys.path.append(folder)
    return importlib.import_module(GENERATORS[name])


def _attempt(generator, seed, source, skipped):
    os.environ["_MULGA_SKIP"] = skipped
    try:
        _generator(generator).compare(seed, source=source)
    except AssertionError as error:
        return Failure("a leak" if "leak" in str(error) else "a wrong answer", str(error))
    except Exception as error:
        summary = re.sub(r"\d+", "N", str(error).strip().partition("\n")[0])
        details = "".join(traceback.format_exception_only(error))
        return Failure(f"{type(error).__name__}: {summary}", details)
    return None


def _serve(connection):
    os.environ |= SETTINGS
    while job := connection.recv():
        connection.send(_attempt(*job))


class Worker:
    """Runs programs in another process, which is replaced if it crashes or hangs."""

    def __init__(self):
        self.process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()

    def stop(self):
        if self.process is not None:
            self.process.kill()
            self.process.join()
            self.connection.close()
            self.process = None

    def run(self, generator, seed, source, skipped):
        """The program's Failure, or None."""
        if self.process is None:
            self.start()
        self.connection.send((generator, seed, source, skipped))
        try:
            if self.connection.poll(PATIENCE):
                return self.connection.recv()
            failure = Failure("a hang", f"no answer in {PATIENCE} s")
        except (EOFError, ConnectionError):
            self.process.join()
            failure = Failure("a crash", f"exit code {self.process.exitcode}")
        self.stop()
        return failure


def passes_to_skip(seed):
    """All of them, or a random half, which shows each pass code that it seldom sees."""
    draw = random.Random(f"passes {seed}")
    if draw.random() < 0.4:
        return "all"
    return ",".join(name for name in OPTIONAL_PASSES if draw.random() < 0.5)


def check(worker, generator, seed, shrink_seconds=0):
    """Tries a program with all passes, then without some. Returns a report if it fails."""
    source = _generator(generator).write(seed)
    for skipped in ("", passes_to_skip(seed)):
        if failure := worker.run(generator, seed, source, skipped):
            break
    else:
        return None

    def still_fails(candidate):
        nonlocal failure
        other = worker.run(generator, seed, candidate, skipped)
        if other is None or other.kind != failure.kind:
            return False
        failure = other
        return True

    source = shrink(source, still_fails, shrink_seconds)
    heading = f"{generator} {seed}, _MULGA_SKIP={skipped}: {failure.kind}"
    return f"{heading}\n{source}\n{failure.details}\n"


def main():
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("first", type=int, nargs="?", default=0, help="the first seed")
    parser.add_argument("last", type=int, nargs="?", help="the last seed (default: 99 more)")
    parser.add_argument("--only", choices=GENERATORS, action="append", help="a generator to use")
    parser.add_argument("--shrink", type=float, default=30, help="seconds for each failure")
    parser.add_argument("--seconds", type=float, default=math.inf, help="when to stop early")
    parser.add_argument("--first-failure", action="store_true", help="stop there")
    options = parser.parse_args()
    last = options.first + 99 if options.last is None else options.last
    deadline = time.monotonic() + options.seconds
    programs = failures = 0
    with Worker() as worker:
        for seed in range(options.first, last + 1):
            for generator in options.only or GENERATORS:
                programs += 1
                if report := check(worker, generator, seed, options.shrink):
                    failures += 1
                    print(report, flush=True)
            if sys.stderr.isatty():
                print(seed, end="\r", file=sys.stderr)
            if time.monotonic() > deadline or (failures and options.first_failure):
                print(f"Stopped after seed {seed}")
                break
    print(f"{programs} programs, of which {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
