"""How compile time grows with a function's length, for several kinds of statement."""

import math
import textwrap
import time

import numpy as np

import mulga
from bench.report import Report
from bench.settings import REFERENCE, Settings

SHORT, LONG = 500, 5000  # lines
#: A line of the long function may cost twice as much as one of the short.
TARGET = 0.5

STATEMENTS = {
    "arithmetic": "s = s * 0.5 + t / {k}.5\nt = math.sqrt(abs(s - t)) + {k}",
    "stores": "a[{k}] = b[{k}] * a[{k} + 1] + s",
    "branches": "if a[{k}] > s:\n    s += {k}\nelse:\n    t -= b[{k}]",
    "loops": "for i in range({k} % 3, n):\n    a[i] = a[i] * 0.5 + b[i] * {k}\n    s += a[i]",
    "array expressions": "a[1:] += b[:-1] * {k}\ns += np.sum(a * b)",
    "containers": "items.append(s + {k})\ntable[{k}] = items[-1] + table.get({k} - 1, t)",
}


def function_of(statement: str, lines: int):
    count = lines // len(statement.splitlines())
    body = "\n".join(statement.format(k=k) for k in range(count))
    body = f"items, table = [t], {{0: t}}\n{body}\nreturn s + t"
    names = {"math": math, "np": np}
    exec("def f(a, b, n, s, t):\n" + textwrap.indent(body, "    "), names)
    return names["f"]


def seconds_a_line(statement: str, lines: int) -> float:
    compiled = mulga.njit(cache=False)(function_of(statement, lines))
    start = time.process_time()
    compiled.compile("(float64[::1], float64[::1], int64, float64, float64)")
    compiled(np.zeros(lines + 1), np.zeros(lines + 1), 4, 1.0, 1.0)
    return (time.process_time() - start) / lines


def measure(settings: Settings, report: Report) -> None:
    if settings.subject == REFERENCE:
        return
    report.table("Compile time for each line", f"of {SHORT}", f"of {LONG}")
    for name, statement in STATEMENTS.items():
        with report.attempt(name):
            seconds_a_line(statement, 10)  # loads the back end and the library
            short, long = seconds_a_line(statement, SHORT), seconds_a_line(statement, LONG)
            report.row(name, short, long, TARGET)
