"""Making the instances of compiled classes, and using their fields. See mulga/experimental."""

import operator
from typing import Any

from mulga import types
from mulga._lib.class_members import (
    class_of,
    constant,
    find_member,
    is_users_function,
    special_method,
)
from mulga._lib.intrinsics import (
    call_with,
    evaluate,
    field,
    length,
    load_field,
    make_cursor,
    make_struct,
    new_cell,
    new_list,
    promote,
    store_field,
    type_of,
)
from mulga._lib.overloads import Call, Function
from mulga._lib.registry import overload
from mulga.errors import TypingError
from mulga.types import ClassInstanceType


def constructor(cls: Any, call: Call) -> Function:
    blueprint = cls._blueprint
    initialize = blueprint.initializer
    if initialize is None and call.types:
        raise TypingError(f"{cls.__name__}() takes no arguments")
    allocate = allocator(blueprint.layout_for(call))
    keywords = call.keywords

    def construct(*values: Any) -> Any:
        instance = allocate()
        if initialize is not None:
            call_with(initialize, (instance,) + values, keywords)
        return instance

    return construct


def allocator(layout: Any) -> Function:
    """An implementation that makes an instance, with only the fields that its class has set."""
    struct_class, slots = type(layout.instance_type), layout.slots
    defaults = tuple(
        (writer(layout, name, None), value)
        for name, value in layout.blueprint.defaults.items()
        if name in layout.fields
    )

    def allocate() -> Any:
        instance = make_struct(struct_class, new_cell(slots))
        _store_all(instance, defaults)
        return instance

    return allocate


def _store_all(instance: Any, stores: Any) -> None:
    if length(stores) > 0:
        stores[0][0](instance, stores[0][1])
        _store_all(instance, stores[1:])


# Fields


def attribute(owner: types.Type, name: str) -> Function | None:
    if not isinstance(owner, ClassInstanceType) or name not in owner._layout.blueprint.field_names:
        return None
    layout = owner._layout
    message = f"'{owner.classname}' object has no attribute '{name}'"
    if layout.is_draft:
        return _draft_reader(layout, name, message)
    slots = layout.slots
    slot, flag = layout.place_of(name)

    def read(instance: Any) -> Any:
        cell = field(instance, 0)
        if flag is not None and not load_field(cell, slots, flag, name):
            raise AttributeError(message)
        return load_field(cell, slots, slot, name)

    return read


def writer(layout: Any, name: str, given: types.Type | None) -> Function:
    """An implementation that takes an instance and a value, and stores that in a field."""
    if layout.is_draft:
        return _draft_writer(layout, name)
    slots = layout.slots
    slot, flag = layout.place_of(name)
    if given is not None:
        layout.refuse_loss(name, given)

    def write(instance: Any, value: Any) -> None:
        cell = field(instance, 0)
        store_field(cell, slots, slot, name, value)
        if flag is not None:
            store_field(cell, slots, flag, name, True)

    return write


@overload(setattr)
def choose_setattr(obj: Any, name: Any, value: Any, /) -> Any:
    if not isinstance(obj, ClassInstanceType):
        return None
    label = name.literal_value
    member = find_member(obj.instance_class, label)
    if not isinstance(member, property):
        write = writer(obj._layout, label, value)
    elif member.fset is not None and is_users_function(member.fset):
        write = member.fset
    else:
        raise TypingError(f"the property '{label}' of {obj} cannot be set: it has no setter")
    return lambda obj, name, value: write(obj, value)


# A draft's fields change while `__init__` is typed, and no code that uses one is ever run.


def _draft_reader(draft: Any, name: str, message: str) -> Function:
    slots_for = draft.slots_for

    def read(instance: Any) -> Any:
        slots = evaluate(slots_for, name)
        if slots is None:
            raise AttributeError(message)
        return load_field(field(instance, 0), slots, 0, name)

    return read


def _draft_writer(draft: Any, name: str) -> Function:
    slots_for, note = draft.slots_for, draft.note
    is_declared = name in draft.blueprint.declared

    def write(instance: Any, value: Any) -> None:
        slots = evaluate(slots_for, name)
        if slots is None:
            evaluate(note, name, type_of(value))
        elif not is_declared:
            held = load_field(field(instance, 0), slots, 0, name)
            evaluate(note, name, type_of(promote(held, value)[0]))

    return write


# Protocols


def method(name: str, call: Call) -> Function | None:
    return None


def function(target: Any, call: Call) -> Function | None:
    first = call.args[0] if call.args else None
    if not isinstance(first, ClassInstanceType):
        return None
    if target in (bool, operator.truth) and not special_method(first, "__bool__", "__len__"):
        return constant(True)
    if target is operator.contains and not special_method(first, "__contains__"):
        return _search
    if target is len and not special_method(first, "__len__"):
        raise TypingError(f"{first} has no len(): give its class a __len__ method")
    if target is iter and len(call.types) == 1:
        if start := special_method(first, "__iter__"):
            return lambda x: _as_iterable(start(x))
        return _by_index if special_method(first, "__getitem__") else None
    return None


def _search(container: Any, wanted: Any) -> Any:
    for item in container:
        if item == wanted:
            return True
    return False


def _has_next(t: types.Type) -> bool:
    return class_of(t) is not None and special_method(t, "__next__") is not None


# A cursor is asked whether there is an item before it is asked for it, so a list keeps the item.


def _as_iterable(iterator: Any) -> Any:
    if evaluate(_has_next, type_of(iterator)):
        return make_cursor("iterator", 0, (iterator, new_list()), _advance_by_next, _take_kept)
    return iterator


def _advance_by_next(state: Any, position: Any) -> Any:
    try:
        state[1].append(state[0].__next__())
    except StopIteration:
        return False, position
    return True, position


def _by_index(container: Any) -> Any:
    return make_cursor("iterator", 0, (container, new_list()), _advance_by_index, _take_kept)


def _advance_by_index(state: Any, position: Any) -> Any:
    try:
        state[1].append(state[0][position])
    except IndexError:
        return False, position
    return True, position


def _take_kept(state: Any, position: Any) -> Any:
    return state[1].pop(), position + 1
