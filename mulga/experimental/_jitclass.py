"""The `jitclass` decorator, and the Python class that it makes."""

import copyreg
import functools
import inspect
from collections.abc import Callable
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType
from typing import Any

from mulga import _core, _environment, types
from mulga._decorators import njit
from mulga._typeof import typeof
from mulga.errors import TypingError
from mulga.experimental import _declarations
from mulga.experimental._blueprints import Blueprint
from mulga.experimental._helpers import without_helpers
from mulga.types import Type

# The interpreter runs these as they are written. Compiled code compiles those that it uses.
_INTERPRETED = frozenset(
    "__repr__ __str__ __format__ __reduce__ __reduce_ex__ __getstate__ __setstate__ __copy__ "
    "__deepcopy__ __replace__ __dir__ __array__ __array_ufunc__ __array_function__ __annotate__ "
    "__annotate_func__ __class_getitem__ __init_subclass__".split()
)
_REFUSED = "__new__ __del__ __getattr__ __getattribute__ __setattr__ __delattr__".split()
_NOT_COPIED = ("__slots__", "_abc_impl", "__abstractmethods__", "_blueprint", "__classcell__")


def jitclass(cls_or_spec: Any = None, spec: Any = None) -> Any:
    """Compiles a class, whose instances the interpreter and compiled code then share.

    A field has the type that `spec` gives it, which is a list of (name, type) pairs or a dict. Or
    else that of its annotation, or else that of what `__init__` assigns to it.
    """
    if isinstance(cls_or_spec, type):
        return _compile_class(cls_or_spec, spec)
    if cls_or_spec is not None and spec is not None:
        raise TypeError(f"jitclass() takes a class and a spec, not {cls_or_spec!r} and a spec")
    if isinstance(cls_or_spec, FunctionType):
        raise TypeError(f"jitclass() compiles a class: use njit for {cls_or_spec.__name__}()")
    return functools.partial(_compile_class, spec=spec if cls_or_spec is None else cls_or_spec)


def _compile_class(cls: Any, spec: Any) -> Any:
    if not isinstance(cls, type) or isinstance(cls, _CompiledClass):
        raise TypeError(f"jitclass() takes a class that is not yet compiled, not {cls!r}")
    if _environment.DISABLE_JIT:
        return cls
    declared = _declarations.read_spec(cls, () if spec is None else spec)
    annotations = _declarations.annotations_of(cls)
    assigned = _declarations.assigned_fields(cls, bool(declared or annotations))
    field_names = tuple(dict.fromkeys((*declared, *annotations, *assigned)))
    members = _flattened_members(cls)
    defaults = {name: members.pop(name) for name in field_names if name in members}
    for name, value in defaults.items():
        if hasattr(value, "__get__"):
            raise NameError(f"'{name}' is both a field and a method or property of {cls.__name__}")

    def read_declarations() -> dict[str, Type]:
        annotated = {
            name: _declarations.read_annotation(*written, compiled)
            for name, written in annotations.items()
            if name not in declared
        }
        return {**declared, **{name: t for name, t in annotated.items() if t is not None}}

    bases = tuple(base for base in cls.__bases__ if base is not object)
    members = {name: _compiled_member(name, member) for name, member in members.items()}
    compiled = build_class(cls.__name__, bases, members, field_names, defaults, read_declarations)
    return compiled


def _flattened_members(cls: type) -> dict[str, Any]:
    """With those of its bases, which need compiling too."""
    members: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        if base.__module__ == "builtins" and base is not object and base is not cls:
            raise TypeError(f"a compiled class cannot derive from {base.__name__}")
        if base is cls or base.__module__ not in ("builtins", "abc", "typing"):
            members.update(_own_members(base))
    for name in _REFUSED:
        if name in members:
            raise TypeError(f"a compiled class cannot define {name}, as {cls.__name__} does")
    return {**members, "__qualname__": cls.__qualname__}


def _own_members(cls: type) -> dict[str, Any]:
    generated = (GetSetDescriptorType, MemberDescriptorType, _Field)
    return {
        name: member
        for name, member in vars(cls).items()
        if name not in _NOT_COPIED and not isinstance(member, generated)
    }


def _compiled_member(name: str, member: Any) -> Any:
    if name in _INTERPRETED:
        return member
    if isinstance(member, (staticmethod, classmethod)):
        return type(member)(_compiled_member(name, member.__func__))
    if isinstance(member, property):
        functions = (member.fget, member.fset, member.fdel)
        return _Property(*[_compiled_member(name, function) for function in functions])
    return njit(member) if isinstance(member, FunctionType) else member


