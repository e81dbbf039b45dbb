"""Reads from a method's bytecode which attributes it gives to `self`."""

import dis
import itertools
from collections.abc import Iterable
from types import CodeType

_LEAVES = ("RETURN_VALUE", "RETURN_CONST")
_ENDS = ("RAISE_VARARGS", "RERAISE", "JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT")
_JUMPS = frozenset(dis.hasjrel + dis.hasjabs)


def assigned_names(code: CodeType) -> list[str]:
    """The attributes that any path assigns."""
    instructions = _instructions_of(code)
    return [
        store.argval
        for load, store in itertools.pairwise(instructions)
        if store.opname == "STORE_ATTR" and _puts_self_on_top(code, load)
    ]


def stored_names(code: CodeType) -> set[str]:
    """The attributes that are assigned or updated, of any object."""
    return {found.argval for found in _instructions_of(code) if found.opname == "STORE_ATTR"}


def always_assigned(code: CodeType, fields: Iterable[str]) -> set[str]:
    """The fields that are assigned on every path before they are read, or `self` is handed on."""
    sure = set(fields)
    if not code.co_argcount or code.co_varnames[0] in code.co_cellvars or _has_handlers(code):
        return set()
    known = frozenset(sure)
    instructions = _instructions_of(code)
    # What is assigned at each offset that an earlier jump goes to. A later one only adds to that.
    at_target: dict[int, set[str]] = {}
    assigned: set[str] | None = set()
    for instruction, following in zip(instructions, [*instructions[1:], None]):
        for offset in [offset for offset in at_target if offset <= instruction.offset]:
            jumped = at_target.pop(offset)
            assigned = jumped if assigned is None else assigned & jumped
        if assigned is None:
            continue
        if code.co_varnames[0] in _variables_of(instruction):
            if "LOAD_FAST" not in instruction.opname:
                return set()
            name = _field_accessed(code, instruction, following, known)
            if name is None:
                sure &= assigned
            elif following is not None and following.opname == "STORE_ATTR":
                assigned = assigned | {name}
            elif name not in assigned:
                sure.discard(name)
        if instruction.opcode in _JUMPS and instruction.argval > instruction.offset:
            at_target[instruction.argval] = at_target.get(instruction.argval, assigned) & assigned
        if instruction.opname in _LEAVES:
            sure &= assigned
        if instruction.opname in _LEAVES + _ENDS:
            assigned = None
    return sure


def _has_handlers(code: CodeType) -> bool:
    """Whether there is a `try` or a `with`. A comprehension's handler only raises again."""
    return any(instruction.opname == "PUSH_EXC_INFO" for instruction in _instructions_of(code))


def _instructions_of(code: CodeType) -> list[dis.Instruction]:
    return [found for found in dis.get_instructions(code) if found.opname != "EXTENDED_ARG"]


def _variables_of(instruction: dis.Instruction) -> tuple[str, ...]:
    if "_FAST" not in instruction.opname and instruction.opname != "LOAD_DEREF":
        return ()
    names = instruction.argval
    return names if isinstance(names, tuple) else (names,)


def _puts_self_on_top(code: CodeType, instruction: dis.Instruction) -> bool:
    is_load = "LOAD_" in instruction.opname and code.co_argcount > 0
    return is_load and _variables_of(instruction)[-1:] == code.co_varnames[:1]


def _field_accessed(
    code: CodeType, load: dis.Instruction, following: dis.Instruction | None, fields: frozenset[str]
) -> str | None:
    """The field that the two instructions read or write, if that is all they do with `self`."""
    is_only_use = (
        _puts_self_on_top(code, load) and code.co_varnames[0] not in _variables_of(load)[:-1]
    )
    if not is_only_use or following is None or following.is_jump_target:
        return None
    is_access = following.opname in ("STORE_ATTR", "LOAD_ATTR", "LOAD_METHOD")
    return following.argval if is_access and following.argval in fields else None
