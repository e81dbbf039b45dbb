"""Parallel loops give the serial answer: by reducing, or by declining with a warning."""

import functools
import math
import random
import traceback

import numpy as np
import pytest
from oracle import assert_same, check

from mulga import _core, get_num_threads, get_thread_id, njit, prange, set_num_threads
from mulga.errors import ParallelWarning

pytestmark = pytest.mark.filterwarnings("error::mulga.errors.ParallelWarning")

#: Enough iterations for even the cheapest loop to be cut into several chunks.
MANY = 100_000
INTEGERS = np.random.default_rng(1).integers(-1000, 1000, MANY)


@pytest.fixture(autouse=True)
def _restores_thread_count():
    before = get_num_threads()
    yield
    set_num_threads(before)


def uses_threads(function):
    arguments = _core.specializations(function)[0][0]
    return "= parallel " in _core.generate_text(function, arguments, "ir")


def for_each_thread_count(call):
    results = []
    for count in (1, 2, 3, 4, 4):
        set_num_threads(count)
        results.append(call())
    return results


def reduction(start, update):
    source = f"""
def reduce(a):
    plain = guarded = inner = {start}
    for i in prange(len(a)):
        x = int(a[i])
        {update.replace("R", "plain")}
        if x % 3 == 0:
            {update.replace("R", "guarded")}
        for x in range(x, x + i % 3):
            {update.replace("R", "inner")}
    return plain, guarded, inner
"""
    scope = {"prange": prange}
    exec(source, scope)
    return scope["reduce"]


@pytest.mark.parametrize(
    ("start", "update"),
    [
        ("7", "R += x"),
        ("7", "R -= x"),
        ("7", "R = x + R - 1"),
        ("7", "R *= -1 if x > 0 else 1"),
        ("-1", "R &= ~(1 << x % 40)"),
        ("1 << 50", "R |= 1 << x % 40"),
        ("7", "R ^= x"),
        ("7", "R = min(R, x)"),
        ("7", "R = max(x, R)"),
        ("5000", "R = max(R, x)"),
        ("0.5", "R += x * 0.25"),
        ("0.5", "R -= x"),
        ("-0.0", "R += -0.0 * abs(x)"),
        ("3.0", "R *= -1.0 if x > 0 else 1.0"),
        ("3.0", "R /= -1.0 if x > 0 else 1.0"),
        ("0.5", "R = min(R, x * 0.5)"),
        ("0.5", "R = max(R, x * 0.5)"),
        ("0.5", "if x * 0.5 > R: R = x * 0.5"),
        ("7", "if x < R: R = x"),
        ("1j", "R += complex(x, 1)"),
        ("False", "R |= x == 999"),
        ("False", "if x == 999: R = True"),
        ("True", "R = R and x != 999"),
    ],
)
def test_reduction(start, update):
    calls = [(INTEGERS[:size],) for size in (0, 1, 5000)]
    assert uses_threads(check(reduction(start, update), *calls, parallel=True))


def test_minimum_skips_nan_as_python_does():
    def smallest(a, least):
        for i in prange(len(a)):
            least = min(least, a[i])
        return least

    a = np.where(INTEGERS % 5 == 0, np.nan, INTEGERS)
    check(smallest, (a, math.inf), (a, math.nan), parallel=True)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_is_the_same_for_every_thread_count(dtype):
    @njit(parallel=True)
    def total(a):
        s = a[0]
        for i in prange(1, len(a)):
            s += a[i]
        return s

    a = np.random.default_rng(2).random(1_000_003).astype(dtype)
    results = for_each_thread_count(lambda: total(a))
    assert len(set(results)) == 1
    assert results[0] == pytest.approx(a.sum(dtype=float), rel=100 * float(np.finfo(dtype).eps))


def test_ranges():
    def visit(start, stop, step):
        count = mixed = 0
        for i in prange(start, stop, step):
            count += 1
            mixed ^= i
        for i in prange(start, min(stop, start + count)):
            mixed ^= i >> 1
        return count, mixed

    top = 2**63 - 1
    ranges = [(0, 0, 1), (5, 2, 1), (-9999, 9999, 7), (9999, -5, -3), (top - 9999, top, 1)]
    check(visit, *ranges, (-top - 1, top, 2**55), (0, 9, 0), parallel=True)


def test_negative_indices_count_from_the_end():
    def mirror(a):
        out = np.zeros_like(a)
        for i in prange(len(a)):
            out[-i] = a[i]
        return out

    assert uses_threads(check(mirror, (INTEGERS,), parallel=True))


def test_each_iteration_has_its_own_temporaries():
    def rows(n):
        out = np.empty(n)
        for i in prange(n):
            work = np.zeros(4)
            for j in range(i % 7):
                work[j % 4] += i
            out[i] = work[0] + work[3]
        return out

    assert uses_threads(check(rows, (5000,), parallel=True))


def running_total(a):
    out = np.empty_like(a)
    total = 0
    for i in prange(len(a)):
        total += a[i]
        out[i] = total
    return out


def mixed_operators(a):
    state = 1
    for i in prange(len(a)):
        state = (state * 3 + a[i]) % 1001
    return state


def last_value(a):
    found = -1
    for i in prange(len(a)):
        if a[i] > 900:
            found = i
    return found


def position_of_maximum(a):
    best = where = 0
    for i in prange(len(a)):
        if a[i] > best:
            best, where = a[i], i
    return where


def subtracted_from(a):
    flipped = 0
    for i in prange(len(a)):
        flipped = a[i] - flipped
    return flipped


def escaping_array(a):
    kept = np.zeros(1)
    for i in prange(len(a)):
        kept = np.full(1, kept[0] + a[i])
    return kept


def fixed_element(a):
    box = np.zeros(2)
    for i in prange(len(a)):
        box[1] += a[i]
    return box


