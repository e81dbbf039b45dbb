"""A ufunc's `outer` and `at`."""

from typing import Any

import numpy as np

from mulga import types
from mulga._lib.assignment import may_overlap
from mulga._lib.broadcasting import element, element_types
from mulga._lib.in_order import rows, store_each, visit
from mulga._lib.intrinsics import broadcast_shape, cast, length, select, type_of
from mulga._lib.kinds import is_array, is_definite, is_none, is_scalar, is_sequence, is_tuple
from mulga._lib.scalars import to_index
from mulga._lib.ufuncs import element_function, resolve_loop
from mulga.errors import TypingError


def outer_of(ufunc: Any) -> Any:
    """The chooser of `ufunc.outer`."""

    def outer(
        a: Any,
        b: Any,
        /,
        *,
        out: Any = None,
        dtype: Any = None,
        where: Any = None,
        casting: Any = None,
        order: Any = None,
        subok: Any = True,
        signature: Any = None,
    ) -> Any:
        right = np.asarray(b)
        left = np.asarray(a)[(...,) + (None,) * right.ndim]
        return ufunc(
            left,
            right,
            out=out,
            dtype=dtype,
            where=where,
            casting=casting,
            order=order,
            subok=subok,
            signature=signature,
        )

    def choose(a: Any, b: Any, /, **keywords: Any) -> Any:
        if ufunc.nin != 2:
            raise TypingError(f"outer() needs a binary ufunc, which {ufunc.__name__} is not")
        return outer if all(map(is_definite, (a, b, *keywords.values()))) else None

    return choose


def _is_positions(t: Any) -> bool:
    """Whether it is an integer, or an array or nested tuples of them."""
    if is_tuple(t):
        return all(map(_is_positions, t))
    return isinstance(t.dtype if is_array(t) else t, types.Integer)


def at_of(ufunc: Any) -> Any:
    """The chooser of `ufunc.at`."""

    def with_array(a: Any, indices: Any, b: Any, /) -> None:
        ufunc.at(a, indices, np.asarray(b))

    def choose(a: Any, indices: Any, b: Any = None, /) -> Any:
        if not (is_array(a) and is_definite(indices) and is_definite(b)):
            return None
        if ufunc.nout != 1 or ufunc.nin != (1 if is_none(b) else 2):
            raise TypingError(
                f"{ufunc.__name__}.at() needs a ufunc of these operands and one result"
            )
        if not is_none(b) and not (is_array(b) or is_scalar(b)):
            return with_array if is_sequence(b) else None
        # As in NumPy, a Python number counts as an array here.
        elements = tuple(types._scalar(t.name) for t in element_types(*(a, b)[: ufunc.nin]))
        function = element_function(ufunc, (a, a), resolve_loop(ufunc, elements))
        items = indices if is_tuple(indices) else (indices,)
        is_direct = 0 < len(items) <= a.ndim and all(map(_is_positions, items))
        return _at(function, is_direct)

    return choose


def _at(function: Any, is_direct: bool) -> Any:
    def step(dtype: Any, *operands: Any) -> Any:
        return cast(function(*operands), dtype)

    def at(a: Any, indices: Any, b: Any = None, /) -> None:
        if not type_of(a).mutable:
            raise ValueError("the array is read-only")
        if is_direct:
            index = _checked(indices if type_of(indices)._kind == "tuple" else (indices,), a, 0)
        else:
            index = _unravelled(np.arange(a.size).reshape(a.shape)[indices], a.shape)
        shape = broadcast_shape(*index)
        if b is None:
            values: Any = ()
        elif type_of(element(b))._kind == "array":
            values = (np.broadcast_to(_apart_from(a, b), shape + a.shape[length(index) :]),)
        else:
            values = (cast(element(b), type_of(element(b))),)
        _update(step, a, shape, index, values)

    return at


def _apart_from(a: Any, x: Any) -> Any:
    return x.copy() if may_overlap(x, a) else x


def _test_index(i: Any, size: Any, axis: Any) -> None:
    if (i < -size) | (i >= size):
        raise IndexError(f"index {i} is out of bounds for axis {axis} with size {size}")


def _checked(indices: Any, a: Any, axis: Any) -> Any:
    """The indices as integers and arrays. All are checked before anything is stored."""
    if length(indices) == 0:
        return ()
    index = element(np.asarray(indices[0]) if type_of(indices[0])._kind == "tuple" else indices[0])
    visit(_test_index, broadcast_shape(index), (index, a.shape[axis], axis))
    safe = _apart_from(a, index) if type_of(index)._kind == "array" else index
    return (safe,) + _checked(indices[1:], a, axis + 1)


def _unravelled(positions: Any, shape: Any) -> Any:
    """The indices of the elements that have these positions in C order."""
    if length(shape) <= 1:
        return (element(positions),) * length(shape)
    size = max(shape[-1], 1)
    return _unravelled(positions // size, shape[:-1]) + (positions % size,)


def _update(step: Any, a: Any, shape: Any, index: Any, values: Any) -> None:
    """Walks the shape that the indices broadcast to."""
    rest = a.ndim - length(index)
    if length(shape) > 0:
        for i in range(shape[0]):
            own = rows(values, length(shape) + rest, i)
            _update(step, a, shape[1:], rows(index, length(shape), i), own)
        return
    place = _from_front(index, a.shape)
    if rest == 0:
        a[place] = step(type_of(a).dtype, a[place], *values)
    else:
        store_each(step, a[place], (type_of(a).dtype, a[place], *values))


def _from_front(index: Any, shape: Any) -> Any:
    if length(index) == 0:
        return ()
    i = to_index(index[0])
    return (select(i < 0, i + shape[0], i),) + _from_front(index[1:], shape[1:])
