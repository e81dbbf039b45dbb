"""Compiled classes, compared with the same classes undecorated."""

import abc
import copy
import dataclasses
import enum
import operator
import pickle
import subprocess
import sys
import textwrap
import weakref

import numpy as np
import pytest

from mulga import (
    TypingError,
    _core,
    cuda,
    deferred_type,
    float32,
    float64,
    int32,
    int64,
    jitclass,
    njit,
    optional,
    prange,
    typed,
    typeof,
)
from mulga._descriptions import describe
from mulga.errors import ParallelWarning


@jitclass([("count", int32), ("values", float64[:])])
class Bag:
    """Holds values."""

    LIMIT = 100

    def __init__(self, size, count=0):
        self.count = count
        self.values = np.zeros(size)

    def add(self, value, *, times=1):
        for _ in range(times):
            self.values[self.count] = value
            self.count += 1

    @property
    def room(self):
        return min(self.values.size, self.LIMIT) - self.count

    @room.setter
    def room(self, value):
        self.count = self.values.size - value

    @staticmethod
    def double(x):
        return 2 * x

    @classmethod
    def small(cls):
        return cls(2)


@jitclass
class Node:
    value: int
    next: "Node | None"

    def __init__(self, value, next=None):
        self.value = value
        self.next = next


@jitclass
class Box:
    def __init__(self, content):
        self.content = content


def use_bag(bag):
    bag.add(1.5, times=2)
    bag.room -= 1
    other = Bag(count=1, size=3)
    return bag.room, bag.values.sum(), bag.double(2), Bag.double(3), Bag.small().room, other.count


def test_the_interpreter_and_compiled_code_share_instances():
    for use in (use_bag, njit(use_bag)):
        bag = Bag(5)
        assert use(bag) == (2, 3.0, 4, 6, 2, 1)
        assert (bag.count, bag.values.tolist()) == (3, [1.5, 1.5, 0, 0, 0])
    assert njit(lambda b: b)(bag) is bag
    assert njit(lambda b: (isinstance(b, Bag), isinstance(b, Node), b is b))(bag) == (1, 0, 1)
    assert (Bag.__name__, Bag.__doc__, isinstance(bag, Bag)) == ("Bag", "Holds values.", True)


def test_setting_fields_from_the_interpreter():
    bag, array = Bag(1), np.arange(6.0)
    bag.count, bag.values = 2.9, array[::2]
    bag.add(7.0)
    assert (bag.count, array[4]) == (3, 7.0)
    alive = weakref.ref(array)
    del array
    assert alive() is not None
    del bag
    assert alive() is None


def test_mistakes_with_instances():
    bag, frozen = Bag(1), np.zeros(2)
    frozen.flags.writeable = False
    for value in (np.zeros(2, int), frozen, np.zeros(2, ">f8"), None):
        with pytest.raises(TypingError, match="in the field 'values', which holds float64"):
            bag.values = value
    with pytest.raises(TypingError, match=r"^an object of type object .*\n  hint"):
        Bag(object())
    with pytest.raises(TypingError, match="cannot be passed to a GPU"):
        cuda.jit(lambda b: None)[1, 1](bag)
    with pytest.raises(AttributeError):
        bag.other = 1
    with pytest.raises(AttributeError, match="cannot delete"):
        del bag.count
    with pytest.raises(TypeError, match="missing a required argument: 'size'"):
        Bag()
    with pytest.raises(TypeError):
        object.__new__(Bag)
    with pytest.raises(IndexError):
        bag.add(1.0, times=2)

    def misspell(bag):
        bag.cuont = 1

    with pytest.raises(TypingError, match="Bag has no field 'cuont'"):
        njit(misspell)(bag)
    with pytest.raises(TypingError, match="pass it as an argument"):
        njit(lambda: bag.count)()


