"""Generators, generator expressions and iterators."""

import functools
import gc
import math
import operator
import weakref

import numpy as np
import pytest
from oracle import assert_same, check

from mulga import _core, njit
from mulga.errors import TypingError

A = np.array([3.0, -1.0, 4.0, 1.5])


def count_up(start):
    while True:
        yield start
        start += 1


def pairs(a):
    yield -1, 0.5
    for i in range(len(a)):
        row = a * i
        for x in row:
            if x > 0:
                yield i, x
            elif x < -2:
                break
        total = 0.0
        for x in row:
            total += x
        yield i, total
    return len(a)


def test_expressions_in_their_consumers():
    def f(a, k):
        return (
            sum(x * k for x in a),
            sum(1 / (i + k) for i in range(1, 50)),
            any(x < 0 for x in a),
            all(x < 4 for x in a),
            max((x for x in a if x < k), default=9.0),
            min((x for x in a), key=lambda x: abs(x - k)),
            sorted(i * x for i, x in enumerate(a) for _ in range(i)),
            np.fromiter((x + k for x in a for _ in range(9)), np.float32),
            math.fsum(x for x in a),
            k in (x for x in a),
        )

    check(f, (A, 4), (A, -5), (A[:0], 1))


def test_fused_expression_allocates_nothing():
    @njit
    def f(a):
        squares = (x * x for x in a)
        total = sum(y + 1 for y in squares if y > 1)
        for i, x in enumerate(map(abs, filter(lambda x: x < a[2], a))):
            total += i * x
        return total + next(x for x in a if x < 0)

    before = _core.total_buffers()
    assert f(A) == f.py_func(A)
    assert _core.total_buffers() == before


def test_expression_is_lazy():
    def f(a):
        k = 1
        items = (x * k for x in a)
        first = next(items)
        k = 10
        a[1] = 7
        return first, list(items), list(items), any((last := x) > 3 for x in a), last

    check(f, (A,))


def test_unpacking():
    def f(n):
        a, b = (i * i for i in range(n))
        c, *d = map(float, range(n))
        return a, b, c, d

    check(f, (1,), (2,), (3,))

    def endless():
        a, b = count_up(0)
        return a + b

    check(endless)


def test_generator_in_compiled_code():
    def f(a):
        g = pairs(a)
        first = next(g)
        zipped = [(n, x) for n, (_, x) in zip(count_up(5), pairs(a))]
        return first[1], list(g), next(g, None), zipped

    check(f, (A,), (A[:0],))


def test_generator_in_python():
    generator = njit(pairs)(A.copy())
    assert iter(generator) is generator
    assert generator.send(None) == (-1, 0.5)
    assert njit(lambda g: next(g))(generator) == (0, 0.0)
    assert_same([next(generator) for _ in range(len(list(pairs(A))) - 2)], list(pairs(A))[2:])
    for value in (4, None):
        with pytest.raises(StopIteration) as stop:
            next(generator)
        assert stop.value.value == value
    with pytest.raises(TypeError, match="only be sent None"):
        generator.send(1)


def test_generator_keeps_its_arguments_and_leaks_nothing():
    before = _core.live_buffers()
    a = A.copy()
    alive = weakref.ref(a)
    generator = njit(pairs)(a)
    del a
    assert [next(generator) for _ in range(3)][-1] == (1, 3.0)
    generator.close()
    assert list(generator) == []
    del generator
    gc.collect()
    assert alive() is None
    assert _core.live_buffers() == before


def test_exception_ends_a_generator():
    @njit
    def inverses(n):
        for i in range(n, -n, -1):
            yield 1 / i

    generator = inverses(2)
    assert (next(generator), next(generator)) == (0.5, 1.0)
    with pytest.raises(ZeroDivisionError) as caught:
        next(generator)
    assert caught.traceback[-1].name == "inverses"
    assert list(generator) == []


def test_stop_iteration_does_not_end_a_generator_in_silence():
    def firsts(a):
        yield next(iter(a))

    check(lambda a: next(firsts(a), 0.0), (A[:0],))


def test_yield_inside_try():
    def inverses(a):
        for x in a:
            copy = np.full(2, x)
            try:
                yield 1 / int(x)
                yield float(a[int(x)])
            except (ZeroDivisionError, IndexError) as error:
                yield copy.sum() + isinstance(error, IndexError)

    def f(a):
        items = inverses(a)
        total = 0.0
        try:
            total += sum(1 / int(x) for x in a)
        except ZeroDivisionError:
            total = -1.0
        try:
            while True:
                total += next(items)
        except StopIteration:
            return total

    check(f, (A,), (np.array([0.5, 7.0, 1.0]),))


@pytest.mark.parametrize("clause", ["finally", "except", "except (KeyError, GeneratorExit)"])
def test_code_for_closing_is_refused(clause):
    scope = {}
    exec(f"def f(a):\n try: yield 1\n {clause}: a[0] = 1", scope)
    with pytest.raises(TypingError, match="would not run if the generator is dropped"):
        njit(scope["f"])(A)


