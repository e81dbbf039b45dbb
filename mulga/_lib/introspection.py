"""isinstance and type, which are decided while typing."""

import builtins
import importlib
from typing import Any

import numpy as np

from mulga import types
from mulga._lib.registry import overload
from mulga.errors import TypingError

_PYTHON_SCALARS = {
    "bool": bool,
    "int64": int,
    "uint64": int,
    "float64": float,
    "complex128": complex,
}
_CLASSES_BY_KIND = {
    "array": np.ndarray,
    "tuple": tuple,
    "list": list,
    "literal dict": dict,
    "none": type(None),
    "str": str,
    "text": str,
    "bytes": bytes,
    "slice": slice,
    "range": range,
}


def _class_of(t: types.Type) -> type:
    if isinstance(t, (types.BaseNamedTuple, types.EnumMember, types.ClassInstanceType)):
        own: type = t.instance_class
        return own
    if isinstance(t, types._Scalar):
        if t._weak and t.name in _PYTHON_SCALARS:
            return _PYTHON_SCALARS[t.name]
        cls: type = np.dtype(t._code).type
        return cls
    if isinstance(t, (types.Opaque, types.NumberClass)):
        return type(t._value)
    if isinstance(t, types.DType):
        return type(np.dtype(t.dtype._key[0]))
    if isinstance(t, types._Buffer) and t.name != "array.array":
        return bytearray if t.name == "bytearray" else memoryview
    if isinstance(t, types.NumPyRandomGeneratorType):
        return np.random.Generator
    if isinstance(t, (types.List, types._Table)) and t._form:
        home = builtins if t._form.islower() else importlib.import_module("mulga.typed")
        container: type = getattr(home, t._form)
        return container
    if t._kind not in _CLASSES_BY_KIND:
        raise TypingError(f"the class of {t} is not known while compiling")
    return _CLASSES_BY_KIND[t._kind]


def _is_instance(t: types.Type, classes: types.Type) -> bool:
    if isinstance(classes, types.BaseTuple):
        return any(_is_instance(t, item) for item in classes)
    cls: Any = getattr(classes, "_value", None)
    if isinstance(cls, types.Type):
        return t == cls
    if isinstance(cls, type) and issubclass(cls, types.Type):
        return isinstance(t, cls)
    # A declared argument is strong even if the caller passed a Python number.
    if (t == types.int64 and cls is int) or (t == types.boolean and cls is bool):
        return True
    actual = _class_of(t)
    try:
        return issubclass(actual, cls)
    except TypeError:
        raise TypingError(f"isinstance() needs a class or a tuple of them, not {classes}") from None


@overload(isinstance)
def choose_isinstance(obj: Any, classes: Any, /) -> Any:
    answer = _is_instance(obj, classes)

    def isinstance_(obj: Any, classes: Any) -> Any:
        return answer

    return isinstance_


@overload(type)
def choose_type(obj: Any, /) -> Any:
    cls = _class_of(obj)

    def type_(obj: Any) -> Any:
        return cls

    return type_
