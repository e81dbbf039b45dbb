"""Questions about two whole arrays: whether they are equal, and whether they share memory."""

from typing import Any

import numpy as np

from mulga._lib.intrinsics import address, allocate, length, refuse, select, type_of, weaken
from mulga._lib.kinds import is_definite
from mulga._lib.operands import as_operands
from mulga._lib.registry import implements
from mulga._lib.shapes import product, same_shape
from mulga.types import int64


def _holds_everywhere(tests: Any) -> Any:
    return weaken(np.all(tests) if type_of(tests)._kind == "array" else tests)


@implements(np.allclose, each=is_definite)
def allclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: Any = False) -> Any:
    return _holds_everywhere(np.isclose(a, b, rtol, atol, equal_nan))


@implements(np.array_equal, each=is_definite)
def array_equal(a1: Any, a2: Any, equal_nan: Any = False) -> Any:
    a, b = as_operands((a1, a2))
    if np.ndim(a) != np.ndim(b) or not same_shape(np.shape(a), np.shape(b)):
        return False
    a, b = _strong(a), _strong(b)
    if equal_nan:
        return _holds_everywhere(np.equal(a, b) | (np.isnan(a) & np.isnan(b)))
    return _holds_everywhere(np.equal(a, b))


def _strong(x: Any) -> Any:
    return x if type_of(x)._kind == "array" else x.dtype.type(x)


@implements(np.array_equiv, each=is_definite)
def array_equiv(a1: Any, a2: Any) -> Any:
    a, b = as_operands((a1, a2))
    if not _broadcast_together(np.shape(a), np.shape(b)):
        return False
    return _holds_everywhere(np.equal(_strong(a), _strong(b)))


def _broadcast_together(a: Any, b: Any) -> Any:
    if length(a) == 0 or length(b) == 0:
        return True
    return ((a[-1] == b[-1]) | (a[-1] == 1) | (b[-1] == 1)) & _broadcast_together(a[:-1], b[:-1])


def _span(a: Any) -> Any:
    """The addresses of the first byte and of the last."""
    low = address(a)
    high = low + a.itemsize - 1
    for axis in range(a.ndim):
        reach = (a.shape[axis] - 1) * a.strides[axis]
        low += min(reach, 0)
        high += max(reach, 0)
    return low, high


@implements(np.may_share_memory, each=is_definite)
def may_share_memory(a: Any, b: Any, /, max_work: Any = None) -> Any:
    if max_work is not None:
        refuse("max_work is not supported")
    if type_of(a)._kind != "array" or type_of(b)._kind != "array":
        return False
    if product(a.shape) == 0 or product(b.shape) == 0:
        return False
    a_low, a_high = _span(a)
    b_low, b_high = _span(b)
    return weaken((a_low <= b_high) & (b_low <= a_high))


@implements(np.shares_memory, each=is_definite)
def shares_memory(a: Any, b: Any, /, max_work: Any = None) -> Any:
    """A byte is in both if steps up from a's first byte and down from b's last can meet."""
    if not may_share_memory(a, b, max_work):
        return False
    steps = a.strides + b.strides + (1,)
    terms = _sorted_terms(steps, a.shape + b.shape + (a.itemsize + b.itemsize - 1,))
    return weaken(_is_sum(_span(b)[1] - _span(a)[0], terms, 0, length(steps)))


def _sorted_terms(steps: Any, counts: Any) -> Any:
    """Rows of a step and its largest multiple, by falling step, with equal steps merged."""
    terms = allocate((length(steps), 2), int64, "C", True)
    for i in range(length(steps)):
        step = abs(steps[i])
        place = 0
        while terms[place, 0] > step:
            place += 1
        if terms[place, 0] != step:
            for j in range(i, place, -1):
                terms[j, 0], terms[j, 1] = terms[j - 1, 0], terms[j - 1, 1]
            terms[place, 0], terms[place, 1] = step, 0
        terms[place, 1] += select(step == 0, 0, counts[i] - 1)
    return terms


def _is_sum(total: Any, terms: Any, row: Any, rows: Any) -> Any:
    """Whether multiples of the steps from this row on add up to the total."""
    if row == rows:
        return total == 0
    rest = 0
    for later in range(row + 1, rows):
        rest += terms[later, 0] * terms[later, 1]
    step = max(terms[row, 0], 1)
    for multiple in range(max(-((rest - total) // step), 0), min(total // step, terms[row, 1]) + 1):
        if _is_sum(total - multiple * step, terms, row + 1, rows):
            return True
    return False
