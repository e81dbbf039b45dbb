"""The pieces that language_writer.py makes programs of.

In a template, `<int>` is any expression of that type, `<$int>` a variable, and `<int x>` an
expression that may use `x`. Stored integers are reduced, and joined sequences cut, so that nothing
overflows or grows exponentially. Nothing depends on the order of a set.
"""

#: The parameters and the local variables of each type, and what the latter start as.
VARIABLES = {
    "int": (("n", "m"), {"k": "1", "c": "n + 1"}),
    "float": ((), {"y": "0.5", "z": "n / 4"}),
    "str": (("s",), {"t": "'a,b'", "u": "s + 'é'"}),
    "array": (("a", "b"), {"v": "a * 2", "e": "b[1:]"}),
    "ints": (("xs", "ys"), {"zs": "[3, n]", "ws": "[]; ws.append(m)"}),
    "rows": (("rows",), {"grid": "[[1], [n, 2]]"}),
    "words": (("words",), {"parts": "['p', 'q']"}),
    "arrays": ((), {"stack": "[np.arange(4)]"}),
    "table": (("table",), {"counts": "{1: 2}", "marks": "{n: m, 0: 5}"}),
    "groups": (("groups",), {"index": "{'a': [1]}"}),
    "set": (("seen",), {"bag": "{1, n}"}),
    "pair": (("pair",), {"link": "Pair(n, 'x')"}),
    "box": (("box",), {"crate": "Box(m, 'c', np.arange(5))"}),
    "boxes": ((), {"shelf": "[Box(n, 'd', np.arange(3))]"}),
    "mixed": ((), {"both": "(n, [m], 'x')"}),
    "function": ((), {"step": "lambda j: j + k"}),
    "functions": ((), {"steps": "[checked]"}),
    "iterator": ((), {"stream": "iter([n, m, 4])"}),
    "nested": ((), {"tree": "{(1, 'a'): {2: 'b'}}"}),
    "maybe": ((), {"found": "None if n > 2 else str(n)"}),
}

#: The types of the names that comprehensions and lambdas bind.
BOUND = {"x": "int", "w": "str", "r": "ints", "o": "box"}

#: What only exists as an expression, and the type of variables that it needs, if any.
DERIVED = {"bool": "int", "small": "int", "at": "int", "iterable": "int", "slice": "int"}

CONSTANTS = {
    "int": ("0", "1", "2", "3", "-1", "7"),
    "at": ("0", "0", "1", "-1", "<$int>", "<$int>"),
    "small": ("<$int>", "2", "5"),
    "slice": ("1:", ":2", "::-1", ":"),
    "bool": ("<$int> > 1", "<$int> % 2 == 0", "<$int> != <$int>"),
    "iterable": ("range(3)", "range(<$int> % 6)", "<$ints>", "(<$int>, 4)"),
    "str": ("''", "'a'", "'b,a'", "' 12'", "'λx'", "'😀'"),
    "float": ("1.5", "-0.25"),
}

