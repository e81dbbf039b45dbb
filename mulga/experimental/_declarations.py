"""Finds the fields of a class, and the types that its spec and its annotations declare."""

import inspect
import sys
import typing
from collections.abc import Iterable, Mapping
from types import FunctionType, SimpleNamespace
from typing import Any

from mulga._annotations import as_numba_type
from mulga._signatures import parse_type
from mulga.experimental._assignments import assigned_names, stored_names
from mulga.types import Type


def read_spec(cls: type, spec: Any) -> dict[str, Type]:
    """Checks a list of pairs, or a dict, of fields' names and types."""
    pairs = spec.items() if isinstance(spec, Mapping) else spec
    if not isinstance(pairs, Iterable) or isinstance(pairs, str):
        raise TypeError(f"a spec is a list of (name, type) pairs or a dict, not {spec!r}")
    fields: dict[str, Type] = {}
    for pair in pairs:
        if not isinstance(pair, (tuple, list)) or len(pair) != 2 or not isinstance(pair[0], str):
            raise TypeError(f"each entry of a spec is a name and a type, not {pair!r}")
        name, written = _mangled(cls, pair[0]), pair[1]
        if name in fields:
            raise ValueError(f"the spec declares the field '{name}' twice")
        fields[name] = as_numba_type.try_infer(written) or parse_type(written)
    return fields


def _mangled(cls: type, name: str) -> str:
    is_private = name.startswith("__") and not name.endswith("__")
    return f"_{cls.__name__.lstrip('_')}{name}" if is_private else name


def annotations_of(cls: type) -> dict[str, tuple[object, str]]:
    """Each annotation as it is written, with the module whose names it may use."""
    found = {}
    for base in reversed(cls.__mro__):
        if sys.version_info >= (3, 14):
            import annotationlib

            own = annotationlib.get_annotations(base, format=annotationlib.Format.FORWARDREF)
        else:
            own = inspect.get_annotations(base)
        for name, annotation in own.items():
            if "ClassVar" not in str(annotation):
                found[name] = annotation, base.__module__
    return found


def read_annotation(annotation: object, module: str, cls: type) -> Type | None:
    """None if it names no single type, as `np.ndarray` does not. The field is then inferred."""
    holder = SimpleNamespace(__annotations__={"field": annotation})
    names = vars(sys.modules[module]) if module in sys.modules else {}
    try:
        hint = typing.get_type_hints(holder, names, {cls.__name__: cls})["field"]
    except NameError:
        return None
    return as_numba_type.try_infer(hint)


def _has_first_value(cls: type, name: str) -> bool:
    return hasattr(cls, name) and not hasattr(inspect.getattr_static(cls, name), "__get__")


def assigned_fields(cls: type, has_declarations: bool) -> list[str]:
    """The attributes that `__init__` assigns, or any method if there are no declarations.

    Also those to which the class gives a first value, as in `count = 0`, and that a method changes.
    """
    names: dict[str, None] = {}
    for base in reversed(cls.__mro__):
        for name, member in vars(base).items():
            function = member.fset if isinstance(member, property) else member
            function = getattr(function, "py_func", function)
            if not isinstance(function, FunctionType):
                continue
            if name == "__init__" or not has_declarations:
                names.update(dict.fromkeys(assigned_names(function.__code__)))
            changed = sorted(stored_names(function.__code__))
            names.update(dict.fromkeys(n for n in changed if _has_first_value(cls, n)))
    return [name for name in names if not isinstance(getattr(cls, name, None), property)]
