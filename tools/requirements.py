"""Prints what the build, the package and the named dependency group require, one to a line.

pip reads dependency groups itself only from version 25.1, which is newer than Debian's.
"""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())
print(
    *project["build-system"]["requires"],
    *project["project"]["dependencies"],
    *project["dependency-groups"][sys.argv[1]],
    sep="\n",
)