EXPRESSIONS = {
    "at": """
        0 | -1 | <$int> | <$int> | <$int> - 1 | <$int> + 1 | <int> % 3 | <int> % 5 - 2 | <int>
    """,
    "small": "<$int> | <int> % 23 - 4 | <int> % 7",
    "slice": "<at>: | :<at> | <at>:<at> | ::-1 | ::2 | <at>::-2 | ::<at> | :",
    "int": """
        (<int> + <int>) | (<int> - <int>) | (<int> * 3) | (<int> // <int>) | (<int> % <int>)
        min(<int>, <int>) | abs(<int>) | (<int> if <bool> else <int>) | (<int> or <int>)
        int(<bool>) | sum(<iterable>) | max(<iterable>) | min(<iterable>, default=<int>)
        next(iter(<iterable>), <int>) | checked(<int>) | descend(<int> % 5, <ints>)
        max(<iterable>, key=lambda x: <int x>) | (lambda x: <int x>)(<int>)
        reduce(lambda j, x: (j + <int x>) % 97, <iterable>, 0) | (<int>, <int>, 4)[<at>]
        int(<float> % 50.0) | len(<str>) | ord(<str>[<at>]) % 50 | <str>.find(<str>)
        int(<str>[:3]) | <str>.count(<str>) | <str>.index(<str>)
        int(<array>[<at>]) | int(<$array>[<at>]) | int(<array>.sum()) | int(<array>.max())
        len(<array>) | int((<array> * <array>).sum()) | fetch(<array>, <at>)
        <ints>[<at>] | <$ints>[<at>] | len(<ints>) | <ints>.index(<int>) | <ints>.count(<int>)
        len(<rows>) | len(<words>) | len(<arrays>) | len(<groups>) | len(<set>) | sum(<set>)
        <table>[<at>] | <table>.get(<int>, <int>) | len(<table>) | max(<set>)
        <mixed>[0] | <function>(<small>) | <functions>[<at>](<small>) | len(<nested>)
        <nested>[<int> % 2, <str>[:1]].get(<int>, 'ab').count('b') | apply(<function>, <int> % 3)
        <pair>.n | <pair>[0] | <box>.n | <box>.double | <box>[<at>] | len(<box>)
    """,
    "bool": """
        <int> < <int> | <int> == <int> | 0 <= <int> < <int> | (not <bool>)
        (<bool> and <bool>) | (<bool> or <bool>) | <int> in <iterable> | <float> < <float>
        any(<bool x> for x in <iterable>) | all(<bool x> for x in <iterable>)
        <str> == <str> | <str> < <str> | <str> in <str> | <str>.startswith(<str>) | bool(<str>)
        <str>.isdigit() | <str> in <words> | <str> in <groups> | bool((<array> > <int>).any())
        <ints> == <ints> | <ints> < <ints> | <$ints> is <$ints> | bool(<ints>) | <ints> in <rows>
        <int> in <table> | <table> == <table> | <int> in <set> | <set> <= <set>
        <pair> == <pair> | <pair> < <pair> | <$box> is <box> | <$maybe> is None
        <maybe> == <str>
    """,
    "float": """
        (<float> + <float>) | (<float> * 0.5) | (<int> / <int>) | float(<int>)
        max(<float>, <float>) | (<float> if <bool> else <float>)
    """,
    "iterable": """
        range(<int> % 6) | range(<int> % 9, -1, -2) | <ints> | <$ints> | reversed(<ints>)
        (<int x> for x in <iterable>) | (<int x> for x in <iterable> if <bool x>)
        (j + x for j in <iterable> for x in range(j % 3)) | map(lambda x: <int x>, <iterable>)
        filter(lambda x: <bool x>, <iterable>) | (j - x for j, x in zip(<iterable>, <iterable>))
        (j + x for j, x in enumerate(<iterable>)) | countdown(<int> % 6) | doubled(<iterable>)
        (int(j) for j in <array>) | (<int w> for w in <str>) | (<int w> for w in <words>)
        (<int r> for r in <rows>) | (x for r in <rows> for x in r) | <table> | <table>.values()
        (j + x for j, x in <table>.items()) | (<int r> for r in <groups>.values())
        map(<function>, <iterable>) | (j(1) for j in <functions>) | <table>.keys()
        sorted(<set>) | <box> | (<int o> for o in <boxes>)
    """,
    "str": """
        (<str> + <str>)[:12] | (<$str> + <str>)[-9:] | <str>[<at>] | <str>[<slice>] | str(<int>)
        (<str> * (<int> % 3))[:12] | <str>.upper() | <str>.strip() | <str>.replace(<str>, 'z')[:12]
        f"{<$int>}:{<$str>}"[:12] | f"{<$str>:>4}" | ('%d-%s' % (<int>, <str>))[:12]
        (<str> if <bool> else <str>) | (<str> or <str>) | <str>.partition(<str>)[2]
        ','.join(<words>)[:12] | ''.join(<str x> for x in <iterable>)[:12] | <words>[<at>]
        max(<words>) | str(<ints>)[:12] | <pair>.s | <box>.s | (<$maybe> or <str>) | shout(<str>)
        <mixed>[2] | <nested>[1, 'a'][<at>] | str(<nested>)[-12:] | f"{<$int>}" | f"{<$ints>}"
        f"{<$table>}" | f"{<$int>}{<$ints>!r}" | f"{<$mixed>}"[:12]
        str(<table>)[:12] | str(<maybe>) | chr(97 + <int> % 400)
    """,
    "mixed": "(<small>, <ints>, <str>) | same(<mixed>) | (<mixed> if <bool> else <mixed>)",
    "function": """
        (lambda x: <small x>) | (lambda x, j=<small>: (j + <int x>) % 7) | checked | abs
        adder(<small>) | counter(<small>) | (<function> if <bool> else <function>)
    """,
    "functions": "[<function>, <function>] | [lambda j: j + x for x in <iterable>]",
    "iterator": "iter(<$ints>) | iter(<ints>)",
    "nested": "{(<small>, <str>): {<small>: <str>}} | <nested>.copy()",
    "maybe": "None | <str> | (<str> if <bool> else None) | first_long(<words>)",
    "array": """
        <array>[<slice>] | <$array>[<slice>] | (<array> + <array>) % 11 | (<$array> * 2 - <int>) % 9
        (<$array> + <$array>[::-1]) % 7 | <array>.copy() | np.arange(<int> % 9)
        np.where(<$array> > <int>, 1, <$array>) | np.cumsum(<array>) % 13 | np.sort(<array>)
        (<array> if <bool> else <array>) | np.array(<ints>, np.int64) | <arrays>[<at>] | <box>.a
    """,
    "ints": """
        [<small>, <small>] | [<small>] | <ints>[<slice>] | (<ints> + <ints>)[:9] | <ints>.copy()
        [<small>] * (<int> % 4) | [<small x> for x in <iterable>] | sorted(<ints>)
        [x % 9 for x in <iterable> if <bool x>] | list(<small x> for x in <iterable>)
        sorted(<ints>, key=lambda x: <int x>, reverse=<bool>) | (<ints> if <bool> else <ints>)
        (<ints> or <ints>) | same(<ints>) | <rows>[<at>] | <$rows>[<at>] | <groups>[<str>]
        <groups>.get(<str>, <ints>) | list(<table>) | <array>.tolist() | max(<rows>) | <box>.xs
        <mixed>[1] | [*<ints>, <small>][:9]
    """,
    "rows": """
        [<ints>, <ints>] | [<ints>] * 2 | <rows>[<slice>] | [<ints x> for x in <iterable>]
        (<rows> + <rows>)[:5] | sorted(<rows>) | list(<groups>.values())
        [<ints r> for r in <rows> if <bool r>]
    """,
    "words": """
        [<str>, <str>] | <str>.split(',') | <str>.split(<str>) | list(<str>) | <words>[<slice>]
        sorted(<words>) | [<str w> for w in <words>] | [<str x> for x in <iterable>]
        list(<groups>) | sorted(<words>, key=len) | sorted(set(<words>))
    """,
    "arrays": "[<array>, <array>] | <arrays>[<slice>] | [<array x> for x in <iterable>]",
    "table": """
        {<small>: <small>} | {<small>: <small>, <small>: <small>} | <table>.copy() | same(<table>)
        {<small x>: <small x> for x in <iterable>} | dict(zip(<ints>, <ints>))
        {**<table>, <small>: 1} | (<table> if <bool> else <table>) | dict.fromkeys(<ints>, <small>)
    """,
    "groups": """
        {<str>: <ints>} | {<str w>: <ints w> for w in <words>} | dict(<groups>)
        {<str x>: <ints x> for x in <iterable>}
    """,
    "set": """
        {<small>, <small>} | set(<ints>) | {<small x> for x in <iterable>} | (<set> & <set>)
        (<set> - <set>) | (<set> ^ <set>) | <set>.union(<ints>) | set(<table>)
    """,
    "pair": """
        Pair(<small>, <str>) | Pair(s=<str>, n=<small>) | <pair>._replace(n=<small>)
        (<pair> if <bool> else <pair>) | same(<pair>)
    """,
    "box": """
        Box(<small>, <str>, <array>) | (<box> if <bool> else <box>) | same(<box>) | <boxes>[<at>]
        (<box> + <box>)
    """,
    "boxes": "[<box>, <box>] | <boxes>[<slice>] | sorted(<boxes>, key=lambda o: <int o>)",
}

