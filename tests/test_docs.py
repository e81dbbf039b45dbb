"""The manual's examples run, and its links lead somewhere."""

import re

import pytest
from doc_blocks import PAGES, blocks_of, run_block

LANGUAGES = ("python", "c")  # `py` marks what needs a GPU: see cuda/test_examples.py


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks_of(page, LANGUAGES)], ids=lambda page: page.stem
)
def test_examples(page, tmp_path):
    for block in blocks_of(page, LANGUAGES):
        run_block(*block, tmp_path)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", text).lower().replace(" ", "-") for text in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)