def test_reentry(monkeypatch):
    @njit
    def chatty():
        print(1)
        yield 1

    generator = chatty()
    monkeypatch.setattr("builtins.print", lambda *args, **kwargs: next(generator))
    with pytest.raises(ValueError, match="already executing"):
        next(generator)


def walk(low, high):
    if low < high:
        middle = (low + high) // 2
        yield from walk(low, middle)
        yield middle
        yield from walk(middle + 1, high)


def test_yield_from():
    def outer(a):
        count = yield from pairs(a)
        yield from [(count, 1.0), (2, 2.0)]
        nothing = yield from zip(walk(0, 3), a)
        yield 0, float(nothing is None)

    check(lambda a: (list(outer(a)), list(walk(0, 20))), (A,))


def test_endless_recursion():
    def deeper(n):
        yield from deeper(n + 1)
        yield n

    check(lambda: next(deeper(0)))


def test_generator_that_never_yields():
    def empty():
        return
        yield

    check(lambda: (sum(empty()), next(empty(), 5)))
    assert list(njit(empty)()) == []


def test_inner_generator_and_yielded_closures():
    def f(n):
        seen = 0

        def getters():
            nonlocal seen
            for i in range(n):
                seen += 1
                yield lambda: i  # noqa: B023

        return [get() for get in list(getters())], seen

    check(f, (3,))


def test_generator_fills_a_captured_list():
    def f():
        log = []

        def items():
            yield 1
            log.append(9)

        return list(items()), log

    check(f)


def test_yields_must_agree():
    def mixed():
        yield 1
        yield A

    with pytest.raises(TypingError, match="but the generator also yields int64"):
        njit(mixed)()


def test_partly_used_iterators():
    def skip(items):
        next(items)

    def f(a):
        it = iter(list(a))
        skip(it)
        numbered = enumerate(a)
        skip(numbered)
        for i, _ in numbered:
            if i == 2:
                break
        both = reversed(a)
        iterators = [iter(a), iter(-a)]
        next(iterators[1])
        return (
            next(it),
            list(it),
            next(it, -1.0),
            list(numbered),
            list(zip(both, both)),
            [next(each) for each in iterators],
        )

    check(f, (A,), (A[:1],))


def test_iter_with_a_sentinel():
    def f(items):
        return list(iter(items.pop, 2)), items

    check(f, ([1, 2, 3, 4],), ([1],))


def test_strict_zip_of_iterators_raises_when_the_shortest_ends():
    def f(a, n, out):
        for x, i in zip(iter(a), range(n), strict=True):
            out[i] = x

    check(f, *[(A, n, np.zeros(4)) for n in (3, 4, 5)])


def test_map_filter_reduce():
    def f(a, k):
        return (
            list(map(lambda x, i, j: x * i + j + k, a, range(3), count_up(1))),
            list(filter(None, map(int, a - 1))),
            functools.reduce(lambda x, y: x * k + y, a, 1),
            functools.reduce(operator.sub, filter(lambda x: x > k, a)),
        )

    check(f, (A, 1), (A, 9))


SECOND = operator.itemgetter(1)


def test_operator_module():
    def f(a, i):
        rows = [(n, x) for n, x in enumerate(a)]
        return (
            sorted(rows, key=SECOND),
            list(map(operator.itemgetter(1, 0), rows)),
            operator.attrgetter("T.shape", "size")(a),
            operator.methodcaller("clip", 0, 2)(a),
            operator.countOf(a, 4),
            operator.indexOf(iter(a), 4),
            operator.concat((1,), (i,)),
            operator.call(abs, -i),
            operator.itemgetter(i)(a),
        )

    check(f, (A, 1), (A, 4))


def test_operator_functions_keep_lists():
    check(lambda x: (operator.concat([x], [2]), functools.reduce(operator.add, [[x]], [0])), (1,))


def test_tuple_of_an_expression():
    check(lambda a: (tuple(len(x) for x in (a, (1, 2))), sum(x for x in ())), (A,))
    check(lambda a: tuple(n + 1 if n else 0 for n in a.shape), (np.ones((2, 0, 3)),))
    for refused in (lambda t: tuple(n for n in t if n), lambda t: tuple(n for n in (*t, 0.5))):
        with pytest.raises(TypingError, match="must be known when compiling"):
            njit(refused)((1, 0))


def test_generator_chosen_at_run_time():
    def f(a, backward):
        items = (x for x in a[::-1]) if backward else map(float, range(3))
        several = [iter(a), walk(0, 2)]
        return next(items), list(items), [sum(each) * 1.0 for each in several]

    check(f, (A, True), (A, False))


def test_map_does_not_end_in_silence_after_an_exception():
    items = njit(lambda a: map(operator.truediv, (1, 1), a))((0, 1))
    with pytest.raises(ZeroDivisionError):
        next(items)
    with pytest.raises(RuntimeError, match="cannot go on"):
        next(items)


def test_yield_from_in_a_handler():
    def items(divisor, others):
        try:
            yield 6 // divisor
        except ZeroDivisionError:
            yield from others
        yield 9

    compiled = njit(items)
    assert [list(compiled(divisor, [1, 2])) for divisor in (0, 2)] == [[1, 2, 9], [3, 9]]
