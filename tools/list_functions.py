"""Writes docs/functions.md from the library's registry. With --print, shows it instead."""

import collections
import importlib
import inspect
import pkgutil
import sys
from pathlib import Path

import numpy as np

from mulga import _lib, types
from mulga._lib import index, indexers, registry
from mulga._lib.polynomial_class import PolynomialType

PAGE = Path(__file__).resolve().parents[1] / "docs" / "functions.md"
VERSIONS = "Python {}.{} and NumPy {}.{}".format(*sys.version_info[:2], *np.__version__.split("."))
INTRODUCTION = f"""\
# Supported functions

What compiled code can call, on {VERSIONS}. `tools/list_functions.py` writes this page
from the library's registry. [library.md](library.md) and [arrays.md](arrays.md) have the
differences from Python and NumPy.

A parameter that ends in `=` is optional. One that is not listed is a `TypingError`.
"""
#: The compiler reads these itself, so the registry doesn't know them.
BUILT_IN_ATTRIBUTES = {
    "Arrays": ("dtype", "itemsize", "ndim", "shape", "strides"),
    "Numbers": ("dtype", "imag", "itemsize", "ndim", "real"),
    "Ranges and slices": ("start", "step", "stop"),
}
RECEIVERS = {
    types.Array: "Arrays",
    types._Time: "Times",
    types.Record: "Records",
    types._Scalar: "Numbers",
    types.BaseTuple: "Tuples",
    types.List: "Lists",
    types.Set: "Sets",
    types.DictType: "Dicts",
    types._LiteralDict: "Dicts",
    types.StringLiteral: "Strings",
    types.UnicodeType: "Strings",
    types.Bytes: "Bytes",
    types._Buffer: "Buffers",
    types.Generator: "Generators",
    types._Pointer: "An array's `ctypes`",
    PolynomialType: "`np.polynomial.Polynomial`",
    types.NumPyRandomGeneratorType: "`np.random.Generator`",
    types.SliceType: "Ranges and slices",
    types.RangeType: "Ranges and slices",
}
OTHER_RECEIVERS = "An array's `flags` and `flat`, a dict's views, and a stencil's arrays"


def parameters_of(model, skipped=0):
    """The signature with no annotations or values: a chooser's defaults are types."""
    signature = inspect.signature(model)
    kept = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else ...)
        for p in signature.parameters.values()
    ]
    if kept and kept[0].kind is not inspect.Parameter.VAR_POSITIONAL:
        kept = kept[skipped:]
    return str(inspect.Signature(kept)).replace("Ellipsis", "")


def table(heading, models_by_name, skipped=0):
    """Names that share their implementations' code share a row."""
    rows = collections.defaultdict(list)
    for name, models in sorted(models_by_name.items()):
        forms = dict.fromkeys(sorted(f"`{parameters_of(model, skipped)}`" for model in models))
        rows[frozenset(model.__code__ for model in models), " or ".join(forms)].append(name)
    lines = [f"| {listed(names)} | {forms} |" for (_, forms), names in rows.items()]
    return "\n".join([f"| {heading} | Parameters |", "|---|---|", *lines, ""])


def listed(names):
    return ", ".join(f"`{name}`" for name in names)


def functions_in(home):
    module = importlib.import_module(home)
    found = {}
    for name in getattr(module, "__all__", vars(module)):
        value = vars(module).get(name)
        if not name.startswith("_") and callable(value) and registry.is_registered(value):
            found[name] = [model for model, _ in registry._entries(value)]
    return found


def function_sections():
    for home in dict.fromkeys(module.partition("._")[0] for module in index.FUNCTIONS):
        # Operators are the language's, and docs/semantics.md describes them.
        if home != "operator":
            yield f"## `{home}`\n"
            yield table("Function", functions_in(home))
        if home == "numpy":
            yield f"These are indexed, not called: {listed(indexers.NAMES)}.\n"


def headings_for(cls):
    """That of the class, or for a common base, such as that of dicts and sets, all of theirs."""
    own = [title for base, title in RECEIVERS.items() if issubclass(cls, base)]
    derived = {title for other, title in RECEIVERS.items() if issubclass(other, cls)}
    return own[:1] or derived or [OTHER_RECEIVERS]


def by_receiver(members):
    """From a heading to a name to the choosers."""
    found = collections.defaultdict(lambda: collections.defaultdict(list))
    for name, entries in members.items():
        for cls, chooser in () if name.startswith("_") else entries:
            for title in headings_for(cls):
                found[title][name].append(inspect.unwrap(chooser))
    return found


def member_sections():
    methods, attributes = by_receiver(registry._methods), by_receiver(registry._attributes)
    # A method stands in for the object of this attribute.
    attributes["Arrays"]["flags"] = methods["Arrays"].pop("flags")
    # A method that takes `*args` in place of its receiver passes them on to the function.
    functions = functions_in("numpy")
    for name, (chooser, *_) in methods["Arrays"].items():
        if chooser.__code__.co_argcount == 0 and name in functions:
            methods["Arrays"][name] = functions[name]
    for title in (*dict.fromkeys(RECEIVERS.values()), OTHER_RECEIVERS):
        yield f"## {title}\n"
        if names := sorted({*attributes[title], *BUILT_IN_ATTRIBUTES.get(title, ())}):
            yield f"Attributes: {listed(names)}.\n"
        if methods[title]:
            yield table("Method", methods[title], skipped=1)


def page():
    for module in pkgutil.iter_modules(_lib.__path__):
        importlib.import_module(f"{_lib.__name__}.{module.name}")
    return "\n".join([INTRODUCTION, *function_sections(), *member_sections()])


if __name__ == "__main__":
    if "--print" in sys.argv:
        print(page(), end="")
    else:
        PAGE.write_text(page())
