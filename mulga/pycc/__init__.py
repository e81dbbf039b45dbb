"""Compiles functions ahead of time, into an extension module that needs only NumPy."""

import os
import sys
from collections.abc import Callable
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from mulga._decorators import require_function
from mulga._dispatcher import Dispatcher
from mulga._options import settings_for
from mulga._signatures import parse_signature
from mulga.pycc import _elf, _payload

__all__ = ["CC"]

_F = TypeVar("_F", bound=Callable[..., Any])


class CC:
    """Collects functions, and builds an extension module of them. No C compiler is needed."""

    def __init__(self, extension_name: str, source_module: ModuleType | str | None = None) -> None:
        """`source_module`, by default the caller's, gives the output folder and the package."""
        if "." in extension_name:
            raise ValueError(f"the name {extension_name!r} must not include a package")
        _elf.check_module_name(extension_name)
        if source_module is None:
            source = sys._getframe(1).f_globals
        else:
            is_name = isinstance(source_module, str)
            source = vars(sys.modules[str(source_module)] if is_name else source_module)
        self._name = extension_name
        self._source_name: str = source.get("__name__", "__main__")
        self._exports: dict[str, _payload.Export] = {}
        #: Where `compile` writes the module.
        self.output_dir: str | os.PathLike[str] = os.path.dirname(source.get("__file__") or "")
        #: The name of the file that it writes there.
        self.output_file = extension_name + EXTENSION_SUFFIXES[0]
        #: "" for any x86-64 processor, "host" for this one, or LLVM's name for one.
        self.target_cpu = ""
        #: Whether building prints its steps.
        self.verbose = False
        #: Has no effect: the runtime is always included.
        self.use_nrt = True

    @property
    def name(self) -> str:
        """The name of the module to build."""
        return self._name

    def export(self, exported_name: str, sig: object, **options: Any) -> Callable[[_F], _F]:
        """A decorator that adds a function under a name, for one signature, and returns it as is.

        The options are those of `jit`. A function that is already decorated brings its own.
        """
        if not isinstance(exported_name, str) or not exported_name.isidentifier():
            raise ValueError(f"{exported_name!r} is not a valid name for a function")
        arguments, _ = parse_signature(sig)
        settings_for(options)

        def add(function: _F) -> _F:
            if exported_name in self._exports:
                raise KeyError(f"{exported_name!r} is already exported")
            if isinstance(function, Dispatcher):
                own = function._settings["options"]
                plain, settings = function.py_func, settings_for({**own, **options})
            else:
                plain, settings = require_function(function), settings_for(options)
            self._exports[exported_name] = _payload.Export(plain, sig, arguments, settings)
            return function

        return add

    def compile(self) -> None:
        """Builds the module as `output_file` in `output_dir`."""
        self._build(Path(self.output_dir, self.output_file))

    def distutils_extension(self, **kwargs: Any) -> Any:
        """An extension for setuptools' `ext_modules`, in the source module's package."""
        from mulga.pycc._setuptools import CompiledExtension

        package = self._source_name.rpartition(".")[0]
        name = f"{package}.{self._name}" if package else self._name
        return CompiledExtension(name, self._build, **kwargs)

    def _build(self, path: Path) -> None:
        builder = _payload.Builder(self.target_cpu, self._source_name)
        for name, export in self._exports.items():
            self._say(f"compiling {name}")
            builder.add(name, export)
        _elf.write_module(path, self._name, builder.finish())
        self._say(f"wrote {path}")

    def _say(self, text: str) -> None:
        if self.verbose:
            print(f"{self._name}: {text}")
