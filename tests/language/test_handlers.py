"""`try`, `except`, `else` and `finally`, and what they do with exception objects."""

import signal
import traceback

import numpy as np
import pytest
from oracle import check, outcome

from mulga import cuda, njit, prange, vectorize
from mulga.errors import TypingError

A = np.arange(5.0)


class Failure(Exception):
    pass


class SubFailure(Failure, KeyError):
    pass


class Described(Exception):
    def __init__(self, code):
        super().__init__(f"code {code}")
        self.code = code


def fail_with(kind, a):
    if kind == 0:
        return a[7]
    if kind == 1:
        return 1.0 / (kind - 1)
    if kind == 2:
        raise SubFailure(kind)
    if kind == 3:
        return (a + a[1:])[0]
    if kind == 4:
        return np.ones(kind << 44)[0]
    if kind == 5:
        raise KeyboardInterrupt
    if kind == 6:
        raise RuntimeError(f"kind {kind}")
    return a[0]


KINDS = [(kind, A) for kind in range(8)]


def test_clauses_are_tried_in_order():
    def f(kind, a):
        steps = 0
        try:
            a[1] = fail_with(kind, a)
        except (ZeroDivisionError, ValueError, MemoryError):
            steps += 1
        except Failure:
            steps += 2
        except LookupError:
            steps += 3
        except Exception:
            steps += 4
        except BaseException:
            steps += 5
        else:
            steps += 6
        finally:
            steps += 10
        return steps

    check(f, *KINDS)


def test_handler_sees_the_variables_and_stores_of_the_failure():
    def f(a, b, n):
        total = 0
        made = np.zeros(n)
        try:
            for i in range(n):
                made[i] = 1.0 / float(b[i])
                total += a[i]
                a[i] = -1
        except (IndexError, ZeroDivisionError):
            return total, i, made
        return total, -1, made

    long = np.arange(2000.0)
    check(f, (A, A + 1, 5), (A, A + 1, 9), (A, A - 3, 5), (long, long - 1500, 2000))


def test_strip_that_fails_is_undone_in_a_new_array():
    def f(b):
        made = np.zeros(len(b))
        try:
            for i in range(len(b)):
                made[i] = 1.0 / float(b[i])
        except ZeroDivisionError:
            pass
        return made

    check(f, (np.arange(2000.0) - 700,))


def test_fusion_keeps_what_a_handler_sees():
    def f(a, i):
        before = a * 2
        kept = a + 3
        target = np.zeros(5)
        try:
            a += 1
            target[:] = a * a
            lost = kept * 2
            a[i] = lost[0]
            target[:] = 2
            raise Failure
        except IndexError:
            return before + 1, kept, target
        except Failure:
            return before - 1, kept, target

    check(f, (A, 0), (A, 9))


def test_leaving_through_finally():
    def f(a, stop):
        log = [0]
        for i in range(8):
            try:
                try:
                    if i == stop:
                        break
                    if i % 2:
                        continue
                    if a[i] == stop:
                        return log
                finally:
                    log.append(i)
            except IndexError:
                log.append(-i)
                continue
            log.append(100)
        return log

    check(f, (A, 1), (A, 2.0), (A * 3, 6), (A, 20))


def test_return_from_a_try_in_a_loop():
    def f(a, b):
        for i in range(len(b)):
            try:
                return float(a[i + 2]) / float(b[i])
            except ZeroDivisionError:
                continue
        return -1.0

    check(f, (A, A), (A, A * 0), (A, A[:1]))


def test_comprehension_in_a_try_leaves_its_variable_alone():
    def f(a, n):
        i = -1
        try:
            found = [a[i] * j for i in range(n) for j in map(abs, (1, -2))]
        except IndexError:
            return i, [0.0]
        return i, found

    check(f, (A, 3), (A, 9))


def test_name_is_unbound_after_its_clause():
    def f(x):
        e = 1
        try:
            1 / x
        except ZeroDivisionError as e:  # noqa: F841
            pass
        return e is None

    check(f, (1,), (0,))


def test_recursion():
    def depth(n):
        held = np.ones(n % 3 + 40)
        try:
            return depth(n + 1) + held[0]
        finally:
            held[0] = 2

    @njit
    def f():
        try:
            return depth(0)
        except RecursionError:
            return -1.0

    assert f() == -1.0


def test_arguments():
    def f(kind, a):
        try:
            if kind == 0:
                raise Failure(1, a * 2)
            if kind == 1:
                raise SubFailure(kind + 5, a)
            raise ValueError(2.5)
        except Failure as e:
            return e.args

    def through_call(kind, a):
        try:
            fail_with(kind, a)
        except KeyError as e:
            return e.args[0]
        return -1

    check(f, *KINDS[:3])
    check(through_call, (2, A), (7, A), (0, A))


