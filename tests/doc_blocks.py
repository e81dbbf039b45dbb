"""Runs the code blocks of the manual, and compares what they print with what they say they do.

A comment after `print(...)` is a line of the output, and so is each line of a text block that
comes next. A block's first line may be a comment with the command that runs it.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.M | re.S)
_COMMAND = re.compile(r"(?:#|//) ((?:python|cc) .*)")
_CLAIM = re.compile(r"^ *print\(.*\)  # (.*)", re.M)
_IMPLIED_IMPORTS = "import numpy as np\nfrom mulga import njit\n"


def blocks_of(page, languages):
    """Each block's language and code, and the text that follows it."""
    return [block for block in _BLOCK.findall(page.read_text()) if block[0] in languages]


def run_block(language, code, shown, folder):
    given = _COMMAND.match(code)
    command = given[1].split() if given else ["python", "example.py"]
    name = next(word for word in command if word.endswith((".py", ".c")))
    is_whole = language == "c" or "import numpy" in code
    (folder / name).write_text(code if is_whole else _IMPLIED_IMPORTS + code)
    if command[0] == "python":
        command[0] = sys.executable
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, f"{code}\n{run.stderr}"
    printed = run.stdout.splitlines()
    for line in _CLAIM.findall(code) + shown.splitlines():
        assert line in printed, f"{code}\n{run.stdout}"
