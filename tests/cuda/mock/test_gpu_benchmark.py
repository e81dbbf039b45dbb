"""The commands for a real GPU, as far as they go without one."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.mock_driver

ROOT = Path(__file__).resolve().parents[3]


def run(script, *arguments, **environment):
    return subprocess.run(
        [sys.executable, ROOT / script, *arguments],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("devices", ["0", "1"])
def test_neither_nothing_nor_the_mock_passes_for_a_gpu(devices):
    result = run("tools/gpu_check.py", MOCK_CUDA_DEVICES=devices)
    assert result.returncode == 1
    assert result.stderr.startswith("There is no GPU to run on: ")


def test_our_side_of_the_benchmark_is_right():
    result = run("bench/gpu", "--tiny", "--engine", "mulga")
    assert result.returncode == 0, result.stderr
    assert "say nothing about a GPU" in result.stdout
    assert result.stdout.count("mandelbrot") == 2
