"""Makes a failing program smaller, a step at a time, for as long as it fails in the same way."""

import ast
import itertools
import time

BLOCKS = ("body", "orelse", "finalbody")


def _statement_edits(tree):
    """Yields (list, position, what may stand there instead), outermost first."""
    for node in ast.walk(tree):
        for block in (getattr(node, name, None) for name in (*BLOCKS, "handlers")):
            if not isinstance(block, list):
                continue
            for position, statement in reversed(list(enumerate(block))):
                if isinstance(statement, ast.Pass):
                    continue
                is_needed = len(block) == 1 and block is getattr(node, "body", None)
                yield block, position, [ast.Pass()] * is_needed
                if not isinstance(statement, (ast.FunctionDef, ast.ExceptHandler)):
                    for inner in filter(None, (getattr(statement, name, []) for name in BLOCKS)):
                        yield block, position, inner


def _without_statements(source):
    tree = ast.parse(source)
    for block, position, replacement in _statement_edits(tree):
        before = block[:]
        block[position : position + 1] = replacement
        yield ast.unparse(tree)
        block[:] = before


def _operands(node):
    if isinstance(node, ast.Call):
        return [*node.args, *([node.func.value] if isinstance(node.func, ast.Attribute) else [])]
    children = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    return children[:1] if isinstance(node, ast.Subscript) else children


def _with_simpler_expressions(source):
    """The source must be as `ast.unparse` writes it, with each expression on one line."""
    lines = source.encode().splitlines()
    for node in ast.walk(ast.parse(source)):
        if not isinstance(node, ast.expr) or isinstance(node, (ast.Name, ast.Constant, ast.Slice)):
            continue
        line = lines[node.lineno - 1]
        for text in (*map(ast.unparse, _operands(node)), "1"):
            edited = line[: node.col_offset] + f"({text})".encode() + line[node.end_col_offset :]
            yield b"\n".join([*lines[: node.lineno - 1], edited, *lines[node.lineno :]]).decode()


def _tidied(source):
    try:
        return ast.unparse(ast.parse(source))
    except SyntaxError:
        return None


def shrink(source, still_fails, seconds):
    """The smallest program found in that time for which `still_fails(program)` holds."""
    deadline = time.monotonic() + seconds
    source = _tidied(source)
    for edits in (_without_statements, _with_simpler_expressions, _without_statements):
        tried = 0
        while time.monotonic() < deadline:
            candidate = next(itertools.islice(edits(source), tried, None), None)
            if candidate is None:
                break
            candidate = _tidied(candidate)
            if candidate and candidate != source and still_fails(candidate):
                source = candidate
            else:
                tried += 1
    return source
