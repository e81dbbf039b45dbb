"""Structured arrays and their elements, against NumPy."""

import gc
import pickle

import numpy as np
import pytest
from oracle import outcome

import mulga
from mulga import TypingError, njit, prange, types

POINT = np.dtype([("x", "f4"), ("y", "f4")])
FIELDS = [("id", "i2"), ("mass", "f8"), ("at", POINT), ("grid", "i4", (2, 3)), ("name", "S5")]
PACKED = np.dtype([*FIELDS, ("born", "M8[D]"), ("ok", "?")])
ALIGNED = np.dtype(PACKED.descr, align=True)
SWAPPED = PACKED.newbyteorder()
LARGE = np.dtype([("flag", "u1"), ("values", "f8", 40)], align=True)
TABLE = np.array([(1, 2), (3, 4)], POINT)
ORIGIN = TABLE[1]
LAYOUTS = pytest.mark.parametrize("dtype", [PACKED, ALIGNED, SWAPPED], ids=["packed", "C", "swap"])


def bodies(dtype=PACKED):
    grid = np.arange(6).reshape(2, 3)
    rows = [(i, i / 2, (i, -i), grid * i, f"b{i}", 100 * i, i % 2) for i in range(6)]
    return np.array(rows, dtype)


def points():
    return np.array([(i, 10 * i) for i in range(6)], POINT)


def assert_identical(got, want):
    if isinstance(want, tuple):
        assert len(got) == len(want)
        for pair in zip(got, want):
            assert_identical(*pair)
    elif isinstance(want, Exception):
        assert isinstance(got, type(want)), (got, want)
    elif isinstance(got, Exception):
        raise got
    else:
        np.testing.assert_array_equal(got, want, strict=isinstance(want, (np.ndarray, np.void)))


def check(function, *makers):
    """Each maker gives a fresh tuple of arguments, which must also end up alike."""
    compiled = njit(function)
    for make in makers:
        assert_identical(outcome(compiled, *make()), outcome(function, *make()))


@LAYOUTS
def test_reading_fields(dtype):
    def read(a):
        r = a[3]
        of_record = r.id, r["mass"], r.at.y, r.grid, r.grid[1, 2], r.name, r.born, r.ok, r[1]
        return (*of_record, len(r), a.mass, a["at"]["x"], a.grid[:, 1], a.name, a[::-2].born)

    check(read, lambda: (bodies(dtype).view(np.recarray),))


@LAYOUTS
def test_writing_fields(dtype):
    def write(a):
        for r in a:
            r["mass"] += r["id"]
            r["grid"][0, 1] = 9
        a[0]["at"] = (7, 8)
        a[1]["grid"] = 5
        a[2]["name"] = "longer"
        a[3]["name"] = a[4]["name"]
        a[4][0] = -1
        a["ok"] = True
        a["at"]["y"][1:] *= 2

    check(write, lambda: (bodies(dtype),))


def test_writing_by_attribute():
    def write(a):
        a[0].mass = 4
        a[1].at.x += 2
        a[2].grid = a[3].grid
        a.id = a.id[::-1]
        for r in a:
            r.born += np.timedelta64(1, "D")

    check(write, lambda: (bodies().view(np.recarray),))


def test_unpacking_and_lists():
    def gather(a):
        total = 0.0
        for x, y in a:
            total += x * y
        chosen = [r for r in a if r["x"] > 2]
        chosen[0]["y"] = -1
        return total, np.array(chosen), chosen[1]

    check(gather, lambda: (points(),))


def test_a_string_is_a_value_and_a_record_a_reference():
    def read_then_write(a):
        record, name, copy = a[1], a[1]["name"], a[1].copy()
        a[1] = a[2]
        return record, name, copy

    check(read_then_write, lambda: (bodies(),))


def test_records_cross_the_boundary_as_references():
    @njit
    def bump(r):
        r["mass"] += 1
        return r, r["grid"]

    a = bodies()
    record, grid = bump(a[2])
    record["id"] = grid[0, 0] = 77
    assert (a[2]["mass"], a[2]["id"], a[2]["grid"][0, 0]) == (2, 77, 77)
    record, grid = bump(pickle.loads(pickle.dumps(a[1])))
    made = njit(lambda: np.ones(3, POINT)[2])()
    gc.collect()
    assert (record["mass"], grid[1, 2], made.item()) == (1.5, 5, (1, 1))


def test_views_of_a_recarray_are_recarrays():
    part, record = njit(lambda a: (a[1:], a[2]))(points().view(np.recarray))
    assert (part.x[0], record.y) == (1, 20)


def test_read_only_records_and_globals():
    def write(r):
        r["x"] = 1

    a = points()
    a.flags.writeable = False
    for target in (a, a[0]):
        with pytest.raises(ValueError, match="read-only"):
            njit(write)(target)
    with pytest.raises(TypingError, match="global"):
        njit(lambda: write(ORIGIN))()
    check(lambda: (TABLE, TABLE[0]["y"], ORIGIN, ORIGIN["x"]), tuple)


def test_assignment():
    def assign(a, other):
        a[0] = a[5]
        a[1] = (1.5, 2)
        a[2] = 3
        a[3:] = a[2:-1]
        a[::-1] = a
        a[4:] = (8, 9)
        a[:2] = other[1:3]
        a[3] = other[0]

    check(assign, lambda: (points(), np.ones(3, "i2,>f8")))


