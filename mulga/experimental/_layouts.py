"""Where the instances of a compiled class keep their fields, and the types that those get."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from mulga import _core, types
from mulga._decorators import njit
from mulga._descriptions import describe, from_description
from mulga._lib import instances
from mulga._lib.intrinsics import call_with
from mulga._lib.overloads import Call
from mulga.errors import TypingError
from mulga.experimental._helpers import compile_helper, without_helpers
from mulga.types import Type

if TYPE_CHECKING:
    from mulga.experimental._blueprints import Blueprint

# Each round but the last finds a field, or a more general type for one.
_MOST_ROUNDS = 16
_KIND_RANKS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}


class _BaseLayout:
    is_draft = False

    def __init__(self, blueprint: "Blueprint", inferred: dict[str, Type]) -> None:
        self.blueprint = blueprint
        self.inferred = inferred
        members = {"instance_class": blueprint.cls, "_layout": self}
        struct_class: Any = type(blueprint.cls.__name__, (types.ClassInstanceType,), members)
        self.instance_type = struct_class._from_fields((types._Cell(),))

    @property
    def name(self) -> str:
        shown = ", ".join(f"{name}={t}" for name, t in self.inferred.items())
        return f"{self.blueprint.cls.__name__}({shown})" if shown else self.blueprint.cls.__name__


class Layout(_BaseLayout):
    """One type of instance. Its cell has a slot for each field, and then flags.

    A flag tells whether a field has been set. Those that `__init__` always sets need none.
    """

    def __init__(self, blueprint: "Blueprint", inferred: dict[str, Type]) -> None:
        super().__init__(blueprint, inferred)
        self._setters: dict[int, Callable[..., Any]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self.blueprint).layout_with, (self.blueprint, self.inferred)

    @functools.cached_property
    def fields(self) -> dict[str, Type]:
        """Found on first use, by when deferred types have been defined."""
        known = {**self.blueprint.declared, **self.inferred}
        try:
            return {
                name: _shared(from_description(describe(known[name])))
                for name in self.blueprint.field_names
                if name in known
            }
        except TypeError as error:
            raise TypingError(f"the fields of {self.name} cannot be typed: {error}") from None

    @functools.cached_property
    def _flags(self) -> dict[str, int]:
        sure = self.blueprint.always_set
        unsure = [name for name, t in self.fields.items() if name not in sure or not _has_zero(t)]
        return {name: len(self.fields) + i for i, name in enumerate(unsure)}

    @functools.cached_property
    def slots(self) -> Type:
        """Code cannot make an instance without these, so they also prepare the interpreter."""
        slots: types.BaseTuple = types.Tuple(
            (*self.fields.values(), *[types.boolean] * len(self._flags))
        )
        places = [
            self.place_of(n) if n in self.fields else None for n in self.blueprint.field_names
        ]
        described = tuple(map(describe, slots))
        _core.define_layout(
            describe(self.instance_type), self.blueprint.cls, described, places, self._assign
        )
        return slots

    def place_of(self, name: str) -> tuple[int, int | None]:
        """The slots of a field and of its flag."""
        if name not in self.fields:
            advice = self.blueprint.problems.get(name, "declare it, or assign to it in __init__")
            raise TypingError(f"{self.blueprint.cls.__name__} has no field '{name}': {advice}")
        return list(self.fields).index(name), self._flags.get(name)

    def refuse_loss(self, name: str, given: Type) -> None:
        """A declared field converts as a signature does. Nobody asked that of an inferred one."""
        if name in self.inferred and _loses_information(given, self.fields[name]):
            raise TypingError(
                f"the field '{name}' was inferred as {self.fields[name]}, so it cannot hold "
                f"{given}: give it such a value in __init__, or declare its type"
            )

    def make_empty(self) -> Any:
        """An instance on which `__init__` has not run."""
        return self._allocate()

    @functools.cached_property
    def _allocate(self) -> Callable[[], Any]:
        allocate = instances.allocator(self)
        return njit(lambda: allocate())

    def _assign(self, instance: object, position: int, value: object) -> None:
        if position not in self._setters:
            self._setters[position] = _make_setter(self.blueprint.field_names[position])
        try:
            self._setters[position](instance, value)
        except TypingError as error:
            raise without_helpers(error) from None


def _make_setter(name: str) -> Callable[..., Any]:
    def assign(instance: Any, value: Any) -> None:
        instance.field = value

    assign.__code__ = assign.__code__.replace(co_names=(name,))
    return compile_helper(assign, name)


class Draft(_BaseLayout):
    """Stands in for a layout while `__init__` is typed, and notes what it stores."""

    is_draft = True

    @property
    def fields(self) -> dict[str, Type]:
        return {**self.blueprint.declared, **self.inferred}

    def slots_for(self, name: str) -> Type | None:
        return types.Tuple((self.fields[name],)) if name in self.fields else None

    def note(self, name: str, given: Type) -> None:
        if name not in self.blueprint.field_names:
            return
        if problem := _why_not_inferable(given):
            self.blueprint.problems[name] = problem
        else:
            self.inferred[name] = _shared(_generalized(given))


def infer_fields(blueprint: "Blueprint", call: Call) -> dict[str, Type]:
    """The types of the fields that are not declared, when `__init__` gets these arguments."""
    from mulga._typeof import exact_type

    undeclared = blueprint.defaults.keys() - blueprint.declared.keys()
    inferred = {name: _generalized(exact_type(blueprint.defaults[name])) for name in undeclared}
    for _ in range(_MOST_ROUNDS if blueprint.initializer else 0):
        draft = Draft(blueprint, dict(inferred))
        _type_initializer(draft, call)
        if draft.inferred == inferred:
            break
        inferred = draft.inferred
    return inferred


def _type_initializer(draft: Draft, call: Call) -> None:
    initialize, keywords = draft.blueprint.initializer.py_func, call.keywords
    caller = njit(lambda values: call_with(initialize, values, keywords))
    described = describe(types.Tuple((draft.instance_type, *call.types)))
    try:
        _core.declare(caller, (described,), None, False)
    except (TypingError, TypeError):
        # If it is not for lack of a field, it comes again with the real layout, at its own line.
        pass


def _parts_of(t: Type) -> tuple[Type, ...]:
    if isinstance(t, types.BaseTuple):
        return t.types
    return (t.type,) if isinstance(t, types.Optional) else ()


def _map_parts(change: Callable[[Type], Type], t: Type) -> Type:
    if isinstance(t, types.BaseTuple):
        return types.BaseTuple.from_types(map(change, t), getattr(t, "instance_class", None))
    return types.Optional(change(t.type)) if isinstance(t, types.Optional) else t


def _generalized(t: Type) -> Type:
    """The type of a field that is first given this one. Integer arithmetic gives 64 bits."""
    if isinstance(t, types.EnumMember):
        return t
    if isinstance(t, types.Integer) and t.bitwidth < 64:
        return types.int64
    if isinstance(t, (types.Number, types.Boolean)):
        return types._scalar(t.name)
    return _map_parts(_generalized, types.unliteral(t))


def _shared(t: Type) -> Type:
    """With the kind of container that the interpreter changes in place, and does not copy."""
    if isinstance(t, types.List):
        return types.ListType(_shared(t.dtype))
    if isinstance(t, types.DictType):
        return types.DictType(t.key_type, _shared(t.value_type))
    if isinstance(t, types.Set) and t._form == "set":
        return types.SetType(t.dtype)
    return _map_parts(_shared, t)


def _why_not_inferable(t: Type) -> str | None:
    if "undefined" in repr(describe(t)):
        return "an empty container has no type, so annotate the field with one such as list[int]"
    if isinstance(t, types.ClassInstanceType) and t._layout.is_draft:
        return "declare the fields of a class that refers to itself"
    if isinstance(t, types._Other):
        return f"a field cannot hold {t}"
    return next(filter(None, map(_why_not_inferable, _parts_of(t))), None)


def _has_zero(t: Type) -> bool:
    """Whether zeroed memory is a harmless value, as it is not for a list or an instance."""
    if isinstance(t, types.BaseTuple):
        return all(map(_has_zero, t))
    return isinstance(t, (types.Number, types.Boolean, types.Array, types.Optional, types.Opaque))


def _loses_information(given: Type, held: Type) -> bool:
    given, held = (t.type if isinstance(t, types.Optional) else t for t in (given, held))
    if given._kind not in _KIND_RANKS or held._kind not in _KIND_RANKS:
        return any(map(_loses_information, _parts_of(given), _parts_of(held)))
    if _KIND_RANKS[given._kind] > _KIND_RANKS[held._kind]:
        return True
    return given._kind in "fc" and _precision_of(given) > _precision_of(held)


def _precision_of(t: Any) -> int:
    return int(t.bitwidth // 2 if t._kind == "c" else t.bitwidth)
