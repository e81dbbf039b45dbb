"""Runs a script in an interpreter of its own."""

import os
import subprocess
import sys
import textwrap

#: Only there so that a hang fails.
TIMEOUT = 120

_PRELUDE = "import numpy as np\nimport mulga\nfrom mulga import _core, njit, prange\n"


def start(script, *, prelude=_PRELUDE, cwd=None, **environment):
    return subprocess.Popen(
        [sys.executable, "-B", "-c", prelude + textwrap.dedent(script)],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    """What the script has printed. It must succeed."""
    with process:
        try:
            output, errors = process.communicate(timeout=TIMEOUT)
        finally:
            process.kill()
    assert process.returncode == 0, errors
    return output.strip()


def run(script, **options):
    return finish(start(script, **options))
