"""The manual's list of functions."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def versions(page):
    return re.search(r"Python \S+ and NumPy [\d.]+\d", page).group()


def test_the_list_is_up_to_date():
    command = [sys.executable, ROOT / "tools" / "list_functions.py", "--print"]
    fresh = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    written = (ROOT / "docs" / "functions.md").read_text()
    if versions(fresh) != versions(written):
        pytest.skip(f"the page lists the functions of {versions(written)}")
    assert written == fresh, "docs/functions.md is stale: run tools/list_functions.py"