class _Property(property):
    def __reduce__(self) -> tuple[Any, ...]:
        return _Property, (self.fget, self.fset, self.fdel)


class _Field(_core.Field):
    def __init__(self, name: str, position: int) -> None:
        self._arguments = name, position

    def __reduce__(self) -> tuple[Any, ...]:
        return _Field, self._arguments


def members_of(cls: type) -> dict[str, Any]:
    """What `build_class` was given, in a form that can be pickled."""
    members = {**_own_members(cls), "__qualname__": cls.__qualname__}
    members.pop("__setattr__", None)
    return {
        name: _Decorated(member) if isinstance(member, (staticmethod, classmethod)) else member
        for name, member in members.items()
        # These describe the source, and may hold anything.
        if not name.startswith(("__annotat", "__dataclass_", "__classdict"))
    }


class _Decorated:
    def __init__(self, member: Any) -> None:
        self._member = member

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self._member), (self._member.__func__,)


def build_class(
    name: str,
    bases: tuple[type, ...],
    members: dict[str, Any],
    field_names: tuple[str, ...],
    defaults: dict[str, Any],
    read_declarations: Callable[[], dict[str, Type]],
) -> Any:
    """Makes the Python class, whose members are already compiled."""
    namespace = {**members, "__slots__": ()}
    namespace.update({field: _Field(field, i) for i, field in enumerate(field_names)})
    if any(base.__dictoffset__ for base in bases):
        namespace["__setattr__"] = _set_known_attribute
    if not any(base.__weakrefoffset__ for base in bases):
        namespace["__slots__"] = ("__weakref__",)
    metaclass = _metaclass_beside(tuple(dict.fromkeys(type(base) for base in bases)))
    cls = metaclass(name, (_Instance, *bases), namespace)
    cls._blueprint = Blueprint(cls, field_names, defaults, read_declarations)
    return cls


def _set_known_attribute(instance: object, name: str, value: object) -> None:
    """A base class's `__dict__` would take any attribute, and compiled code would not see it."""
    member = getattr(type(instance), name, None)
    if not isinstance(member, (_Field, property)):
        raise AttributeError(f"'{type(instance).__name__}' object has no field '{name}'")
    member.__set__(instance, value)


class _CompiledClass(type):
    """The class of compiled classes."""

    _blueprint: Blueprint

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> None:
        for base in bases:
            if isinstance(base, _CompiledClass):
                raise TypeError(
                    f"cannot derive from the compiled class {base.__name__}: "
                    "derive both classes from a plain one"
                )
        super().__init__(name, bases, namespace)

    def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
        try:
            if kwargs:
                return cls._blueprint.constructor(tuple(kwargs))((*args, *kwargs.values()))
            return cls._blueprint.constructor(())(args)
        except TypingError as error:
            _check_arguments(cls, args, kwargs)
            raise without_helpers(error) from None

    @property
    def class_type(cls) -> types.ClassType:
        """Its `instance_type` is for signatures and for other classes' fields."""
        return types.ClassType(cls)

    @property
    def __signature__(cls) -> inspect.Signature:
        initializer = cls._blueprint.initializer
        parameters = inspect.signature(initializer.py_func).parameters if initializer else {}
        return inspect.Signature(list(parameters.values())[1:])

    # cloudpickle copies a class member by member, and the copy makes the original's instances.

    def __subclasscheck__(cls, subclass: type) -> bool:
        return getattr(subclass, "_blueprint", None) is cls._blueprint

    def __instancecheck__(cls, instance: object) -> bool:
        return issubclass(type(instance), cls)

    def _pickle_recipe(cls) -> tuple[Any, ...]:
        return getattr, (cls._blueprint, "cls")


def _check_arguments(cls: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    try:
        cls.__signature__.bind(*args, **kwargs)
    except TypeError as error:
        raise TypeError(f"{cls.__name__}(): {error}") from None


@functools.cache
def _metaclass_beside(others: tuple[type, ...]) -> Any:
    others = tuple(other for other in others if other is not type)
    metaclass = type("_CompiledClass", (_CompiledClass, *others), {}) if others else _CompiledClass
    copyreg.pickle(metaclass, _CompiledClass._pickle_recipe)
    return metaclass


class _Instance(_core.Instance):
    """The base of compiled classes."""

    __slots__ = ()

    @property
    def _numba_type_(self) -> Type:
        return typeof(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _make_empty, (typeof(self),), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        fields = typeof(self).struct  # type: ignore[attr-defined]
        return {name: getattr(self, name) for name in fields if hasattr(self, name)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)


def _make_empty(instance_type: types.ClassInstanceType) -> Any:
    return instance_type._layout.make_empty()
