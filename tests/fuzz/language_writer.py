"""Writes random well-typed programs of containers, strings, handlers, closures and classes."""

import contextlib
import random
import re
from dataclasses import dataclass, field

import language_grammar as grammar

HOLE = re.compile(r"<([$=]?)([a-z]+)(?: ([a-z]))?>")
#: The types that a program needs in order to have some other type.
NEEDS = {"rows": "ints", "words": "str", "arrays": "array", "groups": "ints str", "pair": "str"}
NEEDS |= {"box": "str array", "boxes": "box str array", "maybe": "str"}
NEEDS |= {"mixed": "ints str", "functions": "function", "iterator": "ints", "nested": "str"}
#: The types that cannot be compared once they are back in the interpreter.
OPAQUE = ("function", "functions", "iterator")


def templates(text):
    if not isinstance(text, str):
        return list(text)
    return [item.strip() for item in re.split(r"\n| \| ", text) if item.strip()]


@dataclass
class Scope:
    """The function that is being written."""

    result: str | None  # the type that it returns; None for a generator
    own: set = field(default_factory=set)
    assigned: set = field(default_factory=set)
    loops: int = 0
    handlers: int = 0
    may_yield: bool = False


#: A shared variable that is given a function which uses it has no type, and mostly never returns.
_HOLDS_ITSELF = re.compile(r"steps?\b[^:]*lambda.*\bsteps?\b")


