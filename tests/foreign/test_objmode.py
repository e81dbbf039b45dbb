"""`with objmode`, and `forceobj`."""

import fractions
import pickle
import sys
import threading
import traceback

import numpy as np
import pytest
from oracle import check

import mulga
from mulga import TypingError, jit, njit, objmode, prange, types

VECTOR = types.float64[:]
TABLE = np.zeros(3)


def test_inputs_and_outputs():
    def f(x, a, pair, items):
        local = a + 1
        with objmode(y="float64", b=VECTOR, c="Tuple((int32, Optional(b1)))", d="List(i8)"):
            y = fractions.Fraction(x).limit_denominator(10).numerator
            y = float(y) + pair[1]
            local[0] = a[1] = -1
            b = np.frombuffer(bytearray(local.tobytes()))[::-1]
            c = len(items), None
            d = sorted(items)
        d.append(1)
        return y, local, b, b * 2, c, d

    check(f, (0.3333, np.arange(3.0), (1, 2.5), [3, 1, 2]))


def test_any_statement_may_be_in_the_block():
    offset = 5

    def f(n):
        total = 0
        for step in range(n):
            with mulga.objmode(total="int64"):
                import json

                class Holder:
                    value = step + offset

                try:
                    with np.errstate(all="raise"):
                        total += int(np.float64(1) / step)
                except FloatingPointError as error:
                    total += len(str(error))
                finally:
                    total += json.loads(str(Holder.value))
                for i in [k * step for k in range(3)]:
                    if i > 4:
                        break
                    total += i
        return total, [i for i in range(2)]  # noqa: C416

    check(f, (0,), (5,))


def test_variables_that_may_be_unbound():
    def f(bind, read):
        if bind:
            x = 1.5
        with objmode(y="f8"):
            if read:
                y = x
        return y

    check(f, (True, True), (False, True), (True, False))


def test_inner_functions_and_generators():
    def f(n):
        scale = 2
        scaled = lambda: scale * n  # noqa: E731

        def digits(k):
            for i in range(k):
                with objmode(text="i8"):
                    text = len(str(i * scale * 10**n))
                yield text

        with objmode(scale="i8"):
            scale = max(range(5), key=lambda k: -abs(k - n))
        return scaled(), sum(digits(4))

    check(f, (3,))


def test_functions_without_source_or_variables():
    space = {"objmode": objmode, "seen": []}
    exec("def f():\n with objmode: seen.append(1)\n with objmode(): pass", space)
    njit(space["f"])()
    assert space["seen"] == [1]
    names = [f"v{i}" for i in range(300)]
    body = "".join(f" {name} = x + {i}\n" for i, name in enumerate(names))
    exec(
        f"def g(x):\n{body} with objmode(y='i8'):\n  y = sum([{', '.join(names)}])\n return y",
        space,
    )
    check(space["g"], (1,))


def test_exceptions_propagate():
    def f(a, key):
        b = a * 2
        try:
            with objmode(value="i8"):
                value = {0: 1, 1: "one"}[key] + len(b)
        except KeyError:
            value = -1
        return value

    compiled = check(f, (np.ones(2), 0), (np.ones(2), 1), (np.ones(2), 2))
    with pytest.raises(TypeError) as caught:
        compiled(np.ones(2), 1)
    assert "len(b)" in traceback.extract_tb(caught.value.__traceback__)[-1].line

    def always(x):
        with objmode():
            raise OSError(x)

    check(always, (1,))


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        ((2.5, np.ones(1)), TypeError, "declares 'n' as int8, but the block made it float64"),
        ((300, np.ones(1)), OverflowError, "300 does not fit in int8"),
        ((1, np.ones(1, "f4")), TypeError, "declares 'a'"),
        ((1, np.ones(4)[::2]), TypeError, "declares 'a'"),
        ((1, np.ma.ones(1)), TypeError, "MaskedArray"),
    ],
)
def test_outputs_are_checked(value, error, message):
    OUTPUT[:] = value
    with pytest.raises(error, match=message):
        take_output()


OUTPUT = []


@njit
def take_output():
    with objmode(n="int8", a="float64[::1]"):
        n, a = OUTPUT
    return n, a


def test_an_output_array_is_shared_and_released():
    a = np.ones(3)
    OUTPUT[:] = 1, a
    count = sys.getrefcount(a)
    assert take_output()[1] is a
    assert sys.getrefcount(a) == count


def test_changes_that_would_be_lost_are_errors():
    @njit
    def grow(items):
        with objmode():
            items[0].append(1)

    @njit
    def write():
        table = TABLE
        with objmode():
            table[0] = 1

    with pytest.raises(TypeError, match="changed its copy of 'items'"):
        grow([[1]])
    with pytest.raises(ValueError, match="read-only"):
        write()


@pytest.mark.filterwarnings("error")
def test_threads():
    def f(n):
        total = 0
        for i in prange(n):
            with objmode(digits="i8[:]"):
                digits = np.array(list(map(int, str(i))))
            total += digits.sum()
        return total

    check(f, (300,), parallel=True)
    compiled, results = njit(f, nogil=True), []
    threads = [threading.Thread(target=lambda: results.append(compiled(300))) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [f(300)] * 3


def undeclared(x):
    with objmode():
        y = x
    return y


def through_nonlocal(x):
    with objmode():

        def change():
            nonlocal x
            x = 2

        change()
    return x


def returns(x):
    with objmode():
        return x


def breaks(x):
    for _ in range(x):
        with objmode():
            if x:
                break


def misspelt(x):
    with objmode(z="int64"):
        pass


def bad_type(x):
    with objmode(x="floot"):
        pass


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (undeclared, "'y' is assigned in an objmode block and read after it"),
        (through_nonlocal, "'x' is assigned in an objmode block"),
        (returns, "cannot be left by return"),
        (breaks, "cannot be left by return"),
        (misspelt, "declares 'z', which is no variable"),
        (bad_type, "floot"),
    ],
)
def test_refusals(function, message):
    with pytest.raises(TypingError, match=message):
        njit(function)(1)


def test_forceobj():
    interpreted = jit(forceobj=True, looplift=False)(lambda x: fractions.Fraction(x, 3))
    assert interpreted(x=2) == interpreted.py_func(2) == fractions.Fraction(2, 3)
    assert pickle.loads(pickle.dumps(interpreted))(3) == 1
    with pytest.raises(TypingError, match="with objmode"):
        njit(lambda: interpreted(1))()
    with pytest.raises(ValueError, match="contradict"):
        jit(forceobj=True, nopython=True)
