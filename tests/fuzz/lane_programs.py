"""Loops whose iterations may run side by side, with the arguments of loop_programs.py.

Each iteration works on `x`, `y` and `q` in inner loops that lanes leave at different times, and
then stores. Some programs are one step away from being independent.
"""

import loop_programs


class Writer(loop_programs.Writer):
    def position(self):
        j = self.counter()
        return self.pick(*(j,) * 5, "i", "i", "k", "q", f"{j} - 1", "i + 1", f"i - {j}", "q & 3")

    def read(self):
        i, j = self.position(), self.position()
        return f"float({self.pick(*(f'a[{i}]',) * 4, f'g[{i}, {j}]', f'w[{i}]', 'b[i]')})"

    def real(self):
        x, z = self.pick("x", "y"), self.pick("x", "y", "0.75", self.read, self.read)
        return self.pick(
            *(f"{x} * 0.5 + {z}", f"{x} - {z} * 0.25", f"{z} / (1.5 + {x} * {x})", f"{x} / {z}"),
            *(f"math.sqrt(abs({x})) + {z}", f"max({x}, {z})", f"{x} + float(q)", z, f"-{x}"),
            f"{x} if {self.test()} else {z}",
        )

    def whole(self):
        j = self.counter()
        return self.pick(
            *("q + 1", "q + 1", j, f"q + {j}", f"(q * 3 + {j}) & 7", "q >> 1", f"q ^ {j}", "-q"),
            *("int(x)", f"q // ({j} - k)", f"{j} % 3", f"int(w[{j}])", "int(uint8(q - 2))"),
            *(f"min(q, {j})", "int(x > y)", f"1 << ({j} & 3)"),
        )

    def test(self):
        j = self.counter()
        return self.pick(
            *("x > 2.0", "x < y", "y * y > 9.0", f"{j} != i", f"{j} > q", "q > 2", "k > 0"),
            *(
                f"{self.read()} > 2.0",
                f"(i + {j}) & 1",
                "x > 1.0 and q < 3",
                f"{j} == m or y > 4.0",
            ),
        )

    def inner_loop(self):
        j = self.fresh("j")
        bounds = self.pick("n", "len(a)", "len(a)", "i", "i, n", "m", "i & 3", "i, -1, -2", "9")
        heading, first = f"for {j} in range({bounds}):", f"y = {self.real()} + y * 0.5"
        if self.random.random() < 0.3:
            self.emit(f"{j} = 0")
            heading, first = f"while {j} < 7 and ({self.test()}):", f"{j} += 1; {first}"

        def body():
            self.emit(first)
            self.indices.append(j)
            self.statements()
            self.indices.pop()

        self.block(heading, body)
        if heading.startswith("while"):
            self.emit(f"q += {j}")
        elif self.random.random() < 0.15:
            self.block("else:", self.update)

    def update(self):
        x = self.pick("x", "y")
        self.emit(
            self.pick(
                *(f"{x} = {self.real()}", f"{x} += {self.real()}", f"{x} += {self.real()}"),
                *(f"q = {self.whole()}", "x, y = y, x"),
            )
        )

    def branch(self):
        self.block(f"if {self.test()}:", self.statements)
        if self.random.random() < 0.4:
            self.block("else:", self.statements)

    def leave(self):
        ways = ("continue", "break", "break", "q += 1; break") if self.depth > 2 else ("continue",)
        self.emit(f"if {self.test()}: {self.pick(*ways * 3, 'raise KeyError')}")

    def statement(self):
        compound = (self.branch, self.branch, self.inner_loop) if self.depth < 5 else ()
        self.pick(*(self.update,) * 4, self.leave, *compound)

    def store(self):
        usual = ("b[i] = x + y", "b[i] += x - y", "b[i] = y + q", "w[i] = q", "c += q")
        others = ("b[i + 1] = x", "a[i] = y", "g[i, 1] = x", "g[k, i] += y", "b[i // 2] += y")
        guard = self.pick("", f"if {self.test()}: ")
        self.emit(guard + self.pick(*usual * 2, *others, "s += y", "c = q", "b[n - 1 - i] = y"))
        if guard and self.pick(0, 1):
            self.emit(f"else: {self.pick('b[i] += x / q', 'c += i // q', 'b[i] += float(a[q])')}")

    def lanes(self):
        def body():
            self.emit(f"x = {self.pick('float(a[i])', '0.25 * i', '1.0')}; y = 0.0")
            self.emit(f"q = {self.pick('0', 'i', 'i & 3')}")
            for part in self.pick((), (), (self.statement,)):
                part()
            self.inner_loop()
            self.pick(self.update, self.update, self.statement)
            self.emit(self.pick("b[i] = x + y + q", "b[i] += y", *("c += int(x < y)",) * 2))
            self.store()

        self.indices.append("i")
        bounds = self.pick("n", "n", "len(b)", "len(a)", "1, n", "k, n - 1", "n - 1, -1, -1")
        self.block(f"for i in range({bounds}):", body)


def write(seed):
    return Writer(seed).program("lanes")


def compare(seed, source=None):
    loop_programs.compare(seed, source=source or write(seed), kind="lanes")