def test_assignment_leaves_the_gaps_between_fields():
    def assign(part):
        part[0] = part[1]
        part[2:4] = part[4:]

    got, want = bodies(), bodies()
    njit(assign)(got[["id", "at", "ok"]])
    assign(want[["id", "at", "ok"]])
    assert_identical(got, want)


def test_bad_assignments():
    def assign(a, value):
        a[:2] = value

    check(assign, lambda: (points(), (1, 2, 3)), lambda: (points(), points()))
    for target, value in ((points(), bodies()[:2]), (np.zeros(2), points()[:2])):
        with pytest.raises(TypingError):
            njit(assign)(target, value)


@pytest.mark.parametrize("dtype", [PACKED, LARGE], ids=["packed", "large"])
def test_creating_copying_and_joining(dtype):
    def build(a):
        made = np.zeros(2, a.dtype), np.zeros_like(a), np.full(2, a[1]), np.array((a[2], a[0]))
        return (
            *made,
            a.copy(),
            a[::-2].copy(),
            np.concatenate((a, a[1:3])),
            a.reshape(2, 3).T.copy(),
        )

    def filled():
        return (np.arange(6 * dtype.itemsize).astype("u1") % 2).view(dtype)

    check(build, lambda: (filled(),))


def test_arrays_from_tuples():
    def make(n):
        rows = [(i, i / 2) for i in range(n)]
        literal = np.array([(n, 2), (3, 4.5)], POINT), np.array([[1, n], [3, 4]], dtype=POINT)
        return (*literal, np.array((n, 2), POINT), np.array(rows, POINT))

    check(make, lambda: (3,), lambda: (0,))


def test_assigning_lists():
    def assign(a):
        a[:2] = [1, 2]
        a[2:4] = [(3, 4), a[5]]
        a[4:] = [(i, 9) for i in range(len(a) - 4)]
        a["x"][:2] = [7, 8]
        a["y"] = [6, 5, 4, 3, 2, 1]

    check(assign, lambda: (points(),))


@pytest.mark.parametrize("dtype", [PACKED, ALIGNED], ids=["packed", "C"])
def test_index_arrays_and_masks(dtype):
    def pick(a, i):
        read = a[i], a[a["ok"]], a.reshape(2, 3)[:, i % 3], a.reshape(2, 3)[i % 2, i % 3]
        a[i] = a[:3]
        a[a["id"] == 2] = a[0]
        a["mass"][a["ok"]] = -1
        return read

    calls = [lambda i=i: (bodies(dtype), np.array(i)) for i in ([4, -1, 4], [0, 6, 1])]
    check(pick, *calls)


def test_comparison():
    def compare(a):
        return a == a[2], a[1] != a[1], a[:3] == a[2::-1]

    check(compare, lambda: (bodies(),))


def test_records_where_paths_meet_and_in_parallel():
    def heaviest(a):
        best = a[0]
        for r in a:
            if r["mass"] > best["mass"]:
                best = r
        return best

    @njit(parallel=True)
    def move(a):
        for i in prange(len(a)):
            a[i]["x"] += a[i]["y"] + i

    check(heaviest, lambda: (bodies(),))
    a = np.ones(100_000, POINT)
    move(a)
    np.testing.assert_array_equal(a["x"], np.arange(100_000) + 2)


def test_titles_and_loops_over_names():
    def total(r):
        result = r["first"]
        for name in mulga.literal_unroll(("a", "b")):
            result += r[name]
        return result

    check(total, lambda: (np.array([(1, 2.5)], [(("first", "a"), "i4"), ("b", "f8")])[0],))


def test_dispatch_tells_layouts_and_names_apart():
    read = njit(lambda a: a[0]["x"])
    a = np.array([(1, 2)], [("x", "f4"), ("y", "f4")])
    assert (read(a), read(a.view([("y", "f4"), ("x", "f4")])), read(a)) == (1, 2, 1)
    a.dtype.names = ("y", "x")
    assert read(a) == 2
    assert len(read.signatures) == 2


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a: a[0]["z"], "no field of name 'z'"),
        (lambda a: a.z, "no attribute 'z'"),
        (lambda a: np.insert(a, 0, [1, 2]), "make an array"),
        (lambda a: np.ascontiguousarray([(1, 2)], POINT), "make an array"),
        (lambda a: a + a, "not supported"),
        (lambda a: np.sum(a), "not supported"),
        (lambda a: a[0] == 1, "cannot be compared"),
    ],
)
def test_refusals(function, message):
    with pytest.raises(TypingError, match=message):
        njit(function)(points())


def test_fields_of_objects_are_refused():
    with pytest.raises(TypingError, match="dtype"):
        njit(lambda a: a[0])(np.zeros(1, "i4,O"))


def test_types_and_signatures():
    record = mulga.from_dtype(PACKED)
    assert record == mulga.typeof(bodies()[0]) == pickle.loads(pickle.dumps(record))
    assert record.typeof("grid") == types.NestedArray(types.int32, (2, 3))
    assert (record.offset("mass"), record.size, record.dtype) == (2, PACKED.itemsize, PACKED)
    assert types.Record.make_c_struct(record.members) == mulga.from_dtype(ALIGNED)
    mass = njit(types.float64(record[:], record))(lambda a, r: a[1].mass + r.mass)
    assert mass(bodies().view(np.recarray), bodies()[2]) == 1.5
