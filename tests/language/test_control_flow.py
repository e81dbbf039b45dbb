import random

import numpy as np
import pytest
from oracle import check

from mulga import njit

COUNTS = [(n,) for n in (-1, 0, 1, 2, 5, 12)]
PAIRS = [(a, b) for a in (0, 1, 4) for b in (0, 2, 4)]


def from_source(source):
    namespace = {}
    exec(source, namespace)
    return namespace["f"]


def for_else(n):
    s = 0
    for i in range(n):
        if i == 1:
            continue
        if i == 7:
            break
        s += i
    else:
        s = -s - 100
    return s


def while_else(n):
    s = 0
    while n > 0 and (s < 20 or n % 2):
        n -= 1
        if n % 3 == 0:
            continue
        if s > 25:
            break
        s += n
    else:
        return -s
    return s


def endless_loops(n):
    while True:
        while True:
            n += 1
            if n % 4 == 0:
                break
        if n > 10:
            return n


def break_from_inner_else(n):
    found = 0
    for i in range(2, n):
        for j in range(2, i):
            if i % j == 0:
                break
        else:
            found += 1
            if found == 4:
                break
            continue
        found += 0
    return found


def return_from_nested_loops(n):
    for i in range(n):
        for j in range(i):
            for k in range(j):
                if i + j + k == 9:
                    return i, j, k
    return -1, -1, -1


def body_always_leaves(n):
    for i in range(n):
        return i + 10
    while n < 0:
        break
    return n


def assigns_loop_variable(n):
    s = 0
    for i in range(n):
        i *= 2
        n -= 1
        s += i + n
    return s


def rotation(n):
    a, b, c = 1, 2, 3
    for _ in range(n):
        a, b, c = b, c, a
    return a, b, c


def walrus(n):
    s = 0
    while (n := n - 2) > 0:
        s += (square := n * n) + square
    return s, n


def walrus_or_test(n):
    s = 0
    while (n := n - 1) > 0 or s < 3:
        s += 1
    return s, n


def loop_variable_afterwards(n):
    for i in range(n):  # noqa: B007
        pass
    return i


def bound_on_one_path(n):
    if n > 1:
        x = 5
    if n > 0:
        return x
    return 0


def bound_by_earlier_iteration(n):
    s = 0
    for i in range(n):
        if i > 0 or n == 2:
            s += last  # noqa: F821
        last = i  # noqa: F841
    return s


def deleted(n):
    x = 1
    for i in range(n):
        if i > 2:
            del x
    return x if n != 2 else 0


def variable_changes_type(n):
    x = n
    x = (x, x + 0.5)
    x = np.full(2, x[1])
    return x[0]


def unused_variable_has_two_types(n):
    if n > 1:
        t = np.ones(2)
        n += len(t)
    else:
        t = (1, 2, 3)
        n += len(t)
    return n


def match_values(n):
    match n:
        case 0 | 1:
            return 10
        case 2 if n > 5:
            return 20
        case other if other < 0:
            return other
        case _:
            return 30


def falls_off_the_end(n):
    if n > 1:
        return n


@pytest.mark.parametrize(
    "function",
    [
        for_else,
        while_else,
        endless_loops,
        break_from_inner_else,
        return_from_nested_loops,
        body_always_leaves,
        assigns_loop_variable,
        rotation,
        walrus,
        walrus_or_test,
        loop_variable_afterwards,
        bound_on_one_path,
        bound_by_earlier_iteration,
        deleted,
        variable_changes_type,
        unused_variable_has_two_types,
        match_values,
        falls_off_the_end,
    ],
)
def test_statement(function):
    check(function, *COUNTS)


def test_chained_comparisons_stop_early():
    check(lambda a, b: (0 < a < b, a <= b <= 3 != a, 0 < b < 4 // b), *PAIRS)
    check(lambda a, b: 1 if 0 < a <= b < 4 else 2, *PAIRS)


def test_and_and_or_give_an_operand():
    check(lambda a, b: (a and b, a or b, (b and a // b) or 7, not (a or b)), *PAIRS)


def test_conditional_expression_amid_a_call():
    check(lambda a, b: max(a + (1 if b else 2), (b if a > b else 0) if a else 9), *PAIRS)


def test_types_widen_through_a_chain_of_variables():
    def chain(n):
        a = b = c = 0
        for _ in range(n):
            for _ in range(2):
                a, b, c = b, c, c + 0.5
        return a

    assert [njit(chain)(n) for n in (0, 1, 3)] == [0.0, 0.0, 2.0]


def test_unbound_variable_is_named():
    with pytest.raises(UnboundLocalError, match="'x'"):
        njit(bound_on_one_path)(1)


def test_long_jumps_and_many_variables():
    lines = ["def f(n):", " s = 0", " for i in range(n):", "  if i != 2:"]
    lines += [f"   v{k} = s ^ {1000 + k}; s += v{k} % 7" for k in range(300)]
    lines += ["  if s > 2500: break", " return s + v299"]
    check(from_source("\n".join(lines)), *COUNTS)


def test_deeply_nested_loops():
    lines = ["def f(n):", " s = 0"]
    lines += [f"{' ' * depth}for i{depth} in range(n):" for depth in range(1, 15)]
    lines += [" " * 15 + "s += 0.5", " return s + 0.0"]
    check(from_source("\n".join(lines)), (0,), (2,))


def random_condition(rng):
    a, b, c = (rng.choice("abc") for _ in range(3))
    simple = [f"{a} % 3", f"{a} < {b}", f"{a} < {b} <= {c}", f"not {a} & 2", f"{a} in (1, 2, 5)"]
    if rng.random() < 0.6:
        return rng.choice(simple)
    return f"({random_condition(rng)} {rng.choice(['and', 'or'])} {random_condition(rng)})"


def random_statement(rng, depth, in_loop):
    a, b, c = (rng.choice("abc") for _ in range(3))
    if depth == 0 or rng.random() < 0.35:
        exits = ["break", "continue"] * 2 * in_loop + ["return a, b, c", "c += x % 3", "del x"]
        return rng.choice(
            [
                [f"{a} = ({b} * 3 + {c} + 1) % 17"],
                [f"{a}, {b} = {b}, {c} + 1"],
                [f"x = {a} = {b} if {random_condition(rng)} else {c} or 4"],
                [f"if {random_condition(rng)}: {rng.choice(exits)}"],
            ]
        )
    head = rng.choice(
        [
            f"if {random_condition(rng)}:",
            f"for {a} in range({b} % 4):",
            f"for {a} in ({b}, 3, {c}):",
            f"while (fuel := fuel - 1) > 0 and {random_condition(rng)}:",
        ]
    )
    lines = [head, *random_block(rng, depth - 1, in_loop or not head.startswith("if"))]
    return lines + ["else:", *random_block(rng, depth - 1, in_loop)] * rng.randint(0, 1)


def random_block(rng, depth, in_loop):
    statements = [random_statement(rng, depth, in_loop) for _ in range(rng.randint(1, 3))]
    return [f" {line}" for statement in statements for line in statement]


@pytest.mark.parametrize("seed", range(30))
def test_random_program(seed):
    rng = random.Random(seed)
    body = random_block(rng, 3, in_loop=False)
    source = "\n".join(["def f(a, b, c):", " x = fuel = 20", *body, " return a, b, c"])
    check(from_source(source), *[tuple(rng.choices(range(9), k=3)) for _ in range(20)])
