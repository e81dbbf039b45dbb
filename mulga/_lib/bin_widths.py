"""The rules of thumb for the width of a histogram's bins."""

import math
from typing import Any

import numpy as np

from mulga._lib.intrinsics import cast, length, refuse
from mulga.types import float64

# Since NumPy 2.3, "auto" keeps outliers from asking for countless bins.
_LIMITS_AUTO = np.lib.NumpyVersion(np.__version__) >= "2.3.0"


def _freedman_diaconis(data: Any) -> Any:
    quartiles = np.percentile(data, (25, 75))
    return 2.0 * (quartiles[1] - quartiles[0]) * length(data) ** (-1 / 3)


def _doane(data: Any, span: Any) -> Any:
    n = length(data)
    sigma = np.std(data)
    if n <= 2 or not sigma > 0:
        return 0.0
    skewness = np.mean(((data - np.mean(data)) / sigma) ** 3)
    its_error = math.sqrt(6.0 * (n - 2) / ((n + 1.0) * (n + 3)))
    return span / (1 + math.log2(n) + math.log2(1 + abs(skewness) / its_error))


def _automatic(data: Any, span: Any) -> Any:
    sturges = span / (math.log2(length(data)) + 1)
    robust = _freedman_diaconis(data)
    if _LIMITS_AUTO:
        return min(max(robust, span / math.sqrt(length(data)) / 2), sturges)
    return min(robust, sturges) if robust != 0 else sturges


def estimated_width(data: Any, rule: Any) -> Any:
    """By the constant `rule`. It is 0 if one bin will do."""
    n = length(data)
    if n == 0:
        return 0.0
    span = cast(np.max(data), float64) - cast(np.min(data), float64)
    if rule == "auto":
        return _automatic(data, span)
    if rule == "fd":
        return _freedman_diaconis(data)
    if rule == "doane":
        return _doane(data, span)
    if rule == "scott":
        return (24 * math.sqrt(math.pi) / n) ** (1 / 3) * np.std(data)
    if rule == "rice":
        return span / (2 * n ** (1 / 3))
    if rule == "sturges":
        return span / (math.log2(n) + 1)
    if rule != "sqrt":
        refuse("bins may name the rule 'auto', 'fd', 'doane', 'scott', 'rice', 'sturges' or 'sqrt'")
    return span / math.sqrt(n)