class Writer:
    """A program uses a few of the types, so that its statements often meet the same objects."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        chosen = self.random.sample(list(grammar.VARIABLES), self.random.randint(1, 3))
        needed = " ".join(NEEDS.get(name, "") for name in chosen).split()
        self.types = [name for name in grammar.VARIABLES if name in ("int", *chosen, *needed)]
        self.parameters = [p for name in self.types for p in grammar.VARIABLES[name][0]]
        self.is_parallel = self.random.random() < 0.12
        shown = (name for name in self.types if name not in OPAQUE)
        names = [local for name in shown for local in grammar.VARIABLES[name][1]]
        # What is not returned is released early, or never made.
        self.results = names[:2] + [name for name in names[2:] if self.random.random() < 0.6]
        self.lines = []
        self.depth = 0
        self.names = 0
        self.is_pure = False
        self.scope = Scope("all")
        #: Pairs of a type and a name, and of a type and a template that calls a function.
        self.visible = []
        self.calls = []

    # Expressions

    def pick(self, *choices):
        return self.random.choice(choices)

    def is_usable(self, template):
        holes = HOLE.findall(template)
        return all(grammar.DERIVED.get(name, name) in self.types for _, name, _ in holes)

    def expand(self, options, depth=2):
        """One of the templates, with its holes filled."""
        template = self.pick(*filter(self.is_usable, templates(options)))
        return HOLE.sub(lambda hole: self.fill(*hole.groups(), depth), template)

    def variable(self, kind):
        names = [name for other, name in self.visible if other == kind]
        return self.pick(*names, *names[-2:])

    def fill(self, mark, kind, bound, depth):
        if mark == "=":
            names = [name for other, name in self.visible if other == kind]
            name = self.pick(*names)
            self.scope.assigned.add(name)
            return name
        if mark == "$":
            return self.variable(kind)
        with self.nested():
            if bound:
                self.visible += [(grammar.BOUND[bound], bound)] * 2
            return self.expression(kind, depth - self.pick(1, 1, 2))

    def expression(self, kind, depth):
        calls = [call for result, call in self.calls if result == kind and not self.is_pure]
        if calls and depth >= -1 and self.random.random() < 0.3:
            return self.expand(calls, depth)
        if depth < 0 or self.random.random() < 0.15:
            if kind in grammar.DERIVED or (kind in grammar.CONSTANTS and self.pick(0, 0, 1)):
                text = self.expand(grammar.CONSTANTS[kind], -2)
            else:
                text = self.variable(kind)
        else:
            effects = "" if self.is_pure else grammar.EFFECTS.get(kind, "")
            text = self.expand(grammar.EXPRESSIONS[kind] + "\n" + effects, depth)
        return text if kind == "slice" or text.isidentifier() else f"({text})"

    # Statements

    def fresh(self, prefix, kind=None):
        self.names += 1
        name = f"{prefix}{self.names}"
        self.scope.own.add(name)
        if kind:
            self.visible.append((kind, name))
        return name

    @contextlib.contextmanager
    def nested(self):
        """Forgets the names that are made inside."""
        visible, calls = len(self.visible), len(self.calls)
        yield
        del self.visible[visible:], self.calls[calls:]

    def emit(self, line):
        if _HOLDS_ITSELF.match(line):
            line = "pass"
        self.lines.append("    " * self.depth + line)

    def block(self, heading, *first, last=None):
        self.emit(heading)
        self.depth += 1
        with self.nested():
            for line in first:
                self.emit(line)
            for _ in range(self.pick(1, 1, 2, 2, 3)):
                self.statement()
            if last:
                self.emit(self.expand(last))
        self.depth -= 1

    def statement(self):
        options = [self.simple] * 7 + [self.leave, self.new_variable, self.lazy_value]
        options += [self.yield_value] * 4 * self.scope.may_yield
        if self.random.random() < 1.3 - 0.3 * self.depth - len(self.lines) / 60:
            options += [self.try_statement] * 4 + [self.for_loop] * 3 + [self.parallel_loop]
            options += [self.while_loop, self.branch, self.match, self.closure, self.generator]
            options += [self.with_statement] * ("box" in self.types)
        self.pick(*options)()

    def simple(self):
        self.emit(self.expand(grammar.STATEMENTS))

    def new_variable(self):
        kind = self.pick(*(name for name in self.types if name != "maybe"))
        value = self.expand(["<small>" if kind == "int" else f"<{kind}>"])
        self.emit(f"{self.fresh('t', kind)} = {value}")

    def lazy_value(self):
        """Something that is made now and read later, when its sources may have changed."""
        name = self.fresh("lazy")
        self.emit(f"{name} = {self.expand(grammar.LAZY)}")
        self.simple()
        self.emit(self.expand([f"<=int> = sum({name}) % 7", f"<=int> = len(list({name}))"]))
        self.calls.append(("iterable", name))

    def match(self):
        subject, patterns = self.pick(*(m for m in grammar.MATCHES if self.is_usable(m[0])))
        self.emit(f"match {self.expand([subject])}:")
        self.depth += 1
        for pattern in (*self.random.sample(patterns, 2), "_"):
            self.block(f"case {self.expand([pattern])}:")
        self.depth -= 1

    def yield_value(self):
        self.emit(self.expand("yield <small> | yield <small> | yield from <ints>"))

    def result(self):
        if self.scope.result == "all":
            return f"return {', '.join(self.results)},"
        return {None: "return", "int": "return <small>"}.get(
            self.scope.result, f"return <{self.scope.result}>"
        )

    def leave(self):
        ways = [self.result(), *templates(grammar.RAISES)]
        ways += ["break", "continue"] * 3 * bool(self.scope.loops)
        ways += ["raise"] * 3 * bool(self.scope.handlers)
        self.emit(f"if {self.expand('<bool>')}: {self.expand(ways, 1)}")

    def branch(self):
        self.block(self.expand("if <bool>:"))
        if self.pick(0, 1):
            self.block("else:")

    def loop_body(self, heading, *first):
        self.scope.loops += 1
        self.block(heading, *first)
        self.scope.loops -= 1

    def for_loop(self):
        source, kinds = self.pick(*(loop for loop in grammar.LOOPS if self.is_usable(loop[0])))
        source = self.expand([source])
        with self.nested():
            targets = ", ".join(self.fresh("i", kind) for kind in kinds.split())
            self.loop_body(f"for {targets} in {source}:")
        if self.random.random() < 0.1:
            self.block("else:")

    def while_loop(self):
        i = self.fresh("i")
        self.emit(f"{i} = 0")
        self.loop_body(self.expand([f"while {i} < 4 and <bool>:", f"while {i} < 3:"]), f"{i} += 1")

    def parallel_loop(self):
        """Its total is not read if it fails, and it can only fail with one class."""
        total = self.fresh("total")
        self.emit(f"{total} = 0")
        with self.nested():
            i = self.fresh("i", "int")
            self.is_pure = True
            self.emit(f"for {i} in prange({self.pick('3', '40', '300')}):")
            self.emit("    try:")
            self.emit(f"        {total} += {self.expand('<int>', 3)}")
            self.emit("    except Exception:")
            self.emit(f"        {self.pick(f'{total} += 1', f'{total} += 1', 'raise Stop(1)')}")
            self.is_pure = False
        self.emit(self.expand([f"<=int> = {total} % 19"]))

    @contextlib.contextmanager
    def without_yields(self, is_needed=True):
        """No code runs when a generator is dropped, so it may not yield under a `finally`."""
        may_yield = self.scope.may_yield
        self.scope.may_yield = may_yield and not is_needed
        yield
        self.scope.may_yield = may_yield

    def handler(self, cls):
        name = self.fresh("error")
        uses = [f"<=int> = len(type({name}).__name__)", f"<=int> = int(isinstance({name}, Stop))"]
        uses += [f"<=int> = int({name}.args[0])", f"<=str> = str({name})"] * 2 * (cls == "Stop")
        self.scope.handlers += 1
        if self.random.random() < 0.3:
            self.block(f"except {cls} as {name}:", self.expand(uses))
        else:
            self.block(f"except {cls}:")
        self.scope.handlers -= 1

    def try_statement(self):
        classes = self.random.sample(grammar.CLASSES, self.pick(0, 1, 1, 1, 1, 2))
        has_finally = not classes or self.random.random() < 0.15
        with self.without_yields(has_finally):
            self.block("try:")
            for cls in classes:
                self.handler(cls)
            if classes and self.random.random() < 0.15:
                self.block("else:")
            if has_finally:
                handlers, self.scope.handlers = self.scope.handlers, 0
                self.block("finally:")
                self.scope.handlers = handlers

    def with_statement(self):
        with self.without_yields():
            self.block(self.expand("with <box>: | with <box> as <=int>:"))

    def inner_function(self, result, last):
        name, outer = self.fresh("g"), self.scope
        self.scope = Scope(result, may_yield=result is None)
        start = len(self.lines)
        with self.nested():
            self.block(f"def {name}({self.fresh('p', 'int')}):", last=last or [self.result()])
        if shared := sorted(self.scope.assigned - self.scope.own):
            self.lines.insert(
                start + 1, "    " * (self.depth + 1) + f"nonlocal {', '.join(shared)}"
            )
        self.scope = outer
        return name

    def closure(self):
        result = self.pick("int", *(name for name in self.types if name != "maybe"))
        call = f"{self.inner_function(result, None)}(<small>)"
        self.calls.append((result, call))
        if self.pick(0, 1):
            self.emit(self.expand([f"<={result}> = {call}"]))

    def generator(self):
        call = f"{self.inner_function(None, 'yield <small>')}(<small>)"
        self.calls.append(("iterable", call))
        if self.pick(0, 1):
            name = self.fresh("it")
            self.emit(self.expand([f"{name} = {call}", f"{name} = iter(<$ints>)"]))
            self.calls += [("iterable", name), ("int", f"next({name}, -2)")]
        self.emit(self.expand([f"<=int> = sum({call}) % 7", "<=int> = <small>"]))

    # Functions

    def function(self, name, result, statements):
        self.scope = Scope(result)
        self.emit(f"def {name}({', '.join(self.parameters)}):")
        self.depth = 1
        with self.nested():
            for kind in self.types:
                parameters, values = grammar.VARIABLES[kind]
                self.visible += [(kind, variable) for variable in (*parameters, *values)]
                for variable, value in values.items():
                    self.emit(f"{variable} = {value}")
            for _ in range(statements):
                self.guarded_statement()
            self.emit(self.expand([self.result()]))
        self.depth = 0

    def guarded_statement(self):
        """Most statements can fail, and would leave the rest of the program untried."""
        if self.random.random() < 0.5:
            self.statement()
        else:
            self.block("try:")
            self.emit("except Exception:")
            self.emit("    c += 1")

    def program(self):
        if self.random.random() < 0.2:
            result = self.pick(*(name for name in self.types if name != "maybe"))
            self.function("h", result, 1)
            holes = [f"<${name}>" for name in self.types for _ in grammar.VARIABLES[name][0]]
            self.calls.append((result, f"h({', '.join(holes)})"))
        self.function("f", "all", self.pick(2, 3, 3, 4))
        return "\n".join(self.lines) + "\n"
