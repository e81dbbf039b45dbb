"""datetime64 and timedelta64, against NumPy."""

import datetime
import operator
import pickle

import numpy as np
import pytest
from oracle import outcome

import mulga
from mulga import TypingError, njit, types

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

NAT = np.iinfo(np.int64).min
D, T = np.datetime64, np.timedelta64
EPOCH = D("2001-02-03")
HOLIDAYS = np.array(["2020-01-01", "NaT", "2020-12-25"], "M8[D]")


def times(dtype, counts=(0, 7, -7, 1, -1, 400, -1461, NAT, 59)):
    return np.array(counts, np.int64).astype(dtype)


def assert_identical(got, want):
    """Unlike `==`, this tells units apart and takes NaT as equal to itself."""
    if isinstance(want, tuple):
        assert len(got) == len(want)
        for pair in zip(got, want):
            assert_identical(*pair)
    elif isinstance(want, Exception):
        assert isinstance(got, type(want)), (got, want)
    elif isinstance(got, Exception):
        raise got
    else:
        np.testing.assert_array_equal(got, want, strict=True)


def check(function, *calls):
    compiled = njit(function)
    for args in calls or [()]:
        assert_identical(outcome(compiled, *args)[0], outcome(function, *args)[0])


def test_values_keep_their_units_and_identity():
    same = njit(lambda x: x)
    for unit in ("Y", "W", "as", "25ms"):
        for value in (D(5, unit), T(-5, unit), D("NaT", unit)):
            assert_identical(same(value), value)
    for array in (times("M8[s]"), times("M8[ms]"), times("m8[s]"), times(">m8[s]")):
        assert same(array) is array


def test_globals_and_constructors():
    def make(n, t):
        constants = EPOCH, HOLIDAYS[2], HOLIDAYS, D("2020-03"), D(datetime.date.max), T(3, "h")
        return (*constants, D("NaT"), D(n, "D"), T(n, ("s", 10)), T(t, "m"), D(EPOCH + t, "M"))

    check(make, (3, T(-61, "s")))


@pytest.mark.parametrize("kind", "Mm")
def test_conversions_between_all_units(kind):
    units = ("Y", "M", "3M", "W", "D", "h", "m", "s", "25ms", "us")
    dtypes = tuple(np.dtype(f"{kind}8[{unit}]") for unit in units)

    @njit
    def convert(x, out):
        i = 0
        for dtype in dtypes:
            out[i] = x.astype(dtype).view(np.int64)
            i += 1

    counts = [NAT, *range(-62, 62), *np.random.default_rng(0).integers(-200_000, 200_000, 300)]
    got = np.empty(len(units), np.int64)
    for source in dtypes:
        values = times(source, counts)
        for value, want in zip(values, np.array([values.astype(d).view("i8") for d in dtypes]).T):
            convert(value, got)
            assert got.tolist() == want.tolist(), value


def test_every_day_of_eight_centuries_has_its_month():
    days = np.arange(-150_000, 150_000).astype("M8[D]")
    check(lambda a: (a.astype("M8[M]"), a.astype("M8[M]").astype("M8[D]")), (days,))


def test_conversions_to_and_from_numbers():
    def convert(a, i, x):
        return a.astype(np.int64), a.astype(float), i.astype(a.dtype), x.astype("m8[s]")

    check(convert, (times(">M8[ns]"), np.arange(3, dtype="i4"), np.array([1.9, -1.9, np.nan])))
    check(lambda a: (a.astype("M8"), np.int64(a[1]), a.view("i8")), (times("M8[h]"),))


