"""Lets setuptools build a module, in place of running a C compiler."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import setuptools  # type: ignore[import-untyped, import-not-found, unused-ignore]
from setuptools.command.build_ext import (  # type: ignore[import-untyped, import-not-found, unused-ignore]
    build_ext,
)


class CompiledExtension(setuptools.Extension):  # type: ignore[misc, unused-ignore]
    """An extension that has no sources, and writes itself."""

    def __init__(self, name: str, build: Callable[[Path], None], **kwargs: Any) -> None:
        for option in kwargs:
            if option not in ("depends", "optional"):
                raise TypeError(f"the option {option} cannot be used: no C compiler is run")
        super().__init__(name, sources=[], **kwargs)
        self.build = build


def _build_extension(command: Any, extension: Any) -> None:
    if isinstance(extension, CompiledExtension):
        extension.build(Path(command.get_ext_fullpath(extension.name)))
    else:
        _build_any_extension(command, extension)


# An extension cannot choose the command that builds it.
_build_any_extension = build_ext.build_extension
build_ext.build_extension = _build_extension  # type: ignore[method-assign, assignment, unused-ignore]
