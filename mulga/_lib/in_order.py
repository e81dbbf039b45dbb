"""Loops that take the elements of broadcast operands in C order, for work whose order shows.

An *operand* is an array of rank 1 or more, or any other value, which each call gets as it is.
"""

from typing import Any

from mulga._lib.intrinsics import length, select, type_of


def rows(operands: Any, ndim: Any, i: Any) -> Any:
    """The operands at a position along the first of `ndim` axes."""
    if length(operands) == 0:
        return ()
    x = operands[0]
    if type_of(x)._kind == "array" and x.ndim == ndim:
        return (x[select(length(x) == 1, 0, i)],) + rows(operands[1:], ndim, i)
    return (x,) + rows(operands[1:], ndim, i)


def visit(function: Any, shape: Any, operands: Any) -> None:
    """Calls `function(*elements)` at each position of the shape."""
    if length(shape) == 0:
        function(*operands)
    else:
        for i in range(shape[0]):
            visit(function, shape[1:], rows(operands, length(shape), i))


def store_each(function: Any, target: Any, operands: Any) -> None:
    """Stores `function(*elements)` in each element. Later calls see what earlier ones stored."""
    if target.ndim == 0:
        target[()] = function(*operands)
        return
    for i in range(length(target)):
        if target.ndim == 1:
            target[i] = function(*rows(operands, 1, i))
        else:
            store_each(function, target[i], rows(operands, target.ndim, i))
