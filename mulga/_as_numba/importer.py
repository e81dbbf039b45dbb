"""The modules that stand for Numba's, and the finders that make them."""

import importlib
import sys
from collections.abc import Iterable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from mulga import _environment
from mulga._as_numba import paths

_MISSING = object()


class Alias(ModuleType):
    """Looks each name up when it is first used, so that importing it costs nothing."""

    def __getattr__(self, name: str) -> Any:
        value = self._find(name)
        if value is _MISSING:
            raise AttributeError(
                f"module {self.__name__!r} has no attribute {name!r} (Mulga stands in for Numba)"
            )
        vars(self)[name] = value
        return value

    def __setattr__(self, name: str, value: object) -> None:
        # Importing `experimental.jitclass.base` must not replace the function `jitclass`.
        if f"{self.__name__}.{name}" not in paths.HIDDEN_BY_FUNCTIONS or callable(value):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*vars(self), *self._public_names()})

    def _sources(self) -> Iterable[ModuleType]:
        return map(importlib.import_module, paths.SOURCES.get(self.__name__, "").split())

    def _public_names(self) -> list[str]:
        return [name for source in self._sources() for name in getattr(source, "__all__", ())]

    def _find(self, name: str) -> object:
        path = f"{self.__name__}.{name}"
        if path in paths.RENAMED:
            module, _, attribute = paths.RENAMED[path].rpartition(".")
            return getattr(importlib.import_module(module), attribute)
        if name == "__all__":
            return self._public_names()
        if name.startswith("__"):
            return _MISSING
        if paths.is_listed(path) and path not in paths.HIDDEN_BY_FUNCTIONS:
            return importlib.import_module(path)
        for source in self._sources():
            if (value := getattr(source, name, _MISSING)) is not _MISSING:
                return value
        if paths.is_unoffered(self.__name__, name):
            from mulga._as_numba.unoffered import placeholder

            return placeholder(path)
        return _MISSING


class _Finder:
    """Finds and loads the modules of one top-level package."""

    def __init__(self, package: str) -> None:
        self._package = package

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] != self._package:
            return None
        if not isinstance(sys.modules.get(self._package), (Alias, type(None))):
            return None
        if not paths.is_module(name):
            return None
        return ModuleSpec(name, self, origin="Mulga", is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return Alias(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if name == "numba":
            # Now and no sooner, since scripts set them just ahead of their imports.
            from mulga._as_numba.variables import apply_variables

            apply_variables()
            _environment.WARNS_OF_UNKNOWN_LOCALS = False
            _environment.RETURNS_TYPED_DICTS = True
        elif name in paths.SAME_AS:
            sys.modules[name] = importlib.import_module(paths.SAME_AS[name])

    def find_distributions(self, context: object = None) -> list[object]:
        """Answers `importlib.metadata.version("numba")`, but adds nothing to a listing."""
        if self._package != "numba" or getattr(context, "name", None) != "numba":
            return []
        from mulga._as_numba.stand_ins import distribution

        return [distribution()]


_NUMBA = _Finder("numba")
_LLVMLITE = _Finder("llvmlite")


def install_finders() -> None:
    """Numba's comes first. That of llvmlite comes last, and so only serves if it is missing."""
    if _NUMBA not in sys.meta_path:
        sys.meta_path = [_NUMBA, *sys.meta_path, _LLVMLITE]
