"""Checks PTX with NVIDIA's assembler."""

import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from mulga import cuda


@functools.cache
def _find_ptxas():
    wheels = (str(Path(folder, "nvidia", "cuda_nvcc", "bin")) for folder in sys.path)
    return shutil.which("ptxas") or shutil.which("ptxas", path=os.pathsep.join(wheels))


def assemble(ptx, architecture="sm_75"):
    """Asserts that ptxas takes the text without a warning."""
    if _find_ptxas() is None:
        pytest.skip("needs ptxas: pip install nvidia-cuda-nvcc-cu12")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.ptx").write_text(ptx)
        command = [_find_ptxas(), f"-arch={architecture}", "kernel.ptx"]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")


def assembler_complaints(path):
    """What ptxas has against a file, which may use functions that another file defines."""
    if _find_ptxas() is None:
        return "needs ptxas: pip install nvidia-cuda-nvcc-cu12"
    text = path.read_text()
    # ptxas 13 starts at sm_75, but still holds older code to its own target's instructions.
    target = max(int(re.search(r"\.target sm_(\d+)", text)[1]), 75)
    relocatable = ["-c"] if ".extern" in text else []
    command = [_find_ptxas(), f"-arch=sm_{target}", *relocatable, "-o", f"{path}.cubin", path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    return result.stderr if result.returncode == 0 else f"{result.stderr}status {result.returncode}"


@functools.cache
def _assemble_once(kernel, signature):
    assemble(cuda.compile_ptx(kernel, signature)[0])


def assemble_all(kernel):
    """Assembles a kernel for every signature that it has been launched with."""
    assert kernel.signatures
    for signature in kernel.signatures:
        _assemble_once(kernel, signature)
