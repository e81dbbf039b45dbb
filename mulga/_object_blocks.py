"""Makes a function of the block of a `with objmode` statement, from its bytecode.

The function's code is a copy of all the original's, so jumps, lines and variables' numbers stay
right. A prologue stores the inputs and jumps to the block, and the block's exit is patched to jump
to an epilogue, which returns the outputs. Variables are known by their numbers throughout.
"""

import dis
import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from types import CellType, CodeType, FunctionType
from typing import Any

from mulga._lib.object_mode import leave_block
from mulga.errors import TypingError
from mulga.types import Type

Runner = Callable[[tuple[Any, ...]], tuple[Any, ...]]

_ENDS_PATH = ("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE")
_ALWAYS_JUMPS = ("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT")
_AFTER_COMPREHENSION = ("POP_TOP", "POP_ITER", "SWAP", "STORE_FAST", "EXTENDED_ARG")
_NOT_PLAIN = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR
_LOAD_CHECKED = "LOAD_FAST_CHECK" if sys.version_info >= (3, 12) else "LOAD_FAST"


class Block:
    """The block of the `with` statement that is entered at an offset."""

    #: Stands in for the context's `__exit__`, which compiled code goes on to call.
    leave = staticmethod(leave_block)

    def __init__(
        self, function: FunctionType, code: CodeType, offset: int, declared: dict[str, Type]
    ) -> None:
        self._function = function
        self._code = code
        self._body = _Body(code, offset)
        self._first_free = len(_variables(code)) - len(code.co_freevars)
        # A function that is not inside compiled code has a closure, which the block can share.
        self._shares_closure = function.__code__ is code
        count = self._first_free if self._shares_closure else len(_variables(code))
        self._names = _variables(code)[:count]
        for name in declared:
            if name not in self._names:
                raise TypingError(f"objmode declares '{name}', which is no variable here")
        #: Pairs of a variable and its type.
        self.outputs = tuple((self._names.index(name), t) for name, t in declared.items())
        #: The variables that it may assign or delete, and those that inner functions capture.
        self.writes = tuple(v for v in range(count) if v in self._body.writes)
        self.cells = tuple(
            v for v in range(count) if v >= self._first_free or self._names[v] in code.co_cellvars
        )
        #: Where the statement goes on, or -1 if the block always raises.
        self.exit = self._body.exit

    def inputs(self, outputs: tuple[int, ...]) -> tuple[int, ...]:
        """The variables whose values the block may read, or may leave in one of these outputs."""
        return tuple(v for v in range(len(self._names)) if self._body.needs(v, v in outputs))

    def runner(
        self,
        inputs: tuple[int, ...],
        optional: tuple[int, ...],
        copied: tuple[int, ...],
        outputs: tuple[int, ...],
    ) -> Runner:
        """A function from a tuple of the inputs to one of the outputs.

        An `optional` input may be unbound, and comes as None or in a tuple of its own. A `copied`
        one may hold lists, dicts or sets, whose changes compiled code would not see.
        """
        if not optional and not copied and all(v < self._first_free for v in inputs):
            return self._runner_for(inputs, outputs, self._closure({}))
        codes: dict[tuple[int, ...], CodeType] = {}

        def run(given: tuple[Any, ...]) -> tuple[Any, ...]:
            values = dict(zip(inputs, given, strict=True))
            for variable in optional:
                if (wrapped := values.pop(variable)) is not None:
                    values[variable] = wrapped[0]
            before = {v: list(_contents(values[v])) for v in copied if v in values}
            own = tuple(v for v in values if v < self._first_free)
            if own not in codes:
                codes[own] = _Assembler(self._code, self._body).assemble(own, outputs)
            results = self._bind(codes[own], self._closure(values))(tuple(values[v] for v in own))
            for variable, contents in before.items():
                if variable not in outputs:
                    self._require_unchanged(variable, contents, list(_contents(values[variable])))
            return results

        return run

    def _runner_for(
        self, inputs: tuple[int, ...], outputs: tuple[int, ...], closure: Any
    ) -> Runner:
        return self._bind(_Assembler(self._code, self._body).assemble(inputs, outputs), closure)

    def _bind(self, code: CodeType, closure: Any) -> Runner:
        function = FunctionType(code, self._function.__globals__, closure=closure)
        return function if code.co_argcount else lambda nothing: function()

    def _closure(self, values: dict[int, Any]) -> Any:
        if self._shares_closure:
            return self._function.__closure__
        free = range(self._first_free, len(self._names))
        return tuple(CellType(values[v]) if v in values else CellType() for v in free)

    def _require_unchanged(self, variable: int, before: list[Any], after: list[Any]) -> None:
        if len(before) != len(after) or any(a is not b for a, b in zip(before, after)):
            raise TypeError(
                f"the objmode block changed its copy of '{self._names[variable]}'. Declare that "
                "variable's type, to take the changed copy, or use a typed.List, Dict or Set"
            )


