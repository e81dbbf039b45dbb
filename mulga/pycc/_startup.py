"""Runs when a built module is imported. Its text is copied there, so it must not import Mulga.

It also stands in for the package, where the boxing code asks that for something.
"""

import collections
import copy
import importlib
import io
import os
import pickle
from types import ModuleType
from typing import Any

import numpy as np

# Far more than any machine has.
_MOST_THREADS = 4096


def start(module: ModuleType, tools: Any, data: bytes) -> None:
    """Gives the module its functions. `tools` has the functions of src/aot/module.cpp."""
    contents = _Unpickler(data, module).load()
    missing = sorted(tools.missing_features().intersection(contents["features"]))
    if missing:
        raise ImportError(
            f"{module.__name__} was compiled for {contents['cpu']}, but this processor lacks "
            f"{', '.join(missing)}"
        )
    _limit_threads(tools)
    for key, loop in contents["loops"].items():
        _register_loop(tools, key, *loop)
    for slot, name in contents["samplers"].items():
        tools.bind_address(slot, _sampler_address(name))
    vector_math = _file_holding(tools, contents["vector_math"]) if contents["vector_math"] else ""
    for record in contents["functions"]:
        record["bind"] = _binder(record)
        setattr(module, record["name"], tools.load_function(module, record, vector_math))


class _Unpickler(pickle.Unpickler):
    """Makes a class of the module for each that was defined where Mulga is imported."""

    def __init__(self, data: bytes, module: ModuleType) -> None:
        super().__init__(io.BytesIO(data))
        self._module = module
        self._classes: dict[tuple[Any, ...], type] = {}

    def persistent_load(self, pid: Any) -> type:
        if pid not in self._classes:
            _, qualified_name, bases, fields = pid
            name = qualified_name.rpartition(".")[2]
            make_tuple: Any = collections.namedtuple
            cls = make_tuple(name, fields, rename=True) if fields else type(name, bases, {})
            cls.__module__ = self._module.__name__
            setattr(self._module, name, cls)
            self._classes[pid] = cls
        return self._classes[pid]


def _limit_threads(tools: Any) -> None:
    text = os.environ.get("MULGA_NUM_THREADS", "").strip()
    if text and not (text.isascii() and text.isdigit() and 1 <= int(text) <= _MOST_THREADS):
        raise ImportError(f"MULGA_NUM_THREADS must be from 1 to {_MOST_THREADS}, not {text!r}")
    if text:
        tools.set_thread_limit(int(text))


def _register_loop(
    tools: Any, key: int, home: str, name: str, signature: str, shortcut: str
) -> None:
    ufunc = getattr(importlib.import_module(home), name, None)
    index = ufunc.types.index(signature) if ufunc and signature in ufunc.types else -1
    if index < 0 or not tools.register_loop(key, ufunc, index, shortcut):
        raise ImportError(f"NumPy {np.__version__} lacks {home}.{name}: rebuild the module with it")


def _sampler_address(name: str) -> int:
    import ctypes

    library = ctypes.CDLL(importlib.import_module("numpy.random._generator").__file__)
    if not hasattr(library, name):
        raise ImportError(f"NumPy {np.__version__} does not export its sampler {name}")
    return ctypes.cast(library[name], ctypes.c_void_p).value or 0


def _file_holding(tools: Any, compressed: bytes) -> str:
    """The path of a file in memory. It stays open, so that no other library is given that path."""
    import zlib

    descriptor = tools.open_memory_file("vector-math")
    with open(descriptor, "wb", closefd=False) as file:
        file.write(zlib.decompress(compressed))
    return f"/proc/self/fd/{descriptor}"


def _binder(record: dict[str, Any]) -> Any:
    """A function that takes what the exported one does, and returns a value for each parameter."""
    # `inspect.Signature` has checked that the names are identifiers.
    values = "".join(f"{name}, " for name in record["parameters"])
    bind = eval(f"lambda {record['parameter_list']}: ({values})", {})
    bind.__qualname__ = record["name"]
    bind.__defaults__, bind.__kwdefaults__ = record["defaults"]
    return bind


# What src/python asks of the package


def plain_dtype(dtype: Any) -> Any:
    return copy.deepcopy(np.dtype((np.void, dtype)) if dtype.type is np.record else dtype)


def take_apart(obj: object) -> None:
    return None


def is_static(obj: object) -> bool:
    return False