def fixed_row(a):
    sums = np.zeros(8)
    for i in prange(len(a)):
        for j in range(i % 8):
            sums[j] += a[i]
    return sums


def fixed_row_in_steps(a):
    sums = np.zeros(8)
    for i in prange(len(a)):
        for j in range(0, i % 8, 2):
            sums[j] += a[i]
    return sums


def fixed_slice(a):
    latest = np.zeros(3, np.int64)
    for i in prange(len(a) - 3):
        latest[:] = a[i : i + 3]
    return latest


def _count_down(counter, times):
    if times > 0:
        _count_down(counter, times - 1)
    counter[0] += 1


def fixed_element_in_callee(a):
    counter = np.zeros(1)
    for i in prange(len(a)):
        _count_down(counter, i % 3)
    return counter


def breaks(a):
    count = 0
    for i in prange(len(a)):
        if a[i] == 999:
            break
        count += 1
    return count


def returns(a):
    for i in prange(len(a)):
        if a[i] == 999:
            return i
    return -1


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (running_total, "'total'"),
        (mixed_operators, "'state'"),
        (last_value, "'found'"),
        (position_of_maximum, "'best'|'where'"),
        (subtracted_from, "'flipped'"),
        (escaping_array, "'kept'"),
        (fixed_slice, "'latest'"),
        (fixed_element_in_callee, "'counter'"),
        (breaks, "break"),
        (returns, "return"),
    ],
)
def test_runs_serially_and_says_why(function, reason):
    a = INTEGERS[:20_000]
    # The second time, the code comes from the cache.
    for _ in range(2):
        with pytest.warns(ParallelWarning, match=reason) as caught:
            assert_same(njit(parallel=True)(function)(a), function(a))
        assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("function", [fixed_element, fixed_row, fixed_row_in_steps])
def test_reduces_into_fixed_elements(function):
    assert uses_threads(check(function, (INTEGERS[:20_000],), parallel=True))


def test_is_a_plain_range_without_the_option():
    assert not uses_threads(check(running_total, (INTEGERS[:100],)))


@pytest.mark.parametrize("bad", [0, MANY // 2, MANY - 1])
def test_exception_reaches_the_caller(bad):
    @njit
    def inspect(work, i, bad):
        if i == bad:
            raise KeyError("at", i)
        return work[0]

    @njit(parallel=True)
    def search(n, bad):
        shared = np.ones(3)
        s = 0.0
        for i in prange(n):
            s += inspect(np.ones(2), i, bad) + shared[1]
        return s

    with pytest.raises(KeyError) as caught:
        search(MANY, bad)
    assert caught.value.args == ("at", bad)
    frames = traceback.extract_tb(caught.tb)
    assert [frame.name for frame in frames[-2:]] == ["search", "inspect"]
    assert frames[-1].line == 'raise KeyError("at", i)'
    assert search(MANY, -1) == 2 * MANY


def test_every_iteration_may_raise():
    def overrun(n):
        for i in prange(n):
            np.zeros(2)[i + 2] = 1.0

    check(overrun, *[(MANY,)] * 20, parallel=True)


def test_worker_runs_out_of_stack():
    @njit
    def depth(n):
        return 0.0 if n == 0 else math.sqrt(depth(n - 1) + 1.0)

    @njit(parallel=True)
    def deepest(levels):
        most = 0.0
        for _ in prange(64):
            most = max(most, depth(levels))
        return most

    with pytest.raises(RecursionError):
        deepest(10**9)
    assert deepest(2) == math.sqrt(2.0)


def test_nested_loops_and_calls():
    @njit(parallel=True)
    def leaves(depth):
        if depth == 0:
            return 1
        count = 0
        for _ in prange(5):
            for _ in prange(2):
                count += leaves(depth - 1)
        return count

    assert for_each_thread_count(lambda: leaves(4)) == [10**4] * 5


@njit(parallel=True)
def tally_by_thread(n):
    counts = np.zeros(get_num_threads(), np.int64)
    caller = get_thread_id()
    for _ in prange(n):
        counts[get_thread_id()] += 1
    return caller, counts


def test_thread_ids_index_private_slots():
    for count in (1, 2, 4):
        set_num_threads(count)
        caller, counts = tally_by_thread(10 * MANY)
        assert (caller, len(counts), counts.sum()) == (0, count, 10 * MANY)
    assert get_thread_id() == 0


def test_thread_count_is_shared_with_compiled_code():
    @njit
    def change(count):
        before = get_num_threads()
        set_num_threads(count)
        return before

    set_num_threads(3)
    assert change(2) == 3
    assert get_num_threads() == 2
    for setter in (change, set_num_threads):
        for count in (0, -1, 5):
            with pytest.raises(ValueError, match="threads"):
                setter(count)
    assert get_num_threads() == 2


@pytest.mark.parametrize("module", [random, np.random])
def test_random_streams_depend_on_the_seed_alone(module):
    @njit(parallel=True)
    def draw(seed):
        module.seed(seed)
        out = np.empty((2, MANY))
        for row in range(2):
            for i in prange(MANY):
                out[row, i] = module.random()
        return out

    first, *others = for_each_thread_count(functools.partial(draw, 5))
    for other in others:
        np.testing.assert_array_equal(other, first)
    assert len(np.unique([first, draw(6)])) == 4 * MANY
    assert first.mean() == pytest.approx(0.5, abs=0.005)


def test_workers_print_whole_lines(capsys):
    @njit(parallel=True)
    def announce(n):
        for i in prange(n):
            print("item", i, i * 0.5)

    announce(500)
    lines = capsys.readouterr().out.splitlines()
    assert sorted(lines) == sorted(f"item {i} {i * 0.5}" for i in range(500))