#: Expressions that change something, and so stay out of parallel loops.
EFFECTS = {
    "int": """
        <$ints>.pop() | <$ints>.pop(<at>) | <$table>.pop(<at>) | <$table>.pop(<at>, <int>)
        <$table>.setdefault(<small>, <small>) | <$table>.popitem()[1] | <box>.bump(<small>)
        rotate(<$ints>, <at>) | poke(<array>, <at>) | next(<$iterator>, -2) | sum(<$iterator>)
        wipe(<$ints>) | wipe(<$rows>) | wipe(<$words>) | wipe(<$table>) | wipe(<$groups>)
        wipe(<$arrays>) | wipe(<$boxes>) | wipe(<$nested>) | grow(<$ints>)
    """,
    "str": "<$words>.pop()",
    "array": "<$arrays>.pop()",
    "ints": "<$rows>.pop() | <$groups>.setdefault(<str>, <ints>) | <$groups>.pop(<str>)",
    "box": "<$boxes>.pop()",
}

STATEMENTS = """
    <=int> = <small> | <=int> = <small> | <=int> += <int> % 5 | <=int> -= <int> % 3
    <=int>, <=int> = <small>, <small> | <=int>, <=int> = divmod(<small>, <int>)
    assert <bool> | <=float> = <float> % 64.0 | <=float> += <float> % 2.0
    <=str> = <str> | <=str> += <str>[:3] | <=str> += <str>[:3] | <=str>, <=str> = <str>, <str>
    <=maybe> = <maybe> | <=maybe> = <maybe> | <=str>, _, <=str> = <str>.partition(',')
    <=array> = <array> | <$array>[<at>] = <small> | <array>[<at>] += 1 | <=array> += <array> % 3
    <$array>[<slice>] = <small> | <$array>[:] = (<$array> + <$array>[::-1]) % 5
    <$array>[<slice>] = <array> + 0 | <=array>, <=array> = <array>, <array>
    <=ints> = <ints> | <ints>.append(<small>) | <$ints>.append(<small>) | <ints>[<at>] = <small>
    <ints>[<at>] += <int> % 3 | <=ints> += <ints>[:3] | <$ints>.insert(<at>, <small>)
    <$ints>.extend(<small x> for x in <iterable>) | del <$ints>[<at>] | del <$ints>[<slice>]
    <$ints>[<slice>] = <ints>[:3] | <ints>.sort() | <ints>.reverse() | <ints>.remove(<int>)
    <ints>.clear() | <=int>, <=int> = <ints>[:n] | <=int>, *<=ints> = <ints>[:n]
    <$ints>[<at>], <$ints>[<at>] = <small>, <small> | heappush(<$ints>, <small>)
    <=rows> = <rows> | <$rows>.append(<ints>) | <$rows>[<at>] = <ints> | del <$rows>[<at>]
    <$rows>[<at>] += <ints>[:2] | <$rows>.clear() | <=ints>, <=ints> = <rows>[:n]
    <=words> = <words> | <$words>.append(<str>) | <$words>[<at>] = <str> | <$words>.sort()
    <$words>[<at>] += <str>[:2] | <$words>.clear() | <$words>[<slice>] = <words>[:2]
    <=arrays> = <arrays> | <$arrays>.append(<array>) | <$arrays>[<at>] = <array>
    <$arrays>[<at>] += 1 | <$arrays>.clear()
    <=table> = <table> | <$table>[<small>] = <small> | <$table>[<at>] += <int> % 3
    del <$table>[<at>] | <$table>.update(<table>) | <$table>.clear()
    <$table>[<$int>] = <$table>.get(<$int>, 0) % 50 + 1
    <=groups> = <groups> | <$groups>[<str>] = <ints> | del <$groups>[<str>] | <$groups>.clear()
    <$groups>.setdefault(<str>, []).append(<small>) | <$groups>[<str>] += <ints>[:2]
    <=set> = <set> | <$set>.add(<small>) | <$set>.discard(<int>) | <$set>.remove(<int>)
    <=set> ^= <set> | <=set> -= <set> | <$set>.update(<ints>)
    <=mixed> = <mixed> | <=int>, <=ints>, <=str> = <mixed> | <=iterator> = <iterator>
    <=function> = <function> | <=functions> = <functions> | <$functions>.append(<function>)
    <=nested> = <nested> | <$nested>.setdefault((<int> % 2, <str>[:1]), {})[<small>] = <str>
    <$nested>[1, 'a'][2] += <str>[:2] | del <$nested>[1, 'a'] | <=ints> = <=ints> = <ints>
    <=int> = sum((<=int> := x % 9) for x in <iterable>) % 7 | <=ints> *= <int> % 2
    <=pair> = <pair> | <=pair> = <pair> | <=int>, <=str> = <pair>
    <=box> = <box> | <box>.n = <small> | <box>.n += <int> % 3 | <box>.s = <str>
    <$box>.s += <str>[:2] | <box>.a = <array> | <box>[<at>] = <small> | <box>.bump(<small>)
    <$box>.xs = <ints> | <box>.double = <small>
    <=boxes> = <boxes> | <$boxes>.append(<box>) | <$boxes>[<at>] = <box> | <$boxes>.clear()
"""

