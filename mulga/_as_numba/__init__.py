"""Makes `import numba` resolve to Mulga. Only this package knows Numba's module paths."""

import os
import sys

#: Holds the `sitecustomize` that brings the alias to each new interpreter.
_STARTUP_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")


def install_as_numba() -> None:
    """Makes `import numba` give Mulga, here and in the Python processes that start from now on.

    Raises RuntimeError if the real Numba has been imported.
    """
    from mulga._as_numba.importer import Alias, install_finders

    if not isinstance(sys.modules.get("numba"), (Alias, type(None))):
        raise RuntimeError(
            "the real Numba is already imported, so Mulga cannot take its place: call "
            "mulga.install_as_numba() before importing anything that uses Numba (in a notebook, "
            "restart the kernel first), or start the program with `python -m mulga run`"
        )
    install_finders()
    extend_to_children()


def extend_to_children() -> None:
    """Only the environment reaches every kind of child: spawned, a Dask worker, or under a JVM."""
    inherited = os.environ.get("PYTHONPATH")
    others = inherited.split(os.pathsep) if inherited else []
    folders = [_STARTUP_FOLDER, *(folder for folder in others if folder != _STARTUP_FOLDER)]
    os.environ["PYTHONPATH"] = os.pathsep.join(folders)
