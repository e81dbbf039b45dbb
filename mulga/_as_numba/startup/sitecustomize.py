"""Runs when an interpreter starts with this folder on PYTHONPATH, as `mulga run` arranges.

It imports Mulga only once Numba is asked for. So other programs don't wait for it, and a script
can still set environment variables ahead of its imports.
"""

import importlib
import os
import sys


class _Trigger:
    """Gives way to Mulga's own finders. They go elsewhere in the list, so it asks them itself."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name not in ("numba", "llvmlite"):
            return None
        self._give_way()
        return importlib.import_module("importlib.util").find_spec(name)

    def find_distributions(self, context: object = None) -> object:
        if getattr(context, "name", None) != "numba":
            return ()
        self._give_way()
        return importlib.import_module("importlib.metadata").distributions(name="numba")

    def _give_way(self) -> None:
        importer = importlib.import_module("mulga._as_numba.importer")
        sys.meta_path = [finder for finder in sys.meta_path if id(finder) != id(self)]
        importer.install_finders()


def _run_the_hidden_sitecustomize() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, _Trigger())  # type: ignore[arg-type]
    _run_the_hidden_sitecustomize()
