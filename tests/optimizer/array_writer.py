"""Writes random array programs, whose results are exact whatever the order of their sums.

A shape is a tuple of the source texts of its lengths. That of a selection is `mask.sum()`.
"""

import random
from dataclasses import dataclass, replace

HELPERS = """
def blend(x, y):
    return x * 2 - y

def same(x):
    return x

def bump(x):
    x += 1

def deep(x, count):
    return x if count <= 0 else deep(x + 1, count - 1)
"""
#: For the length of an axis with `{}` elements, the slices that give it.
SLICES = {
    "{}": (":", ":", ":", "::-1"),
    "max({} - 1, 0)": ("1:", ":-1", ":0:-1"),
    "max({} - 2, 0)": ("2:", "1:-1", ":-2"),
    "{} // 2": ("1::2", ":{} // 2", "-2::-2"),
}


@dataclass(frozen=True)
class Variable:
    name: str
    shape: tuple[str, ...]
    is_mask: bool = False
    is_writable: bool = True
    is_local: bool = True


def tuple_text(items):
    return f"({', '.join(items)},)"


def is_selection(shape):
    return shape[0].endswith(".sum()")


class Expressions:
    """Expressions of the dtype `T`, over the variables that are in scope."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.dtype = self.pick("int64", "int64", "int32", "int8", "float64", "float64")
        self.flavour = self.pick("oblong", "oblong", "square", "small")
        m = "n" if self.flavour == "square" else "m"
        self.lengths = ("3", "4") if self.flavour == "small" else ("n", m)
        #: If set, the shape of most statements, which then have much to fuse.
        self.focus = None
        self.variables = [
            Variable("a", ("n",), is_local=False),
            Variable("b", ("n",), is_local=False),
            Variable("g", ("n", m), is_local=False),
            Variable("h", ("n", m), is_local=False),
            Variable("v", (m,), is_writable=False, is_local=False),
        ]

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def chance(self, probability):
        return self.random.random() < probability

    def recent(self, variables):
        return self.random.choice(variables[-2:] if self.chance(0.6) else variables)

    def shape(self):
        if self.focus and self.chance(0.8):
            return self.focus
        local = [x for x in self.variables if x.is_local]
        if local and self.chance(0.6):
            variable = self.recent(local)
            selects = variable.is_mask and self.chance(0.6)
            return (f"{variable.name}.sum()",) if selects else variable.shape
        n, m = self.lengths
        shape = self.pick((n,), (n,), (m,), (n, m), (n, m), (n, m), (m, n), (n, m, "2"))
        if self.flavour == "small" or self.chance(0.6):
            return shape
        return tuple(x if x == "2" else self.pick(*SLICES).format(x) for x in shape)

    def slice_of(self, source, length):
        for form, slices in SLICES.items():
            if form.format(source) == length:
                return self.pick(*slices).format(source)
        return f":{length}" if self.flavour == "small" and length < "5" <= source[0] else None

    def view_of(self, variable, shape):
        """The text of a view of that shape, or None if this attempt finds none."""
        name, axes = variable.name, list(variable.shape)
        if len(axes) > 1 and self.chance(0.3):
            name, axes = f"{name}.T", axes[::-1]
        parts = []
        for length in shape:
            if length == "1":
                parts.append("None")
                continue
            while axes and (self.slice_of(axes[0], length) is None or self.chance(0.1)):
                parts.append(self.pick("0", "-1"))
                del axes[0]
            if not axes:
                return None
            parts.append(self.slice_of(axes.pop(0), length))
        parts += [self.pick("0", "-1") for _ in axes]
        return name if set(parts) == {":"} else f"{name}[{', '.join(parts)}]"

    def view(self, shape, is_mask=False, is_writable=False):
        choices = [x for x in self.variables if x.is_mask == is_mask]
        choices = [x for x in choices if x.is_writable or not is_writable]
        if self.chance(0.8):
            choices = [x for x in choices if x.shape == shape] or choices
        for _ in range(12 if choices else 0):
            if text := self.view_of(self.recent(choices), shape):
                return text
        return None

    def made(self, shape):
        if is_selection(shape):
            return self.selection(shape, 0)
        if len(shape) > 1 and self.chance(0.7):
            return f"({self.leaf(shape[:-1])}[..., None] - {self.leaf(shape[-1:])})"
        if len(shape) == 1 and shape[0].isdigit():
            items = [self.pick("a[0]", "b[-1]", "g[0, 0]", "2") for _ in range(int(shape[0]))]
            return f"np.array([{', '.join(items)}], T)"
        if len(shape) == 1 and self.chance(0.7):
            return f"(np.arange({shape[0]}) & 15).astype(T)"
        return f"np.{self.pick('zeros', 'ones')}({tuple_text(shape)}, T)"

    def leaf(self, shape):
        is_made = self.chance(0.6 if self.flavour == "small" else 0.05)
        local = [x for x in self.variables if x.shape == shape and x.is_local and not x.is_mask]
        if local and self.chance(0.4):
            return self.recent(local).name
        is_made = is_made or (is_selection(shape) and self.chance(0.5))
        return (None if is_made else self.view(shape)) or self.made(shape)

    def selection(self, shape, depth):
        mask = next(x for x in self.variables if f"{x.name}.sum()" == shape[0])
        return f"{self.array(mask.shape, depth)}[{mask.name}]"

    def scalar(self, depth):
        if depth <= 0 or self.chance(0.5):
            return self.pick("1", "2", "3", "k")
        x = self.array(self.shape(), depth - 1)
        return self.pick(
            self.bounded(f"{x}.sum(dtype=T)"),
            self.bounded(f"{x}.sum(dtype=T)"),
            f"{x}.max(initial=0)",
            f"T({x}.{self.pick('argmin', 'argmax')}() & 15)",
            lambda: f"T({self.mask(self.shape(), depth - 1)}.{self.pick('any', 'all')}())",
        )

    def bounded(self, total):
        return f"({total} % 16)" if self.dtype == "float64" else total

    def operand(self, shape, depth):
        """Something that broadcasts to the shape."""
        if self.chance(0.2):
            return self.scalar(depth)
        if len(shape) > 1 and self.chance(0.35):
            axis = self.random.randrange(len(shape))
            x = self.array(shape[:axis] + shape[axis + 1 :], depth)
            return f"{x}[{':, ' * axis}None]" if axis else x
        return self.array(shape, depth)

    def mask(self, shape, depth):
        if self.chance(0.5) and (named := self.view(shape, is_mask=True)):
            return self.pick(named, named, f"(~{named})")
        x = self.array(shape, depth)
        return f"({x} {self.pick('>', '<', '!=')} {self.operand(shape, depth - 1)})"

    def indices(self, shape, length, depth):
        if shape[0].isdigit() and self.chance(0.7):
            items = [self.pick(0, 1, -1) for _ in range(int(shape[0]))]
            return self.pick("np.array({})", "{}").format(items)
        if shape == ("n",) == (length,) and self.chance(0.7):
            return self.pick("w", "w", "w[::-1]")
        return f"({self.array(shape, depth)}.astype(np.int64) % max({length}, 1))"

    def unused_length(self, shape):
        """A length for one more axis, which keeps the array from being too large."""
        unused = [x for x in self.lengths if not any(x in own for own in shape)]
        return self.pick(*unused or ["2"])

    def gather(self, shape, depth):
        length = self.unused_length(shape[1:]) if len(shape) > 1 else self.pick("n", *self.lengths)
        index = self.indices(shape[:1], length, depth - 1)
        table = self.array((length, *shape[1:]), depth)
        mode = self.pick(None, None, "wrap", "clip")
        return f"np.take({table}, {index}, 0, mode={mode!r})" if mode else f"{table}[{index}]"

    def reduction(self, shape, depth):
        length = self.unused_length(shape)
        if is_selection(shape) or len(shape) > 2:
            return self.leaf(shape)
        axis = self.random.randint(0, len(shape))
        whole = (*shape[:axis], length, *shape[axis:])
        x = self.array(whole, depth)
        named = self.pick(axis, axis, axis - len(whole), f"zero + {axis}")
        return self.pick(
            self.bounded(f"{x}.sum(axis={named}, dtype=T)"),
            lambda: self.bounded(f"np.sum({x}, {named}, T, where={self.mask(whole, 0)})"),
            f"{x}.{self.pick('min', 'max')}(axis={named}, initial=2)",
            f"({x}.{self.pick('argmin', 'argmax')}({named}) & 15).astype(T)",
            f"({x} > 3).{self.pick('any', 'all')}({named}).astype(T)",
        )

    def array(self, shape, depth):
        if depth <= 0:
            return self.leaf(shape)
        depth -= 1
        if is_selection(shape) and self.chance(0.4):
            return self.selection(shape, depth)

        def x():
            return self.array(shape, depth)

        def y():
            return self.operand(shape, depth)

        def binary():
            operators = "+-" if self.dtype == "float64" else "+-*^"
            return f"({x()} {self.pick(*operators)} {y()})"

        return self.pick(
            *[binary] * 7,
            lambda: self.leaf(shape),
            lambda: f"np.{self.pick('minimum', 'maximum')}({y()}, {x()})",
            lambda: f"np.where({self.mask(shape, depth)}, {x()}, {y()})",
            lambda: self.pick("(-{})", "{}.copy()", "{}[::-1]", "same({})").format(x()),
            lambda: self.pick("{}.astype(np.int64).astype(T)", "deep({} + 0, k)").format(x()),
            lambda: f"blend({x()}, {y()})",
            *[lambda: f"np.roll({x()}, {self.pick(1, -1, 'k')}, {self.pick(0, -1, 'zero')})"] * 2,
            lambda: f"{self.array(shape[::-1], depth)}.T",
            lambda: self.bounded(f"np.cumsum({x()}, {self.pick(0, -1, 'zero')}, T)"),
            *[lambda: self.gather(shape, depth)] * 2,
            lambda: self.reduction(shape, depth),
            lambda: self.reduction(shape, depth),
        )


class Writer(Expressions):
    """Writes a function of vectors `a`, `b` and `v`, matrices `g` and `h`, and indices `w`."""

    def __init__(self, seed):
        super().__init__(seed)
        self.is_parallel = self.chance(0.3)
        self.lines = []
        self.depth = 1
        self.names = 0
        self.is_in_prange = False

    def emit(self, line):
        self.lines.append("    " * self.depth + line)

    def declare(self, shape, text, **traits):
        self.names += 1
        self.emit(f"t{self.names} = {text}")
        self.variables.append(Variable(f"t{self.names}", shape, **traits))
        return f"t{self.names}"

    def value(self, shape):
        """A new array, or a view that may be written."""
        if self.chance(0.2) and (view := self.view(shape, is_writable=True)):
            return view
        first = self.array(shape, self.pick(0, 0, 1, 1, 2))
        return f"{first} + {self.operand(shape, self.pick(0, 0, 1))}"

    def define(self):
        shape = self.shape()
        if self.chance(0.25) and not is_selection(shape):
            self.declare(shape, f"{self.array(shape, 1)} > {self.pick(0, 3, 'k')}", is_mask=True)
        else:
            self.declare(shape, self.value(shape))

    def target(self):
        shape = self.shape()
        return shape, self.view(shape, is_writable=True) or self.declare(shape, self.value(shape))

    def store(self):
        shape, target = self.target()
        value = self.operand(shape, self.pick(0, 1, 2))
        forms = ["{0}[...] = {1}"] * 3 + ["np.add({1}, {0}[::-1], out={0})", "bump({0})"]
        forms += ["{0}[...] += {1}", "{0}[:] -= {1}", "np.maximum({0}, {1}, out={0})"]
        forms += ["{0} += {1}"] * 3 if target.isidentifier() else []
        forms += ["{0}[(0,) * {0}.ndim] = k", "s += np.int64({0}[(-1,) * {0}.ndim])"]
        self.emit(self.pick(*forms).format(target, value))

    def store_selected(self):
        masks = [x for x in self.variables if x.is_mask]
        mask = self.recent(masks) if masks else None
        target = mask and self.view(mask.shape, is_writable=True)
        if not target:
            shape, target = self.target()
            self.emit(f"{target}[{self.mask(shape, 1)}] {self.pick('=', '+=')} {self.scalar(1)}")
        elif mask.is_writable and self.chance(0.2):
            self.emit(f"{mask.name}[...] = {self.mask(mask.shape, 1)}")
        else:
            value = self.operand((f"{mask.name}.sum()",), 2)
            self.emit(f"{target}[{mask.name}] {self.pick('=', '=', '+=')} {value}")

    def scatter(self):
        shape, target = self.target()
        index = self.indices(shape[:1], shape[0], 0)
        self.emit(f"{target}[{index}] {self.pick('=', '=', '+=')} {self.operand(shape, 1)}")

    def rebind(self):
        own = [x for x in self.variables if x.is_local and x.is_writable and not x.is_mask]
        if not own:
            return self.define()
        x = self.recent(own)
        other = self.pick(*[y for y in own if y.shape == x.shape])
        return self.emit(
            self.pick(
                lambda: f"{x.name} = {self.value(x.shape)}",
                lambda: f"{x.name} = {x.name} - {self.operand(x.shape, 1)}",
                lambda: f"{x.name}, {other.name} = {other.name}, {x.name}",
                lambda: f"{other.name}, {x.name} = {x.name}, {self.value(x.shape)}",
            )
        )

    def use_list(self):
        shape = self.lengths[:1]
        if self.is_in_prange or self.chance(0.4):
            self.declare(shape, f"kept[{self.pick(0, -1)}]", is_writable=not self.is_in_prange)
        else:
            forms = ("kept.append({})", "kept[0] = {}", "kept[-1] = kept[-1] + {}")
            self.emit(self.pick(*forms).format(self.value(shape)))

    def block(self, heading, last=None):
        outer = list(self.variables)
        self.emit(heading)
        self.depth += 1
        self.statements(self.pick(1, 2, 3))
        if last:
            last()
        self.depth -= 1
        self.variables = outer

    def loop(self):
        self.block(f"for _ in range({self.pick('k', 'k', 2)}):", self.pick(0, 1) and self.rebind)

    def branch(self):
        self.block(self.pick("if k > 1:", "if k == 1:", "if s & 1:"))
        if self.chance(0.4):
            self.block("else:")

    def parallel_loop(self):
        """Its iterations write only their own arrays, their row of one and a sum."""
        n, m = self.lengths
        rows = self.declare((n, m), f"np.zeros(({n}, {m}), T)")
        total = self.declare((m,), f"np.zeros({m}, T)")
        outer = self.variables
        self.variables = [replace(x, is_writable=False) for x in outer[:-2]]
        self.is_in_prange = True

        def finish():
            value = f"{self.operand((m,), 1)} + T(row & 7)"
            self.emit(self.pick(f"{rows}[row] = {value}", f"{total} += {self.bounded(value)}"))

        self.block(f"for row in prange(min({n}, 9)):", finish)
        self.variables = outer
        self.is_in_prange = False

    def statements(self, count):
        for _ in range(count):
            kinds = [self.define] * 6 + [self.store] * 4 + [self.store_selected] * 2
            kinds += [self.scatter, self.rebind, self.rebind]
            kinds += [self.use_list] if self.has_list else []
            kinds += [self.loop, self.loop, self.branch] if self.depth < 3 else []
            kinds += [self.parallel_loop] * 2 if self.is_parallel and self.depth == 1 else []
            self.random.choice(kinds)()

    def choose_focus(self):
        shape = self.lengths[: self.pick(1, 1, 2)]
        if self.chance(0.4):
            mask = self.declare(shape, f"{self.array(shape, 1)} > 0", is_mask=True)
            shape = (f"{mask}.sum()",)
        self.focus = shape
        self.declare(shape, f"{self.leaf(shape)} + 1")

    def program(self):
        self.emit("n, m = g.shape")
        self.emit("s = np.int64(0)")
        self.has_list = self.chance(0.2)
        if self.has_list:
            self.emit(f"kept = [{self.value(self.lengths[:1])}]")
        if self.chance(0.7):
            self.choose_focus()
        self.statements(self.random.randint(3, 8))
        results = [x.name for x in self.variables if x.is_local and self.chance(0.3)]
        results += ["s", self.array(self.shape(), 2)] + ["kept"] * self.has_list
        self.emit(f"return {', '.join(results)}")
        return "def f(a, b, g, h, v, w, k, zero):\n" + "\n".join(self.lines) + "\n"
