"""Converts between type objects and the nested tuples that the compiler describes types with.

("scalar", numpy_name, weak)
("array", numpy_name, ndim, layout, readonly, aligned, swapped)
("tuple", (item, ...))        ("optional", item)        ("none",)
("list", item, form, frozen)        ("undefined",)
("slice", (start, stop, step))        ("range",)        ("str", text)
("dtype", numpy_name, swapped)        ("object", obj)   ("other", name)
("buffer", readonly, class_name, numpy_name, ndim)      ("generator",)
("text",)        ("bytes",)
("struct", cls, (field, ...))        ("cell",)        ("cursor", name)
("coroutine", name, (yielded, returned))        ("function", name)
("named_tuple", (item, ...), cls)        ("int_enum", cls)

A record has its `np.dtype` in place of a name.
"""

import enum
from collections.abc import Callable
from types import BuiltinFunctionType, EllipsisType, FunctionType, ModuleType
from typing import Any

import numpy as np

from mulga import _core, types
from mulga.types import Type

Description = tuple[Any, ...]

# `dtype.name` is computed in Python, and takes microseconds.
_NAMES = {(scalar._kind, scalar.bitwidth // 8): scalar.name for scalar in types._SCALARS.values()}

_CONSTANT_KINDS: tuple[tuple[type, type[types.Opaque]], ...] = (
    (FunctionType, types.Function),
    (BuiltinFunctionType, types.Function),
    (np.ufunc, types.Function),
    (_core.Dispatcher, types.Dispatcher),
    (ModuleType, types.Module),
    (EllipsisType, types.EllipsisType),
)


def element_of(obj: object) -> tuple[Any, bool] | None:
    """NumPy's name for a dtype-like and whether it is byte-swapped, or None if it is not one."""
    if isinstance(obj, types._Scalar):
        return obj._code, False
    if isinstance(obj, type):
        if obj not in (bool, int, float, complex) and not _is_concrete_numpy_class(obj):
            return None
    elif not isinstance(obj, (str, np.dtype)):
        return None
    try:
        dtype = np.dtype(obj)
    except (TypeError, ValueError, SyntaxError):
        return None
    if dtype.kind in "mM":
        return dtype.name, not dtype.isnative
    is_text = dtype.kind in "SU" and dtype.isnative and dtype.itemsize > 0
    if is_text or (dtype.names is not None and not dtype.hasobject):
        return dtype, False
    name = _NAMES.get((dtype.kind, dtype.itemsize))
    return None if name is None else (name, not dtype.isnative)


def plain_dtype(dtype: Any) -> Any:
    """A copy of a record's or a string's dtype, without the class that `np.recarray` gives it."""
    import copy

    return copy.deepcopy(np.dtype((np.void, dtype)) if dtype.type is np.record else dtype)


def _is_concrete_numpy_class(cls: type) -> bool:
    # Older NumPy turns abstract classes such as np.floating into a dtype, with a warning.
    return cls in np.sctypeDict.values()


def _class_of_constant(obj: object) -> type[types.Opaque]:
    if isinstance(obj, Type) or (isinstance(obj, type) and issubclass(obj, Type)):
        return types.TypeRef
    if isinstance(obj, type) and issubclass(obj, tuple) and hasattr(obj, "_fields"):
        return types.NamedTupleClass
    if isinstance(obj, enum.EnumType):
        return types.IntEnumClass if issubclass(obj, int) else types.EnumClass
    if isinstance(obj, type) and hasattr(obj, "_blueprint"):
        return types.ClassType
    return next((kind for cls, kind in _CONSTANT_KINDS if isinstance(obj, cls)), types.Opaque)


def _object_type(obj: object) -> Type:
    element = element_of(obj) if isinstance(obj, (type, Type)) else None
    if element is None:
        return _class_of_constant(obj)(obj)
    return types.NumberClass(types._scalar(element[0]), obj)


_BUILDERS: dict[str, Callable[..., Type]] = {
    "scalar": types._scalar,
    "array": lambda name, *fields: types.Array(types._scalar(name), *fields),
    "tuple": lambda items: types.Tuple(map(from_description, items)),
    "named_tuple": lambda items, cls: types.NamedTuple(map(from_description, items), cls),
    "int_enum": types.IntEnumMember,
    "optional": lambda item: types.Optional(from_description(item)),
    "list": lambda item, *form: types._list_of(from_description(item), *form),
    "undefined": lambda: types.undefined,
    "none": lambda: types.none,
    "str": types.StringLiteral,
    "text": lambda: types.unicode_type,
    "bytes": types.Bytes,
    "slice": lambda parts: types.SliceType(*map(from_description, parts)),
    "range": types.RangeType,
    "generator": types.NumPyRandomGeneratorType,
    "dtype": lambda name, swapped: types.DType(types._scalar(name), swapped),
    "object": _object_type,
    "buffer": types._Buffer,
    "struct": lambda cls, fields: cls._from_fields(tuple(map(from_description, fields))),
    "cell": types._Cell,
    "cursor": types._Cursor,
    "coroutine": lambda name, items: types.Generator(name, *map(from_description, items)),
    "function": types._InnerFunction,
    "other": types._Other,
}


def from_description(description: Description) -> Type:
    """The type object for a description."""
    return _BUILDERS[description[0]](*description[1:])


def as_named(t: Any) -> Any:
    """An equal type without weak marks, so that a user's `t is float64` holds, in its parts too."""
    if isinstance(t, (types.Literal, types.IntEnumMember)):
        return t
    if isinstance(t, types._Scalar):
        return types._scalar(t._code) if t._weak else t
    if isinstance(t, types.BaseTuple):
        return t.from_types(map(as_named, t), getattr(t, "instance_class", None))
    if isinstance(t, types.Optional):
        return types.Optional(as_named(t.type))
    if isinstance(t, types.List):
        return types._list_of(as_named(t.dtype), t._form, t._is_frozen)
    if isinstance(t, types._Table):
        return t._from_fields(tuple(map(as_named, t._fields)))
    return t


def describe(t: Type) -> Description:
    """The description of a type object."""
    if isinstance(t, types.Omitted):
        return _core.describe_value(t.value)
    if isinstance(t, types.IntEnumMember):
        return ("int_enum", t.instance_class)
    if isinstance(t, types.BaseNamedTuple):
        return ("named_tuple", tuple(map(describe, t.types)), t.instance_class)
    if isinstance(t, types.DeferredType):
        return describe(t.get())
    if isinstance(t, types._Scalar):
        return ("scalar", t._code, t._weak)
    if isinstance(t, types.Array):
        return ("array", t.dtype._code, *t._key[1:])
    if isinstance(t, types.BaseTuple):
        return ("tuple", tuple(map(describe, t.types)))
    if isinstance(t, types.List):
        return ("list", describe(t.dtype), t._form, t._is_frozen)
    if isinstance(t, types._Table):
        return ("struct", types._Table, tuple(map(describe, t._fields)))
    if isinstance(t, types._Struct):
        return ("struct", type(t), tuple(map(describe, t._fields)))
    if isinstance(t, types._Cell):
        return ("cell",)
    if isinstance(t, types.Undefined):
        return ("undefined",)
    if isinstance(t, types.Optional):
        return ("optional", describe(t.type))
    if isinstance(t, types.SliceType):
        return ("slice", tuple(map(describe, t._key)))
    if isinstance(t, types.NumPyRandomGeneratorType):
        return ("generator",)
    if isinstance(t, types.DType):
        return ("dtype", t.dtype._key[0], t._swapped)
    if isinstance(t, (types.NumberClass, types.Opaque)):
        return ("object", t._value)
    if isinstance(t, (types._Buffer, types.UnicodeType, types.Bytes)):
        return (t._kind, *t._key)
    if isinstance(t, (types.NoneType, types.RangeType, types.StringLiteral, types._Other)):
        return (t._kind, *t._key)
    raise TypeError(f"{t!r} is not a type that Mulga can compile for")
