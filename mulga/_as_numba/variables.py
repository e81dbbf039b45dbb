"""The `NUMBA_*` environment variables that have a meaning here. A `MULGA_*` one overrides."""

import os

from mulga import _environment, config


def apply_variables() -> None:
    """Raises ValueError for a bad value."""
    if _applies("NUM_THREADS"):
        config.NUMBA_NUM_THREADS = _environment.thread_count("NUMBA_NUM_THREADS")
    if _applies("DISABLE_JIT"):
        config.DISABLE_JIT = _flag("NUMBA_DISABLE_JIT")
    if _applies("BOUNDSCHECK"):
        config.BOUNDSCHECK = _flag("NUMBA_BOUNDSCHECK")
    if _applies("CACHE_DIR"):
        # A folder of our own, since Mulga would not trust one that a team shares.
        config.CACHE_DIR = os.path.join(os.environ["NUMBA_CACHE_DIR"], "mulga")
    for name in ("ENABLE_CUDASIM", "DISABLE_CUDA"):
        if _flag(f"NUMBA_{name}") and not os.environ.get("MULGA_CUDA_DEVICE"):
            os.environ["MULGA_CUDA_DEVICE"] = "cpu"
        setattr(config, name, _flag(f"NUMBA_{name}") or getattr(config, name))


def _applies(name: str) -> bool:
    is_given = bool(os.environ.get(f"NUMBA_{name}", "").strip())
    return is_given and not os.environ.get(f"MULGA_{name}", "").strip()


def _flag(name: str) -> bool:
    return bool(_environment.integer(name, least=0))