#: What a loop may go over, with the types of its targets.
LOOPS = (
    ("<iterable>", "int"),
    ("range(<int> % 7)", "int"),
    ("range(len(<$array>))", "int"),
    ("range(len(<$ints>))", "int"),
    ("<$ints>", "int"),
    ("<$table>", "int"),
    ("enumerate(<ints>)", "int int"),
    ("<$table>.items()", "int int"),
    ("<$str>", "str"),
    ("<$words>", "str"),
    ("zip(<ints>, <words>)", "int str"),
    ("<$rows>", "ints"),
    ("<$groups>.items()", "str ints"),
    ("<$arrays>", "array"),
    ("<$boxes>", "box"),
    ("pieces(<str>)", "str"),
)

LAZY = """
    (<int x> for x in <iterable>) | (<int x> for x in <$ints>) | reversed(<$ints>) | iter(<$ints>)
    <$table>.values() | iter(<$table>) | range(<$int> % 5) | (<int w> for w in <$str>)
    (j + x for j, x in zip(<$ints>, <iterable>)) | doubled(<$ints>) | (int(j) for j in <$array>)
"""

#: Subjects, with their patterns.
MATCHES = (
    ("<int>", ("0", "1 | 2", "3 if <bool>")),
    ("<str>", ("''", "'a' | 'x'", "str() if <bool>")),
    ("<ints>", ("[]", "[<=int>, 1]", "[_, *<=ints>] if <bool>")),
    ("<pair>", ("Pair(1, <=str>)", "(<=int>, 'x')", "Pair(n=0)")),
    ("<maybe>", ("None", "'3'")),
)