def test_text_and_class(capsys):
    def f(kind, a):
        try:
            if kind == 7:
                raise Described(kind)
            fail_with(kind, a)
        except Exception as e:
            print(e, type(e).__name__, f"<{e}> {e!r}", isinstance(e, KeyError))
            return str(e), repr(e), type(e) is IndexError

    for kind in (2, 6, 7):
        want = f(kind, A), capsys.readouterr()
        assert (njit(f)(kind, A), capsys.readouterr()) == want


def test_message_of_a_check_is_its_argument():
    def f(a):
        try:
            a[9] = 0
        except IndexError as e:
            return e.args

    check(f, (A,))


def test_exceptions_in_variables():
    def f(kind, a):
        found = None
        try:
            fail_with(kind, a)
        except Exception as e:
            found = e
        if kind == 7:
            found = Failure(a, [kind])
        return found

    compiled = check(f, (0, A), (2, A), (8, A))
    assert compiled(7, A).args[0] is A


def _lines(error):
    return [(f.name, f.lineno) for f in traceback.extract_tb(error.__traceback__)][1:]


def _history(error):
    if error is None:
        return None
    links = _history(error.__cause__), _history(error.__context__)
    return type(error), _lines(error), error.__suppress_context__, links


def test_tracebacks_and_chains():
    def middle(how, a):
        try:
            return fail_with(0, a)
        except IndexError as e:
            if how == 0:
                raise
            if how == 1:
                raise e
            if how == 2:
                raise Failure(how) from e
            if how == 3:
                raise Failure from None
            if how == 4:
                raise Failure from SubFailure(how)
            return fail_with(1, a)
        finally:
            a[0] = 1

    def f(how, a):
        return middle(how, a)

    compiled = njit(f)
    for how in range(6):
        got, want = (outcome(g, how, A.copy())[0] for g in (compiled, f))
        assert _history(got) == _history(want)


def test_bare_raise_outside_a_handler():
    def f():
        raise

    check(f)


def test_handlers_in_and_around_a_parallel_loop(recwarn):
    def f(a, b, limit):
        total = 0.0
        try:
            for i in prange(len(a)):
                try:
                    total += float(a[i]) / float(b[i])
                except ZeroDivisionError:
                    total += 100.0
                if i >= limit:
                    raise Failure(np.ones(2))
        except (Failure, IndexError):
            return -1.0
        return total

    a = np.arange(4000.0)
    b = a % 2
    check(f, (a, b, 4000), (a, b, 100), (a, b[:3000], 4000), parallel=True)
    assert not recwarn


def test_inner_functions_and_generators():
    def items(a):
        for i in range(7):
            try:
                yield a[i]
            except IndexError as e:
                yield -1.0 * len(str(e))

    def f(a, n):
        count = 0

        def step(i):
            nonlocal count
            count += 1
            return a[i]

        try:
            total = sum(step(i) for i in range(n))
        except IndexError:
            total = -1.0
        return count, total, list(items(a))

    check(f, (A, 3), (A, 9))


def test_handler_in_a_ufunc():
    def f(x):
        try:
            if x < 0:
                raise Failure(x)
        except Failure as e:
            return -e.args[0]
        return x * 2

    a = np.arange(-50.0, 50.0)
    np.testing.assert_array_equal(vectorize(f)(a), [f(x) for x in a])


def test_strings_as_arguments():
    def f(name, n):
        try:
            if n:
                raise ValueError(name * n + "é")
            raise ValueError("constant")
        except ValueError as e:
            text = str(e)
            text += "!"
            return e.args[0], text

    check(f, ("ab", 0), ("ab", 2))


def test_failing_print_is_caught(monkeypatch):
    class Full:
        def write(self, text):
            raise OSError("full")

    def f():
        try:
            print("x")
        except OSError as e:
            return e

    compiled = njit(f)
    monkeypatch.setattr("sys.stdout", Full())
    assert compiled().args == ("full",)


def test_interrupt_reaches_only_the_handlers_that_name_it():
    def counts(n):
        s = done = 0
        try:
            try:
                for i in range(n):
                    s += i & 3
                    done = i + 1
            except Exception:
                return False
        except KeyboardInterrupt:
            return done > 0 and s == 6 * (done // 4) + (0, 0, 1, 3)[done % 4]
        return False

    def spins(n):
        x = 1.0
        try:
            while n > 1 and x > 0:
                x = np.sqrt(x + 2.0)
        except:  # noqa: E722
            return x == 2.0
        return False

    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for compiled in map(njit, (counts, spins)):
            assert not compiled(1)
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            assert compiled(2**62)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def test_refusals():
    def catches_number(a):
        try:
            return a[9]
        except 3:  # noqa: B030
            return 0.0

    def reads_attribute(a):
        try:
            raise Described(a[0])
        except Described as e:
            return e.code

    def kernel(a):
        try:
            a[9] = 1
        except IndexError:
            a[0] = 1

    with pytest.raises(TypingError, match="cannot catch int64"):
        njit(catches_number)(A)
    with pytest.raises(TypingError, match="cannot read the attribute 'code'"):
        njit(reads_attribute)(A)
    with pytest.raises(TypingError, match="a kernel cannot catch"):
        cuda.jit(kernel)[1, 1](A.copy())
