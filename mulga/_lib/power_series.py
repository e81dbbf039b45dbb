"""`np.polynomial.polynomial` and its utilities, whose coefficients start with the lowest power."""

from typing import Any

import numpy as np
from numpy.polynomial import polynomial, polyutils

from mulga._lib.axes import as_axis, as_integer
from mulga._lib.broadcasting import element
from mulga._lib.intrinsics import evaluate, length, refuse, type_of
from mulga._lib.kinds import is_definite
from mulga._lib.nested import as_array
from mulga._lib.operands import as_operand
from mulga._lib.options import constant_flag
from mulga._lib.polynomials import as_vector, horner
from mulga._lib.registry import implements
from mulga._lib.views import with_rank
from mulga.errors import TypingError
from mulga.types import float64


@implements(polyutils.trimseq, each=is_definite)
def trimseq(seq: Any) -> Any:
    if type_of(seq)._kind == "tuple":
        refuse("trimseq() cannot shorten a tuple: convert it with np.array()")
    count = len(seq)
    while count > 1 and seq[count - 1] == 0:
        count -= 1
    return seq[:count]


def _common_dtype(arrays: Any) -> Any:
    if any(a.dtype._kind == "b" for a in arrays):
        raise TypingError("the coefficients must not be bools")
    return np.common_type(*(np.empty(0, a.dtype.name) for a in arrays))


def _series(values: Any, dtype: Any, trim: Any = True) -> Any:
    """A new vector of the coefficients."""
    vector = as_vector(values)
    if length(vector) == 0:
        raise ValueError("the array of coefficients is empty")
    return (trimseq(vector) if trim else vector).astype(dtype)


@implements(polyutils.as_series, each=is_definite)
def as_series(alist: Any, trim: Any = True) -> Any:
    result = []
    if type_of(alist)._kind == "tuple":
        vectors = _each_vector(alist)
        dtype = evaluate(_common_dtype, type_of(vectors))
        for vector in vectors:
            result.append(_series(vector, dtype, trim))
    else:
        for item in alist:
            vector = as_vector(item)
            result.append(_series(vector, evaluate(_common_dtype, type_of((vector,))), trim))
    return result


def _each_vector(items: Any) -> Any:
    return () if length(items) == 0 else (as_vector(items[0]),) + _each_vector(items[1:])


def _pair(c1: Any, c2: Any) -> Any:
    a, b = as_vector(c1), as_vector(c2)
    dtype = evaluate(_common_dtype, type_of((a, b)))
    return _series(a, dtype), _series(b, dtype)


@implements(polynomial.polyadd, each=is_definite)
def polyadd(c1: Any, c2: Any) -> Any:
    return _sum(*_pair(c1, c2))


@implements(polynomial.polysub, each=is_definite)
def polysub(c1: Any, c2: Any) -> Any:
    a, b = _pair(c1, c2)
    return _sum(a, -b)


def _sum(a: Any, b: Any) -> Any:
    longer, shorter = (a, b) if length(a) > length(b) else (b, a)
    longer[: length(shorter)] += shorter
    return trimseq(longer)


@implements(polynomial.polymul, each=is_definite)
def polymul(c1: Any, c2: Any) -> Any:
    return trimseq(np.convolve(*_pair(c1, c2)))


@implements(polynomial.polydiv, each=is_definite)
def polydiv(c1: Any, c2: Any) -> Any:
    rest, divisor = _pair(c1, c2)
    degree = length(divisor) - 1
    if divisor[degree] == 0:
        raise ZeroDivisionError("division by the zero polynomial")
    if length(rest) <= degree:
        return rest[:1] * 0, rest
    if degree == 0:
        return rest / divisor[0], rest[:1] * 0
    lower = divisor[:degree] / divisor[degree]
    for top in range(length(rest) - 1, degree - 1, -1):
        rest[top - degree : top] -= lower * rest[top]
    return rest[degree:] / divisor[degree], trimseq(rest[:degree])


def _inexact(c: Any) -> Any:
    a = with_rank(as_array(c), 1)
    return a if a.dtype.kind == "f" or a.dtype.kind == "c" else a.astype(float64)


@implements(polynomial.polyval, each=is_definite)
def polyval(x: Any, c: Any, tensor: Any = True) -> Any:
    points = as_operand(x)
    terms = _inexact(c)
    if length(terms) == 0:
        raise IndexError("a polynomial needs at least one coefficient")
    if type_of(points)._kind == "array" and terms.ndim > 1 and constant_flag(tensor, "tensor"):
        terms = terms.reshape(terms.shape + (1,) * points.ndim)
    highest = np.add(terms[length(terms) - 1], element(points) * 0)
    return horner(terms[::-1][1:], element(points), highest)


def _leading(c: Any, m: Any, axis: Any) -> Any:
    """A copy of the coefficients with the axis first, the order, and the axis."""
    terms = _inexact(c)
    order = as_integer(m, "m")
    if order < 0:
        raise ValueError("the order must not be negative")
    along = as_axis(axis, terms.ndim)
    return np.moveaxis(terms, along, 0).astype(type_of(terms).dtype, "C"), order, along


def _restored(terms: Any, axis: Any) -> Any:
    return terms if terms.ndim == 1 else np.moveaxis(terms, 0, axis)


def _powers(terms: Any, count: Any) -> Any:
    """1 up to `count`, along the first axis."""
    return np.arange(1, count + 1).astype(terms.dtype).reshape((count,) + (1,) * (terms.ndim - 1))


@implements(polynomial.polyder, each=is_definite)
def polyder(c: Any, m: Any = 1, scl: Any = 1, axis: Any = 0) -> Any:
    terms, order, along = _leading(c, m, axis)
    if order > 0 and order >= length(terms):
        return _restored(terms[:1] * 0, along)
    for _ in range(order):
        terms *= scl
        terms = terms[1:] * _powers(terms, length(terms) - 1)
    return _restored(terms, along)


@implements(polynomial.polyint, each=is_definite)
def polyint(c: Any, m: Any = 1, k: Any = (), lbnd: Any = 0, scl: Any = 1, axis: Any = 0) -> Any:
    terms, order, along = _leading(c, m, axis)
    constants = with_rank(as_array(k), 1)
    if length(constants) > order:
        raise ValueError("too many integration constants")
    if np.ndim(lbnd) != 0 or np.ndim(scl) != 0:
        raise ValueError("lbnd and scl must be scalars")
    for step in range(order):
        terms *= scl
        if length(terms) != 1 or np.any(terms != 0):
            longer = np.zeros((length(terms) + 1,) + terms.shape[1:], terms.dtype)
            longer[1:] = terms / _powers(terms, length(terms))
            longer[0] -= polyval(lbnd, longer)
            terms = longer
        if step < length(constants):
            terms[0] += constants[step]
    return _restored(terms, along)
