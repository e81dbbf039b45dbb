"""The CUDA examples run, and pass their own comparisons with NumPy."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from doc_blocks import PAGES, blocks_of, run_block

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run_example(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.syspath_prepend(EXAMPLES)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("name", "option", "size"),
    [
        ("cuda_tiled_product.py", "--size", 37),
        ("cuda_reduction.py", "--length", 10_001),
        ("cuda_histogram.py", "--length", 40_001),
    ],
)
def test_result_equals_numpy(run_example, name, option, size):
    assert "The result equals NumPy's" in run_example(name, option, size)


def test_sobel_finds_a_step(run_example, tmp_path):
    from PIL import Image

    pixels = np.zeros((21, 35), np.uint8)
    pixels[:, 20:] = 10
    Image.fromarray(pixels).save(tmp_path / "step.png")
    run_example("cuda_sobel.py", tmp_path / "step.png", "--output", tmp_path / "edges.png")
    expected = np.zeros_like(pixels)
    expected[:, 19:21] = 40
    with Image.open(tmp_path / "edges.png") as edges:
        np.testing.assert_array_equal(edges, expected)


@pytest.mark.driver_device
@pytest.mark.parametrize(
    "block",
    [block for page in PAGES for block in blocks_of(page, ["py"])],
    ids=lambda block: block[0],
)
def test_the_manual_s_examples_for_a_gpu(block, tmp_path):
    run_block(*block, tmp_path)
