"""Arrays of coordinates: meshgrid, mgrid, ogrid, indices, ix_, fromfunction, and r_ and c_."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_integers, spread_along
from mulga._lib.copies import each_raveled
from mulga._lib.intrinsics import allocate, cast, evaluate, length, libm, refuse, type_of
from mulga._lib.kinds import is_definite, is_scalar
from mulga._lib.loops import copy_as
from mulga._lib.nested import as_array
from mulga._lib.options import constant_flag, dtype_or
from mulga._lib.promotion import result_dtype
from mulga._lib.registry import implements
from mulga._lib.strided import stretched
from mulga._lib.views import with_rank
from mulga.errors import TypingError
from mulga.types import Opaque, SliceType, float64, int64


def _lengths(vectors: Any) -> Any:
    if length(vectors) == 0:
        return ()
    return (length(vectors[0]),) + _lengths(vectors[1:])


def _open_grid(vectors: Any, axis: Any = 0) -> Any:
    """Views of the vectors from this one on, each along its own axis."""
    if axis == length(vectors):
        return ()
    return (spread_along(vectors[axis], axis, length(vectors)),) + _open_grid(vectors, axis + 1)


def _dense_grid(vectors: Any, dtype: Any) -> Any:
    result = allocate((length(vectors),) + _lengths(vectors), dtype, "C", False)
    axis = 0
    for coordinates in _open_grid(vectors):
        result[axis] = coordinates
        axis += 1
    return result


@implements(np.meshgrid, each=is_definite)
def meshgrid(*xi: Any, copy: Any = True, sparse: Any = False, indexing: Any = "xy") -> Any:
    vectors = each_raveled(xi)
    swaps = evaluate(_is_cartesian, type_of(indexing)) and length(xi) > 1
    ordered = (vectors[1], vectors[0]) + vectors[2:] if swaps else vectors
    shape = None if constant_flag(sparse, "sparse") else _lengths(ordered)
    grids = _meshes(_open_grid(ordered), shape, constant_flag(copy, "copy"))
    return (grids[1], grids[0]) + grids[2:] if swaps else grids


def _is_cartesian(indexing: Any) -> bool:
    value = getattr(indexing, "literal_value", None)
    if value not in ("xy", "ij"):
        raise TypingError(f"indexing must be the constant 'xy' or 'ij', not {indexing}")
    return bool(value == "xy")


def _meshes(grids: Any, shape: Any, copies: Any) -> Any:
    if length(grids) == 0:
        return ()
    grid = grids[0] if shape is None else stretched(grids[0], shape)
    return (copy_as(grid, grid.dtype, "C") if copies else grid,) + _meshes(grids[1:], shape, copies)


def _ranges(shape: Any, dtype: Any) -> Any:
    if length(shape) == 0:
        return ()
    return (np.arange(shape[0], dtype=dtype),) + _ranges(shape[1:], dtype)


@implements(np.indices, each=is_definite)
def indices(dimensions: Any, dtype: Any = None, sparse: Any = False) -> Any:
    shape = as_integers(dimensions, "dimensions")
    if length(shape) > 0 and min(shape) < 0:
        raise ValueError("negative dimensions are not allowed")
    element = dtype_or(dtype, int64)
    vectors = _ranges(shape, element)
    return _open_grid(vectors) if constant_flag(sparse, "sparse") else _dense_grid(vectors, element)


@implements(np.fromfunction, each=is_definite)
def fromfunction(function: Any, shape: Any, *, dtype: Any = None) -> Any:
    grid = indices(shape, dtype_or(dtype, float64))
    return function(*_rows(grid, grid.ndim - 1))


def _rows(a: Any, count: Any) -> Any:
    if count == 0:
        return ()
    return _rows(a, count - 1) + (a[count - 1],)


@implements(np.ix_, each=is_definite)
def ix_(*args: Any) -> Any:
    return _open_grid(_index_vectors(args))


def _index_vectors(sequences: Any) -> Any:
    if length(sequences) == 0:
        return ()
    given = sequences[0]
    is_empty = type_of(given)._kind == "tuple" and length(given) == 0
    vector = allocate((0,), int64, "C", False) if is_empty else as_array(given)
    if vector.ndim != 1:
        raise ValueError("each argument of np.ix_() must have one dimension")
    if type_of(vector).dtype._kind == "b":
        vector = np.flatnonzero(vector)
    return (vector,) + _index_vectors(sequences[1:])


# The objects that are indexed with slices


def _is_slice(t: Any) -> bool:
    # From Python 3.14 on, a slice of literal floats is a constant of the function.
    return isinstance(t, SliceType) or (isinstance(t, Opaque) and isinstance(t._value, slice))


def _bounds(part: Any) -> Any:
    if not evaluate(_is_slice, type_of(part)) or part.stop is None:
        refuse("a grid takes slices that have a stop, as in np.mgrid[0:4, 0:1:5j]")
    return 0 if part.start is None else part.start, part.stop, 1 if part.step is None else part.step


def _each_bounds(parts: Any) -> Any:
    return () if length(parts) == 0 else _bounds(parts[0]) + _each_bounds(parts[1:])


def _grid_dtype(bounds: Any) -> Any:
    """An imaginary step is a count, and asks for floats."""
    dtype = result_dtype(*bounds)
    return np.finfo(dtype).dtype if dtype.kind == "c" else dtype


def _coordinates(part: Any, dtype: Any) -> Any:
    start, stop, step = _bounds(part)
    if type_of(step)._kind == "c":
        count = int(abs(step))
        spacing = (stop - start) / max(count - 1, 1)
        return (np.arange(count, dtype=dtype) * spacing + start).astype(dtype, copy=False)
    count = cast(libm("ceil", cast((stop - start) / step, float64)), int64)
    return (np.arange(count, dtype=dtype) * step + start).astype(dtype, copy=False)


def _each_coordinates(parts: Any, dtype: Any) -> Any:
    if length(parts) == 0:
        return ()
    return (_coordinates(parts[0], dtype),) + _each_coordinates(parts[1:], dtype)


def _grid(key: Any, sparse: Any) -> Any:
    parts = key if type_of(key)._kind == "tuple" else (key,)
    dtype = evaluate(_grid_dtype, type_of(_each_bounds(parts)))
    if type_of(key)._kind == "tuple":
        vectors = _each_coordinates(parts, dtype)
        return _open_grid(vectors) if sparse else _dense_grid(vectors, dtype)
    start, stop, step = _bounds(key)
    return _coordinates(key, dtype) if type_of(step)._kind == "c" else np.arange(start, stop, step)


def index_mgrid(grid: Any, key: Any) -> Any:
    return _grid(key, False)


def index_ogrid(grid: Any, key: Any) -> Any:
    return _grid(key, True)


def _pieces(items: Any) -> Any:
    """The items of `r_` or `c_` as arrays, but numbers as they are, which keeps them weak."""
    if length(items) == 0:
        return ()
    item = items[0]
    if type_of(item)._kind == "str":
        refuse("np.r_ and np.c_ take no string: use np.concatenate()")
    if evaluate(_is_slice, type_of(item)):
        start, stop, step = _bounds(item)
        if type_of(step)._kind == "c":
            return (np.linspace(start, stop, int(abs(step))),) + _pieces(items[1:])
        return (np.arange(start, stop, step),) + _pieces(items[1:])
    return (item if evaluate(is_scalar, type_of(item)) else as_array(item),) + _pieces(items[1:])


def _pieces_dtype(pieces: Any) -> Any:
    return result_dtype(*pieces)


def _as_arrays(pieces: Any, dtype: Any) -> Any:
    if length(pieces) == 0:
        return ()
    piece = pieces[0] if type_of(pieces[0])._kind == "array" else np.array(pieces[0], dtype)
    return (with_rank(piece, 1),) + _as_arrays(pieces[1:], dtype)


def _parts(key: Any) -> Any:
    pieces = _pieces(key if type_of(key)._kind == "tuple" else (key,))
    return _as_arrays(pieces, evaluate(_pieces_dtype, type_of(pieces)))


def index_r(joiner: Any, key: Any) -> Any:
    return np.concatenate(_parts(key))


def index_c(joiner: Any, key: Any) -> Any:
    return np.concatenate(_as_columns(_parts(key)), -1)


def _as_columns(arrays: Any) -> Any:
    if length(arrays) == 0:
        return ()
    return (arrays[0][:, None] if arrays[0].ndim == 1 else arrays[0],) + _as_columns(arrays[1:])


def index_s(maker: Any, key: Any) -> Any:
    return key
