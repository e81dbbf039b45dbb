"""What `python -m mulga info` reports."""

import contextlib
import os
import platform
from pathlib import Path
from typing import Any

import numpy as np

import mulga
from mulga import _core, config, cuda

_VECTOR_FEATURES = ("sse4", "avx", "fma", "f16c", "bmi")


def report() -> str:
    """One line for each subject."""
    model, features = _processor()
    rows = {
        "Mulga": f"{mulga.__version__}, build {_core.build_id()[:12]}, in {Path(__file__).parent}",
        "Python": f"{platform.python_version()} on {platform.platform()}",
        "NumPy": np.__version__,
        "Built with": _core.library_versions(),
        "CPU": model,
        "Features": features,
        "Threads": f"{_core.thread_limit()}, on {config.NUMBA_DEFAULT_NUM_THREADS} usable CPUs",
        "BLAS": _numpy_library("blas"),
        "LAPACK": _numpy_library("lapack"),
        "GPU": _gpus(),
        "Cache": _cache(),
        "Variables": _variables(),
    }
    return "\n".join(f"{subject:11} {text}" for subject, text in rows.items())


def _processor() -> tuple[str, str]:
    fields: dict[str, str] = {}
    with contextlib.suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().partition("\n\n")[0].splitlines():
            name, _, value = line.partition(":")
            fields[name.strip()] = value.strip()
    flags = [flag for flag in fields.get("flags", "").split() if flag.startswith(_VECTOR_FEATURES)]
    return fields.get("model name", platform.machine()), " ".join(sorted(flags)) or "unknown"


def _numpy_library(kind: str) -> str:
    built: Any = np.show_config(mode="dicts")
    library = built.get("Build Dependencies", {}).get(kind, {})
    return f"NumPy's: {library.get('name', 'unknown')} {library.get('version', '')}".rstrip()


def _gpus() -> str:
    if not cuda.is_available():
        return f"none: {cuda.cuda_error() or 'MULGA_CUDA_DEVICE is cpu'}"
    return "; ".join(
        "{}, compute capability {}.{}".format(device.name.decode(), *device.compute_capability)
        for device in cuda.gpus
    )


def _cache() -> str:
    folder = _core.cache_directory()
    if not folder:
        return "off, since there is no home folder and MULGA_CACHE_DIR is not set"
    with contextlib.suppress(OSError):
        status = os.stat(folder)
        if status.st_uid != os.geteuid() or status.st_mode & 0o022:
            return f"off, since another user can write to {folder}"
    return f"{describe_files(cache_files())} in {folder}"


def _variables() -> str:
    names = sorted(name for name in os.environ if name.startswith(("MULGA_", "_MULGA_", "NUMBA_")))
    return " ".join(f"{name}={os.environ[name]}" for name in names) or "none set"


def cache_files() -> dict[str, int]:
    """The size of each entry of the disk cache, by its file's name."""
    folder = _core.cache_directory()
    sizes = {}
    for path in Path(folder).glob("[0-9a-f]" * 16 + ".mulga") if folder else ():
        with contextlib.suppress(OSError):  # another process may be removing it
            sizes[path.name] = path.stat().st_size
    return sizes


def describe_files(sizes: dict[str, int]) -> str:
    noun = "entry" if len(sizes) == 1 else "entries"
    return f"{len(sizes)} {noun} ({sum(sizes.values()) / 2**20:.1f} MiB)"