def test_mistakes_in_classes():
    with pytest.raises(TypeError, match="a name and a type"):
        jitclass([float64])(type("A", (), {}))
    with pytest.raises(NameError, match="both a field and a method"):
        jitclass({"x": float64})(type("A", (), {"x": lambda self: 0}))
    with pytest.raises(TypeError, match="cannot define __del__"):
        jitclass(type("A", (), {"__del__": lambda self: None}))
    with pytest.raises(TypeError, match="cannot derive from the compiled class Bag"):
        type("A", (Bag,), {})


def test_a_field_that_is_not_set_raises():
    @jitclass({"early": float64, "maybe": float64[:], "late": Node.class_type.instance_type})
    class Partial:
        def __init__(self, n):
            if n < 0:
                self.peek()
            self.early = n
            if n:
                self.maybe = np.ones(n)

        def peek(self):
            return self.early

    for read in (lambda p: p.maybe, lambda p: p.late):
        for function in (read, njit(read)):
            with pytest.raises(AttributeError, match="'Partial' object has no attribute"):
                function(Partial(0))
    with pytest.raises(AttributeError, match="'early'"):
        Partial(-1)
    whole = Partial(2)
    whole.late = Node(4)
    assert njit(lambda p: p.early + p.maybe.sum() + p.late.value)(whole) == 8


def test_inferred_fields():
    @jitclass
    class Summary:
        seen: list[float]
        calls = 0

        def __init__(self, a, function):
            self.total = 0
            for x in a:
                self.total += x
            self.seen = []
            self.names = {1: 2}
            self.function = function
            self.best = None
            if len(a) > 1:
                self.best = Box(a[1:])

        def note(self, x):
            self.seen.append(self.function(x))
            self.total += x
            self.calls += 1

    summary = Summary(np.array([0.5, 2.0]), abs)
    summary.note(-1)
    summary.seen.append(4)
    summary.names[3] = 4
    assert (summary.total, summary.calls, summary.best.content.tolist()) == (1.5, 1, [2.0])
    assert njit(lambda s: sum(s.seen) + len(s.names))(summary) == 7
    with pytest.raises(
        TypingError, match="'total' was inferred as int64, so it cannot hold float64"
    ):
        Summary(np.arange(2), abs).note(0.5)
    with pytest.raises(TypingError, match="an empty container has no type"):
        njit(lambda: Box([]))()
    with pytest.raises(TypeError, match="declare content"):
        _ = Box.class_type.instance_type
    assert typeof(Box(1)) == typeof(Box(np.int8(1))) != typeof(Box(1.0))
    assert typeof(Box((1, 2.0))).struct == {"content": typeof((1, 2.0))}


class Number:
    def __init__(self, x):
        self.x = x

    def __add__(self, other):
        return type(self)(self.x + other.x) if isinstance(other, type(self)) else NotImplemented

    def __rsub__(self, other):
        return other - self.x

    def __imul__(self, factor):
        self.x *= factor
        return self

    def __neg__(self):
        return -self.x

    def __eq__(self, other):
        return self.x == other.x

    def __lt__(self, other):
        return self.x < other.x

    def __hash__(self):
        return self.x

    def __len__(self):
        return self.x

    def __getitem__(self, i):
        return self.x + i

    def __setitem__(self, i, value):
        self.x = value - i

    def __contains__(self, item):
        return item % self.x

    def __call__(self, a, b=1):
        return self.x * a + b

    def __abs__(self):
        return 7

    def __index__(self):
        return self.x


def use_number(cls, x):
    a, b = cls(x), cls(2)
    alias = a
    a *= 3
    b += a
    b[1] = 9
    numbers = alias.x, b.x, 10 - a, -a, hash(a), len(a), a[2], a(2), a(b=3, a=1), abs(a), float(a)
    truths = a == b, a != b, a < b, a > b, bool(a), 4 in b, a in [b, cls(3 * x)], a is alias
    return numbers, truths, [n.x for n in sorted([b, a, cls(1)])], operator.index(a)


