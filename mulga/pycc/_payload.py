"""Compiles the exported functions, and gathers all that their code needs. _startup.py reads it."""

import inspect
import io
import pickle
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from mulga import _core, types
from mulga._descriptions import Description, describe
from mulga._dispatcher import Dispatcher
from mulga._lib import numpy_loops, random_slots
from mulga.errors import TypingError
from mulga.types import Type

_PACKAGE = Path(__file__).parent.parent
_BASELINE = "x86-64"
#: Where the ufuncs whose loops compiled code runs are found.
_UFUNC_HOMES = ("numpy", "numpy.linalg._umath_linalg", "numpy.fft._pocketfft_umath")


class Export(NamedTuple):
    function: Callable[..., Any]
    signature: object
    arguments: tuple[Type, ...]
    settings: dict[str, Any]


class Builder:
    def __init__(self, target_cpu: str | None, source_name: str) -> None:
        self._cpu = "" if target_cpu == "host" else target_cpu or _BASELINE
        self._features = _core.processor_features(self._cpu).split()
        if not self._features:
            raise ValueError(
                f"target_cpu must be '', 'host' or LLVM's name for an x86-64 processor, such as "
                f"'x86-64-v3' or 'znver3', not {target_cpu!r}"
            )
        #: Importing one of these would import Mulga.
        self._absent_modules = {"__main__", source_name}
        self._functions: list[dict[str, Any]] = []
        self._loops: dict[int, tuple[str, str, str, str]] = {}

    def add(self, name: str, export: Export) -> None:
        dispatcher = Dispatcher(export.function, export.settings, [export.signature])
        general = tuple(map(describe, export.arguments))
        # Strides that are known to be dense let loops be vectorised.
        layouts = dict.fromkeys((tuple(map(_contiguous, general)), general))
        variants = [_core.compile_ahead(dispatcher, each, self._cpu) for each in layouts]
        for variant in variants:
            self._add_loops(name, variant.pop("constants"))
        self._absent_modules.add(export.function.__module__)
        self._functions.append(
            {
                "name": name,
                "variants": variants,
                "nogil": export.settings["nogil"],
                **_describe_parameters(name, export.function),
            }
        )

    def finish(self) -> bytes:
        def mentions(prefix: bytes) -> bool:
            return any(prefix in v["object"] for f in self._functions for v in f["variants"])

        sleef = (_PACKAGE / "_sleef.so").read_bytes() if mentions(b"Sleef_") else None
        contents = {
            "cpu": self._cpu or "the processor that built it",
            "features": self._features,
            "functions": self._functions,
            "loops": self._loops,
            "samplers": random_slots.bound_samplers() if mentions(b"mulga_generator_") else {},
            "vector_math": sleef and zlib.compress(sleef, 1),
        }
        data = io.BytesIO()
        _Pickler(data, self._absent_modules).dump(contents)
        return (_PACKAGE / "pycc" / "_startup.py").read_bytes() + b"\0" + data.getvalue()

    def _add_loops(self, name: str, constants: set[int]) -> None:
        for key in sorted(constants & numpy_loops.registered_loops.keys()):
            ufunc, signature, shortcut = numpy_loops.registered_loops[key]
            own_name = ufunc.__name__
            for home in _UFUNC_HOMES:
                if getattr(sys.modules.get(home), own_name, None) is ufunc:
                    self._loops[key] = (home, own_name, signature, shortcut)
            if key not in self._loops:
                raise TypingError(
                    f"{name}() calls the ufunc {own_name}, which is not NumPy's, so it "
                    "cannot be compiled ahead of time"
                )


def _contiguous(described: Description) -> Description:
    if described[0] == "tuple":
        return ("tuple", tuple(map(_contiguous, described[1])))
    if described[0] == "array" and described[3] == "A":
        return (*described[:3], "C", *described[4:])
    return described


def _describe_parameters(name: str, function: Any) -> dict[str, Any]:
    code = function.__code__
    has_star = bool(code.co_flags & inspect.CO_VARARGS)
    count = code.co_argcount + code.co_kwonlyargcount + has_star
    plain = [
        parameter.replace(annotation=parameter.empty, default=parameter.empty)
        for parameter in inspect.signature(function, follow_wrapped=False).parameters.values()
    ]
    return {
        "doc": function.__doc__ or "",
        "parameters": code.co_varnames[:count],
        # Python binds keywords and defaults, with a function that has the same parameters.
        "parameter_list": str(inspect.Signature(plain))[1:-1],
        "defaults": (function.__defaults__, function.__kwdefaults__),
        "simple_arity": count if count == code.co_argcount else -1,
    }


class _Pickler(pickle.Pickler):
    """Describes the classes that the built module cannot import, so that it can make its own."""

    def __init__(self, file: io.BytesIO, absent_modules: set[str]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._absent_modules = absent_modules

    def persistent_id(self, obj: Any) -> Any:
        named = obj if hasattr(obj, "__qualname__") else type(obj)
        home = str(getattr(named, "__module__", ""))
        is_absent = home in self._absent_modules or home.partition(".")[0] == "mulga"
        if not is_absent and "<locals>" not in named.__qualname__:
            return None
        if isinstance(obj, type) and _is_plain_class(obj):
            fields = getattr(obj, "_fields", None)
            return (obj.__module__, obj.__qualname__, None if fields else obj.__bases__, fields)
        label = obj if isinstance(obj, types.Type) else named.__qualname__
        raise TypingError(
            f"a module that is compiled ahead of time cannot refer to {label}, which it could "
            f"only import from {home}. Define it in a module that does not import Mulga"
        )


def _is_plain_class(cls: type) -> bool:
    """Whether it is a named tuple or an exception class that defines no behaviour."""
    if issubclass(cls, tuple):
        return cls.__bases__ == (tuple,) and hasattr(cls, "_fields")
    members = [value for name, value in vars(cls).items() if name != "__weakref__"]
    return issubclass(cls, BaseException) and not any(hasattr(m, "__get__") for m in members)
