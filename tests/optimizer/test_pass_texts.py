"""Each file in `passes/` names some passes, and gives their input and their expected output.

`; expect: unchanged` marks a case that the passes must decline. To refresh the other expectations,
run `python tests/optimizer/test_pass_texts.py`, and read the diff.
"""

import re
from pathlib import Path

import pytest

from mulga import _core

CASES = sorted(Path(__file__).with_name("passes").glob("*.ir"))
MARK = "; expect:"


def read(path):
    """The input, the expectation, and what the passes give in the same form."""
    text, expected = path.read_text().split(MARK)
    output = _core.run_passes(text, re.match(r"; passes: (.*)", text)[1].split())
    is_unchanged = output == _core.run_passes(text, [])
    return text, expected, " unchanged\n" if is_unchanged else "\n" + output


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_pass(path):
    _, expected, actual = read(path)
    assert actual == expected


if __name__ == "__main__":
    for case in CASES:
        source, old, new = read(case)
        if old.startswith(" unchanged") == new.startswith(" unchanged"):
            case.write_text(source + MARK + new)
        else:
            print(f"{case.name} is left as it is, since the passes now give:{new}")
