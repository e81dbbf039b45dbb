"""The programs of loop_programs.py, with handlers, closures and generators put around their parts.

So the loop passes, which remove, move and replay checks, meet code that goes on after one fails.
"""

import ast
import random

import loop_programs

SOURCES = ("(j for j in {})", "iter({})", "map(lambda j: j, {})")


def _assigned(statement):
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return sorted({name.id for name in names if isinstance(name.ctx, ast.Store)})


def _in_try(statement, draw):
    counters = [name for name in _assigned(statement) if name[0] == "i"]
    if any(isinstance(node, ast.FunctionDef) for node in ast.walk(statement)):
        counters = []
    seen = draw.choice(["c += 100", "s += 0.25", "pass", *(f"c += {i}" for i in counters)])
    clause = draw.choice(("except Exception", "except Exception", "except IndexError", "finally"))
    guard = ast.parse(f"try: pass\n{clause}: {seen}").body[0]
    guard.body = [statement]
    return [guard]


def _in_closure(statement):
    if any(isinstance(node, (ast.Break, ast.Continue, ast.Return)) for node in ast.walk(statement)):
        return [statement]
    name = f"part{statement.lineno}"
    function, call = ast.parse(f"def {name}(): nonlocal s, c, a, b, n, k\n{name}()").body
    if any(name[0] == "v" for name in _assigned(statement)):
        return [statement]
    function.body.append(statement)
    return [function, call]


class _Guards(ast.NodeTransformer):
    def __init__(self, seed):
        self.draw = random.Random(f"guards {seed}")

    def guarded(self, node, chance):
        self.generic_visit(node)
        if self.draw.random() < chance:
            return _in_try(node, self.draw)
        if isinstance(node, ast.For) and self.draw.random() < 0.2:
            return _in_closure(node)
        return node

    def visit_For(self, node):
        is_range = ast.unparse(node.iter).startswith("range")
        if is_range and self.draw.random() < 0.2:
            source = self.draw.choice(SOURCES).format(ast.unparse(node.iter))
            node.iter = ast.parse(source, mode="eval").body
        return self.guarded(node, 0.9 if node.col_offset == 4 else 0.3)

    def visit_While(self, node):
        return self.guarded(node, 0.6)

    def visit_If(self, node):
        return self.guarded(node, 0.1)

    def visit_AugAssign(self, node):
        return self.guarded(node, 0.2)


def write(seed):
    source = loop_programs.write(seed)
    if "prange" in source:  # what a handler around it sees is unspecified
        return source
    return ast.unparse(_Guards(seed).visit(ast.parse(source))) + "\n"


def compare(seed, source=None):
    loop_programs.compare(seed, source=source or write(seed))
