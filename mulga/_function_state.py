"""What a Python function takes from outside itself: its globals, cells and submodules."""

import contextlib
import sys
from collections.abc import Iterator
from opcode import EXTENDED_ARG, opmap
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

_LOAD_GLOBAL = opmap["LOAD_GLOBAL"]

#: A global by its name, or a cell by its position.
Place = str | int


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _global_names(code: CodeType) -> Iterator[str]:
    """`co_names` would also have the attributes, and `dis` is several times slower."""
    argument = 0
    for operation, byte in zip(code.co_code[::2], code.co_code[1::2]):
        if operation == _LOAD_GLOBAL:
            yield code.co_names[(argument | byte) >> 1]
        argument = (argument | byte) << 8 if operation == EXTENDED_ARG else 0


def bindings_of(function: FunctionType) -> dict[Place, Any]:
    """The present values of the globals and cells that the function reads."""
    known = function.__globals__
    names = (name for code in _codes(function.__code__) for name in _global_names(code))
    bindings: dict[Place, Any] = {name: known[name] for name in names if name in known}
    for position, cell in enumerate(function.__closure__ or ()):
        with contextlib.suppress(ValueError):  # it is empty
            bindings[position] = cell.cell_contents
    return bindings


def submodules_of(function: FunctionType, bindings: dict[Place, Any]) -> list[str]:
    """Those that it may reach as attributes, which importing their package need not import."""
    attributes = sorted({name for code in _codes(function.__code__) for name in code.co_names})
    packages = [value.__name__ for value in bindings.values() if isinstance(value, ModuleType)]
    direct = len(packages)
    for package in packages:
        packages += filter(sys.modules.__contains__, (f"{package}.{name}" for name in attributes))
    return packages[direct:]


def attributes_of(function: FunctionType) -> dict[str, Any]:
    names = ("__name__", "__qualname__", "__module__", "__doc__", "__defaults__", "__kwdefaults__")
    return {name: getattr(function, name) for name in names}


def unbound_function(code: CodeType, attributes: dict[str, Any]) -> FunctionType:
    """A function with globals and cells of its own, which are still empty."""
    cells = tuple(CellType() for _ in code.co_freevars)
    function = FunctionType(code, {"__name__": attributes["__module__"]}, closure=cells)
    for name, value in attributes.items():
        setattr(function, name, value)
    return function


def bind(function: FunctionType, place: Place, value: object) -> None:
    if isinstance(place, str):
        function.__globals__[place] = value
    else:
        assert function.__closure__ is not None
        function.__closure__[place].cell_contents = value


def snapshot(function: Any) -> FunctionType:
    """A copy that keeps the present globals and cells, even if the original's are rebound."""
    copy = unbound_function(function.__code__, attributes_of(function))
    for place, value in bindings_of(function).items():
        bind(copy, place, value)
    return copy