RAISES = "raise Stop(<small>) | raise KeyError(<str>) | raise ValueError | raise IndexError(<ints>)"
CLASSES = ("Exception", "Exception", "IndexError", "LookupError", "Stop", "(ValueError, KeyError)")

HELPERS = """
class Stop(Exception):
    pass

Pair = namedtuple("Pair", "n s")

@jitclass
class Box:
    def __init__(self, n, s, a):
        self.n = n
        self.s = s
        self.a = a
        self.xs = [n, 1]

    @property
    def double(self):
        return 2 * self.n

    @double.setter
    def double(self, value):
        self.n = value // 2

    def bump(self, i):
        self.n = (self.n + i) % 11
        self.a = self.a[::-1]
        return int(self.a[i])

    def __getitem__(self, i):
        return int(self.a[i])

    def __setitem__(self, i, value):
        self.a[i] = value

    def __len__(self):
        return len(self.a)

    def __add__(self, other):
        return Box((self.n + other.n) % 9, other.s, self.a)

    def __iter__(self):
        yield self.n
        for x in self.a:
            yield int(x)

    def __enter__(self):
        self.n += 1
        return self.n

    def __exit__(self, cls, error, traceback):
        self.n -= 2
        return self.n % 2 == 0

def same(x):
    return x

def wipe(items):
    items.clear()
    return 0

def grow(xs):
    if len(xs) < 30:
        xs += [1] * 20
    return 1

def apply(function, depth):
    return function(1) if depth == 0 else apply(function, depth - 1) + 1

def adder(i):
    return lambda j: (i + j) % 13

def counter(count):
    def advance(j):
        nonlocal count
        count = (count + j) % 13
        return count
    return advance

def checked(i):
    if i % 4 == 3:
        raise Stop(i % 9)
    return i

def fetch(a, i):
    return int((a + 1)[i])

def poke(a, i):
    a[0] += 1
    return int(a[i])

def descend(depth, xs):
    return xs[0] if depth == 0 else descend(depth - 1, xs[1:] + [depth])

def rotate(xs, i):
    try:
        return xs.pop(i)
    finally:
        xs.insert(0, i % 5)

def shout(s):
    if len(s) == 3:
        raise KeyError(s + "!")
    return s[:5] + "!"

def first_long(words):
    for word in words:
        if len(word) > 1:
            return word
    return None

def countdown(i):
    if i > 0:
        yield i
        yield from countdown(i - 2)

def doubled(items):
    for x in items:
        yield x
        yield checked(x + 1)

def pieces(s):
    while s:
        yield s[:2] + "."
        s = s[2:]
"""