def test_arithmetic():
    def compute(d, s, t):
        linear = d + t, t + d, d - t, d - d, s + t, s - t, d + 1, -t, +t, abs(t)
        return (*linear, t * 3, 0.5 * t, t / 2, t // -2, t / 0, t / 0.3, s / t, s // t, s % t)

    d, s, t = times("M8[M]"), times("m8[h]")[::-1], times("m8[m]")
    check(compute, (d, s, t), *zip(d, s, t), (d[1], s[0], t[0]))
    check(lambda s, t: divmod(s, t), (s[:, None], t))


def test_comparisons_and_predicates():
    def compare(x, y):
        extremes = np.minimum(x, y), np.maximum(x, y), np.fmin(x, y), np.fmax(x, y)
        return (x == y, x != y, x < y, x <= y, x > y, x >= y, np.isnat(x), *extremes)

    x, y = times("M8[Y]"), times("M8[D]")
    check(compare, *[(a, b) for a in x for b in y])
    check(lambda x, y: (x < y, np.maximum(x, y)), (x[:, None], y))
    check(lambda t: (np.sign(t), np.isfinite(t), t > 0, bool(t)), *zip(times("m8[s]")))


def test_updates_in_place():
    def update(a, t):
        a = a.copy()
        a += t
        a[1:] -= t[:-1]
        a[0] = D("2020-01-01")
        a[1] = "NaT"
        a[2:4] = 5
        np.add(a, t, out=a)
        return a

    check(update, (times("M8[s]"), times("m8[m]")))


@pytest.mark.parametrize(
    ("operation", "x", "y"),
    [
        (operator.add, T(2**62, "s"), T(2**62, "s")),
        (operator.sub, times("M8[s]", [-(2**62)]), D(2**62 + 1, "s")),
        (operator.mul, T(2**62, "s"), 4),
        (operator.lt, D("3000-01-01"), D(1, "ns")),
    ],
)
def test_overflow_raises(operation, x, y):
    with pytest.raises(OverflowError):
        njit(lambda x, y: operation(x, y))(x, y)


@pytest.mark.parametrize(
    "function",
    [
        lambda d, t: d + d,
        lambda d, t: d + T(1, "Y"),
        lambda d, t: t + 1.5,
        lambda d, t: np.sqrt(t),
        lambda d, t: np.var(t),
        lambda d, t: np.sum(d),
        lambda d, t: d[0] if len(d) else 1.0,
        lambda d, t: t[0] if len(d) else T(1, "Y"),
        lambda d, t: d.fill(t[0]),
        lambda d, t: d[t[0]],
    ],
)
def test_what_has_no_meaning_is_refused(function):
    with pytest.raises(TypingError):
        njit(function)(times("M8[D]"), times("m8[D]"))


def test_units_join_where_paths_meet():
    @njit
    def total(steps, start):
        for step in steps:
            start = start + step
        return start

    assert_identical(total(times("m8[h]", [1, 2]), D("2020-02")), D("2020-02-01T03"))
    assert_identical(total(times("m8[h]", []), D("2020-02")), D("2020-02-01T00"))
    assert_identical(total(times("m8[4s]", [1]), T(1, "6s")), T(5, "2s"))


def test_creation():
    def create(a):
        filled = np.zeros(2, "m8[s]"), np.ones_like(a), np.full(2, EPOCH), np.full(2, a[1], "M8[s]")
        parsed = np.array(("2020-01", "NaT", "2021-02-03"), "M8")
        return (*filled, parsed, np.array((EPOCH, a[1])), np.concatenate((a, HOLIDAYS)))

    check(create, (times("M8[h]"),))


def test_arange():
    check(
        lambda a, b, step: np.arange(a, b, step),
        (D("2020-01"), D("2020-03-01"), T(1, "W")),
        (D("2020-01"), D("2019-11-01"), T(-1, "W")),
        (D("2020-01"), D("NaT", "D"), T(1, "W")),
        (D("2020-01"), D("2020-03-01"), T(0, "W")),
        (EPOCH, T(50, "h"), 7),
        (T(1, "m"), T(100, "s"), None),
    )
    check(lambda: (np.arange(T(3, "s")), np.arange("2020-01", "2020-02", dtype="M8[D]")))


def test_selection():
    def choose(a, b):
        return np.where(a > b, a, b), np.clip(a, b[1], None), a.clip(b[2], b[1])

    check(choose, (times("M8[h]"), times("M8[m]")))


def test_index_arrays_and_masks():
    def pick(a, t, i):
        a = a.copy()
        read = a[i], a[a > a[0]], (a - a[1])[~np.isnat(a)] / t, np.nonzero(a)
        a[i] = a[:3] + t
        a[np.isnat(a)] = EPOCH
        a[a < a[0]] += t
        return (*read, a)

    check(pick, (times("M8[m]"), T(2, "h"), np.array([4, -1, 0])))


def test_reductions():
    def reduce(t, axis):
        extremes = t.min(axis), np.max(t, axis), t.argmin(axis), t.argmax(axis), np.ptp(t, axis)
        totals = t.sum(axis), np.mean(t, axis), t.cumsum(axis)
        return (*extremes, *totals, np.nanmin(t, axis), np.nanmax(t, axis))

    t = times("m8[s]").reshape(3, 3)
    check(reduce, (t, 0), (t, -1), (t, None), (t[:2], None), (t, 2), (t[:0], 0))
    check(lambda t: (t.sum(), t.mean(), t.cumsum()), (times(">m8[s]", []),))
    with pytest.raises(OverflowError):
        njit(lambda t: t.sum())(times("m8[s]", [2**62] * 3))


def test_median():
    t = times("m8[s]").reshape(3, 3)
    calls = (t, 1), (t[:2], 0), (t[:2], None), (t, None), (t[:0], 0)
    check(lambda t, axis: (np.median(t, axis), np.median(t, axis, keepdims=True)), *calls)


def test_general_functions():
    def use(a):
        ordered = np.sort(a)
        return np.diff(a), ordered, np.searchsorted(ordered, a), np.unique(a), max(a), a[1] in a

    check(use, (times("M8[D]"),))
    check(lambda t: (int(t), float(t)), (T(-4, "ns"),), (T("NaT", "ns"),))


def test_types_and_signatures():
    assert mulga.typeof(times("M8[25ms]")) == types.NPDatetime("25ms")[::1]
    assert mulga.from_dtype(np.dtype("m8")) == types.NPTimedelta("")
    assert pickle.loads(pickle.dumps(types.NPDatetime("D"))).unit == "D"
    later = njit("NPDatetime('s')(NPDatetime('h'), NPTimedelta('m')[:])")(lambda d, t: d + t[1])
    assert_identical(later(EPOCH, times("m8[m]")), D("2001-02-03T00:07:00"))
    with pytest.raises(TypeError):
        later(D(1, "ns"), times("m8[m]"))