def test_operators():
    compiled, use = jitclass(Number), njit(use_number)
    for x in (0, 5):
        assert use(compiled, x) == use_number(compiled, x) == use_number(Number, x)
    with pytest.raises(TypingError, match="NotImplemented"):
        njit(lambda n: n + 1)(compiled(1))
    with pytest.raises(TypingError, match="cannot be a dict's key"):
        njit(lambda n: {n: 1})(compiled(1))


def test_iteration():
    @jitclass
    class Countdown:
        n: int

        def __init__(self, n):
            self.n = n

        def __iter__(self):
            return self

        def __next__(self):
            if self.n == 0:
                raise StopIteration
            self.n -= 1
            return self.n

    @jitclass
    class Row:
        def __init__(self, items):
            self.items = items

        def __getitem__(self, i):
            return self.items[i]

    @jitclass
    class Squares:
        def __iter__(self):
            for i in range(3):
                yield i * i

    def use(a):
        pairs = [pair for pair in zip(Countdown(4), Row(a), Squares())]  # noqa: C416
        return pairs, next(Countdown(2)), 1 in Countdown(3), 7 in Row(a)

    assert (
        njit(use)(np.arange(5)) == use(np.arange(5)) == ([(3, 0, 0), (2, 1, 1), (1, 2, 4)], 1, 1, 0)
    )


def test_text_and_contexts():
    @jitclass
    class Log:
        text: str

        def __init__(self, text=""):
            self.text = text

        def __repr__(self):
            return f"Log({self.text!r})"

        def __enter__(self):
            self.text += "("
            return self

        def __exit__(self, kind, error, traceback):
            self.text = f"{self.text})"

    def use(text):
        with Log() as log:
            log.text += text
        return str(log), f"{log}!"

    assert njit(use)("é") == use("é") == ("Log('(é)')", "Log('(é)')!")


def test_bases_dataclasses_and_enums():
    class Kind(enum.Enum):
        ROUND = 1

    class Shape(abc.ABC):
        kind: Kind

        def __init__(self):
            self.kind = Kind.ROUND

        def doubled(self):
            return 2 * self.area()

        @abc.abstractmethod
        def area(self): ...

    @jitclass({"__radius": float32})
    class Disc(Shape):
        def __init__(self, radius):
            Shape.__init__(self)
            self.__radius = radius

        def area(self):
            return 3 * self.__radius**2

    @jitclass
    @dataclasses.dataclass
    class Pair:
        a: int
        b: float = 0.5

    assert njit(lambda d: (d.doubled(), d.kind, isinstance(d, Shape)))(Disc(2)) == (
        24,
        Kind.ROUND,
        1,
    )
    with pytest.raises(AttributeError, match="no field 'other'"):
        Disc(1).other = 1
    assert (Pair(1) == Pair(1, 0.5), Pair(1) == Pair(2)) == (True, False)
    assert repr(Pair(3)).endswith("Pair(a=3, b=0.5)")


@njit
def make_chain(length):
    head = None
    for i in range(length):
        head = Node(i, head)
    return head


def test_a_long_chain_is_walked_and_freed():
    @njit
    def total(node):
        result = 0
        while node is not None:
            result += node.value
            node = node.next
        return result

    head = make_chain(10**6)
    assert total(head) == sum(range(10**6))
    assert head.next is head.next