def _contents(value: Any) -> Iterator[Any]:
    """All the objects in the plain containers that the value is made of."""
    if isinstance(value, tuple) or type(value) in (list, set, dict):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield item
            yield from _contents(item)
        yield _contents  # marks the end, as no item can


def nested_codes(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of each function inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_codes(constant)


def _variables(code: CodeType) -> tuple[str, ...]:
    cells = tuple(name for name in code.co_cellvars if name not in code.co_varnames)
    return code.co_varnames + cells + code.co_freevars


class _Body:
    """Finds the block's instructions by following its paths, until each leaves its handler."""

    def __init__(self, code: CodeType, offset: int) -> None:
        bytecode: Any = dis.Bytecode(code)
        self._instructions = list(bytecode)
        self._positions = {each.offset: i for i, each in enumerate(self._instructions)}
        self._entries = bytecode.exception_entries
        entering = self._instructions[self._positions[offset] :]
        last = next(i for i, each in enumerate(entering) if each.opname in ("BEFORE_WITH", "CALL"))
        self.start: int = entering[last + 1].offset
        self.line: int = entering[0].positions.lineno or code.co_firstlineno
        self._own = self._handlers_at(self.start)[0]
        #: The number of values on the stack where the block ends. It starts with one more.
        self.depth: int = self._own.depth
        self._variables = _variables(code)
        #: From Python 3.12 on, a comprehension saves, uses and restores the function's variables.
        self._borrowed = {i.arg for i in self._instructions if i.opname == "LOAD_FAST_AND_CLEAR"}
        #: By offset: the instructions that may run next, and the verbs and variables of accesses.
        self._next: dict[int, list[int]] = {}
        self._caught_at: dict[int, list[int]] = {}
        self._accesses: dict[int, list[tuple[str, int]]] = {}
        self._stores: Counter[int] = Counter()
        exits = self._walk()
        if len(exits) > 1:
            raise TypingError(_LEAVES_EARLY)
        self.exit = exits[0] if exits else -1
        self._read = {v for each in self._accesses.values() for verb, v in each if verb != "STORE"}
        self.writes = {variable for variable, count in self._stores.items() if count > 0}

    def needs(self, variable: int, is_output: bool) -> bool:
        """Whether some path reads the variable, or ends if it is an output, before assigning it."""
        if not is_output and variable not in self._read:
            return False
        pending, seen = [self.start], {self.start}
        while pending:
            offset = pending.pop()
            verbs = [verb for verb, v in self._accesses.get(offset, ()) if v == variable]
            if (offset == self.exit and is_output) or verbs[:1] in (["LOAD"], ["DELETE"]):
                return True
            following = self._caught_at.get(offset, []) + (
                [] if verbs else self._next.get(offset, [])
            )
            pending += set(following) - seen
            seen.update(following)
        return False

    def inner_entries(self) -> list[Any]:
        """The part of the exception table that belongs to statements in the block."""
        return [entry for entry in self._entries if self._inner_handlers(entry.start)]

    def _handlers_at(self, offset: int) -> list[Any]:
        """From the innermost outward."""
        chain: list[Any] = []
        while entry := next((e for e in self._entries if e.start <= offset < e.end), None):
            if entry in chain:
                break
            chain.append(entry)
            offset = entry.target
        return chain

    def _inner_handlers(self, offset: int) -> list[Any] | None:
        """Those inside the statement's own, or None if that doesn't cover the offset."""
        chain = self._handlers_at(offset)
        targets = [entry.target for entry in chain]
        return chain[: targets.index(self._own.target)] if self._own.target in targets else None

    def _restores_variables(self, handler: Any) -> bool:
        """Whether it is a comprehension's."""
        return self._instructions[self._positions[handler.target]].opname in ("SWAP", "POP_TOP")

    def _walk(self) -> list[int]:
        exits = []
        pending, seen = [self.start], {self.start}
        while pending:
            instruction = self._instructions[self._positions[pending.pop()]]
            handlers = self._inner_handlers(instruction.offset)
            if handlers is None and self._starts_exit(instruction):
                exits.append(instruction.offset)
                continue
            if handlers is None and instruction.opname == "SWAP":  # a value to return
                raise TypingError(_LEAVES_EARLY)
            self._note(instruction, any(map(self._restores_variables, handlers or ())))
            caught = [h.target for h in handlers or () if not self._restores_variables(h)]
            self._caught_at[instruction.offset] = caught
            self._next[instruction.offset] = self._successors(instruction)
            following = {*self._next[instruction.offset], *caught} - seen
            seen |= following
            pending += following
        return exits

    def _starts_exit(self, instruction: Any) -> bool:
        """Whether it starts the call of `__exit__` with three Nones."""
        position = self._positions[instruction.offset]
        real = [
            i for i in self._instructions[position : position + 8] if i.opname != "EXTENDED_ARG"
        ]
        return all(i.opname == "LOAD_CONST" and i.argval is None for i in real[:3])

    def _successors(self, instruction: Any) -> list[int]:
        if instruction.opname in ("YIELD_VALUE", "RETURN_VALUE", "RETURN_CONST"):
            raise TypingError(_LEAVES_EARLY)
        targets = [instruction.argval] if instruction.opcode in dis.hasjrel else []
        if instruction.opname not in _ENDS_PATH + _ALWAYS_JUMPS:
            targets.append(self._instructions[self._positions[instruction.offset] + 1].offset)
        return targets

    def _note(self, instruction: Any, is_in_comprehension: bool) -> None:
        name = instruction.opname
        if isinstance(instruction.argval, CodeType):
            self._note_nonlocals(instruction.argval)
        elif name == "LOAD_FAST_AND_CLEAR":
            # This cancels the store that restores the variable.
            self._stores[instruction.arg] -= not is_in_comprehension
        elif "_FAST" in name or name.endswith(("_DEREF", "_CLOSURE")):
            # From Python 3.13 on, one instruction may stand for two.
            verbs = [word for word in name.split("_") if word in ("LOAD", "STORE", "DELETE")]
            numbers = divmod(instruction.arg, 16) if len(verbs) == 2 else (instruction.arg,)
            for verb, variable in zip(verbs, numbers, strict=True):
                self._note_access(instruction.offset, verb, variable, is_in_comprehension)

    def _note_access(
        self, offset: int, verb: str, variable: int, is_in_comprehension: bool
    ) -> None:
        is_borrowed = variable in self._borrowed
        if verb != "LOAD" and not (is_borrowed and is_in_comprehension):
            self._stores[variable] += 1
        # A store that may be the one that restores leaves the old value, as far as we know.
        if not (is_borrowed and verb == "STORE" and self._follows_comprehension(offset)):
            self._accesses.setdefault(offset, []).append((verb, variable))

    def _follows_comprehension(self, offset: int) -> bool:
        position = self._positions[offset] - 1
        while self._instructions[position].opname.startswith(_AFTER_COMPREHENSION):
            position -= 1
        return bool(self._instructions[position].opname == "END_FOR")

    def _note_nonlocals(self, inner: CodeType) -> None:
        for code in nested_codes(inner):
            for each in dis.get_instructions(code):
                is_ours = each.argval in code.co_freevars and each.argval in inner.co_freevars
                if each.opname in ("STORE_DEREF", "DELETE_DEREF") and is_ours:
                    self._stores[self._variables.index(each.argval)] += 1


_LEAVES_EARLY = (
    "an objmode block cannot be left by return, yield, break or continue: "
    "set a variable in it, and test that afterwards"
)


class _Assembler:
    def __init__(self, code: CodeType, body: _Body) -> None:
        self._code = code
        self._body = body
        names = _variables(code)
        self._first_free = len(names) - len(code.co_freevars)
        self._cells = [v for v in range(self._first_free) if names[v] in code.co_cellvars]

    def assemble(self, inputs: tuple[int, ...], outputs: tuple[int, ...]) -> CodeType:
        """The code takes the tuple of inputs in its first variable, if it has any variable."""
        code = self._code
        # A cell that is also a parameter keeps its number.
        locals_ = code.co_varnames or code.co_cellvars[:1]
        prologue, epilogue = self._prologue(inputs), self._epilogue(outputs)
        copied = bytearray(code.co_code)
        if (leaving := self._body.exit) >= 0:
            copied[leaving : leaving + 6] = _long_jump(len(copied) - leaving - 6)
        last_line = [line for *_, line in code.co_lines() if line is not None][-1]
        return code.replace(
            co_argcount=min(len(locals_), 1),
            co_posonlyargcount=0,
            co_kwonlyargcount=0,
            co_nlocals=len(locals_),
            co_varnames=locals_,
            co_flags=code.co_flags & ~_NOT_PLAIN,
            co_stacksize=code.co_stacksize + len(inputs) + len(outputs) + 1,
            co_consts=(*code.co_consts, None),
            co_code=prologue + bytes(copied) + epilogue,
            co_linetable=_lines(prologue, 0)
            + code.co_linetable
            + _lines(epilogue, self._body.line - last_line),
            co_exceptiontable=_exception_table(self._body.inner_entries(), len(prologue)),
        )

    def _prologue(self, inputs: tuple[int, ...]) -> bytes:
        code = self._code
        steps = [("COPY_FREE_VARS", len(code.co_freevars))] if code.co_freevars else []
        if self._first_free:
            steps += [("LOAD_FAST", 0), ("DELETE_FAST", 0)]
            steps += [("UNPACK_SEQUENCE", len(inputs)), ("CACHE", 0)]
            steps += [("STORE_FAST", variable) for variable in inputs]
        steps += [("MAKE_CELL", variable) for variable in self._cells]
        steps += [("RESUME", 0)]
        steps += [("LOAD_CONST", len(code.co_consts))] * (self._body.depth + 1)
        return _encode(steps) + _long_jump(self._body.start)

    def _epilogue(self, outputs: tuple[int, ...]) -> bytes:
        steps = [("POP_TOP", 0)] * self._body.depth
        for variable in outputs:
            is_cell = variable in self._cells or variable >= self._first_free
            steps.append(("LOAD_DEREF" if is_cell else _LOAD_CHECKED, variable))
        return _encode([*steps, ("BUILD_TUPLE", len(outputs)), ("RETURN_VALUE", 0)])


def _encode(steps: Iterable[tuple[str, int]]) -> bytes:
    encoded = bytearray()
    for name, argument in steps:
        *high, low = argument.to_bytes(max((argument.bit_length() + 7) // 8, 1), "big")
        for byte in high:
            encoded += bytes((dis.EXTENDED_ARG, byte))
        encoded += bytes((dis.opmap[name], low))
    return bytes(encoded)


def _long_jump(distance: int) -> bytes:
    """Always six bytes. The distance is in bytes, from their end."""
    high, middle, low = (distance // 2).to_bytes(3, "big")
    return bytes((dis.EXTENDED_ARG, high, dis.EXTENDED_ARG, middle, dis.opmap["JUMP_FORWARD"], low))


def _six_bit_groups(number: int) -> list[int]:
    """The least significant comes first."""
    return [number >> shift & 63 for shift in range(0, max(number.bit_length(), 1), 6)]


def _lines(instructions: bytes, step: int) -> bytes:
    """Entries of the location table that put the instructions `step` lines after the last."""
    line_only = 0x80 | 13 << 3
    *lower, last = _six_bit_groups(abs(step) << 1 | (step < 0))
    first = bytes((line_only, *(group | 64 for group in lower), last))
    return first + bytes((line_only, 0)) * (len(instructions) // 2 - 1)


def _exception_table(entries: list[Any], shift: int) -> bytes:
    table = bytearray()
    for entry in entries:
        start = len(table)
        offsets = (entry.start + shift, entry.end - entry.start, entry.target + shift)
        for number in (*(offset // 2 for offset in offsets), entry.depth << 1 | entry.lasti):
            last, *higher = _six_bit_groups(number)
            table += bytes((*(group | 64 for group in reversed(higher)), last))
        table[start] |= 0x80
    return bytes(table)