def test_deferred_types_signatures_and_containers():
    tree_type = deferred_type()

    @jitclass([("key", int64), ("left", optional(tree_type)), ("right", optional(tree_type))])
    class Tree:
        def __init__(self, key):
            self.key = key
            self.left = self.right = None

        def insert(self, key):
            child = self.left if key < self.key else self.right
            if child is not None:
                child.insert(key)
            elif key < self.key:
                self.left = Tree(key)
            else:
                self.right = Tree(key)

    with pytest.raises(TypingError, match="before its define"):
        Tree(0)
    tree_type.define(Tree.class_type.instance_type)

    @njit(int64(optional(Tree.class_type.instance_type)))
    def depth(tree):
        return 0 if tree is None else 1 + max(depth(tree.left), depth(tree.right))

    tree = Tree(5)
    for key in (2, 8, 3, 4):
        tree.insert(key)
    assert (depth(tree), depth(None), tree.left.left) == (4, 0, None)

    @njit
    def index(trees):
        return {t.key: t for t in trees}, len({t for t in trees})  # noqa: C416

    for trees in ([tree, tree.left, tree], typed.List([tree, tree.left, tree])):
        assert index(trees) == ({5: tree, 2: tree.left}, 2)


def test_pickles_and_copies():
    ring = make_chain(2)
    ring.next.next = ring
    box = Box((np.arange(3), Box(1.5), ring))
    for duplicate in (pickle.loads(pickle.dumps(box)), copy.deepcopy(box)):
        array, inner, node = duplicate.content
        assert typeof(duplicate) == typeof(box)
        assert (array.tolist(), inner.content, node.next.value) == ([0, 1, 2], 1.5, 0)
        assert node.next.next is node is not ring
        node.next = None
    assert copy.copy(box).content[2] is ring
    ring.next = None


def test_a_class_from_a_script_is_pickled_by_value_and_cached():
    script = """
        import pickle, sys
        from mulga import _core, jitclass

        @jitclass
        class Link:
            size: float
            next: "Link | None"

            def __init__(self, size, next):
                self.size, self.next = size, next

            def grown(self):
                return Link(self.size + 1, self)

        link = Link(1, None).grown()
        sys.stdout.buffer.write(pickle.dumps((link, Link, _core.cache_statistics(Link.grown))))
    """
    output = subprocess.check_output([sys.executable, "-c", textwrap.dedent(script)])
    link, cls, statistics = pickle.loads(output)
    assert (type(link), link.grown().size, link.next.size) == (cls, 3.0, 1.0)
    assert (statistics, _core.cache_statistics(cls.grown)) == ((0, 1), (1, 0))


def test_fields_that_a_loop_leaves_alone_are_loaded_once():
    @njit
    def scale(box, bag):
        for i in range(len(box.content)):
            box.content[i] *= bag.count

    box = Box(np.ones(5))
    scale(box, Bag(1, 3))
    assert box.content.tolist() == [3.0] * 5
    text = _core.generate_text(scale, tuple(map(describe, scale.signatures[0])), "ir")
    assert " index " not in text
    assert text.count("retain") <= 1


def test_loops_see_changes_through_other_names():
    def bump(node):
        node.value += 1

    @njit
    def mix(a, b, maybe, n):
        total = 0
        for _ in range(n):
            total += a.value
            bump(b)
        for _ in range(n):
            if maybe.next is not None:
                total += maybe.next.value
        return total

    node = Node(1)
    assert (mix(node, node, node, 4), mix(Node(1), node, Node(0, node), 4)) == (10, 40)


def test_updating_a_field_in_prange_is_no_race():
    @njit(parallel=True)
    def count(nodes, own, n):
        for i in prange(n):
            own.value += i
        for i in prange(len(nodes)):
            nodes[i].next.value += 1
        return own.value

    @njit(parallel=True)
    def number(nodes, bag):
        for i in prange(len(nodes)):
            nodes[i].value = Node(i).value
            bag.values[i] = i

    shared, bag = Node(0), Bag(500)
    nodes = [Node(0, shared) for _ in range(500)]
    with pytest.warns(ParallelWarning, match="an object's fields") as caught:
        assert (count(nodes, Node(0), 10**5), shared.value) == (sum(range(10**5)), 500)
    assert len(caught) == 2
    number(nodes, bag)
    assert [node.value for node in nodes] == bag.values.tolist() == list(range(500))
    assert "parallel" in _core.generate_text(
        number, tuple(map(describe, number.signatures[0])), "ir"
    )
