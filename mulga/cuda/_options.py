"""Checks the options of `cuda.jit` that shape a kernel's code."""

import operator
from typing import Any

from mulga._options import settings_for, unknown_option

OPTIONS = (
    "fastmath",
    "cache",
    "inline",
    "forceinline",
    "debug",
    "opt",
    "lineinfo",
    "max_registers",
    "launch_bounds",
)
_MOST_REGISTERS = 255
_MOST_THREADS = 1024


def kernel_settings(options: dict[str, Any], *, device: bool = False) -> dict[str, Any]:
    """The settings of a dispatcher. Division by zero raises only under `debug`, as in Numba."""
    for name in options:
        if name not in OPTIONS:
            raise TypeError(unknown_option(name, OPTIONS))
    debug = _flag(options, "debug", False)
    general = {name: options.get(name) for name in ("fastmath", "cache", "inline")}
    if _flag(options, "forceinline", False):
        general["inline"] = "always"
    general["error_model"] = "python" if debug else "numpy"
    settings = settings_for(general, kernel=not device)
    threads, blocks, cluster_blocks = _launch_bounds(options.get("launch_bounds"))
    settings["kernel_options"] = {
        "debug": debug,
        "opt": _flag(options, "opt", True),
        "lineinfo": _flag(options, "lineinfo", False),
        "flush_to_zero": "afn" in settings["fastmath"],
        "max_registers": _limit(options.get("max_registers"), "max_registers", _MOST_REGISTERS),
        "max_threads": threads,
        "min_blocks": blocks,
        "max_cluster_blocks": cluster_blocks,
        "abi": 0,
        "symbol": "",
    }
    return settings


def _flag(options: dict[str, Any], name: str, default: bool) -> bool:
    value = options.get(name)
    if value not in (None, False, True):
        raise ValueError(f"the option {name} must be False or True, not {value!r}")
    return default if value is None else bool(value)


def _limit(value: Any, name: str, most: int) -> int:
    if value is None:
        return 0
    try:
        limit = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None
    if not 1 <= limit <= most:
        raise ValueError(f"{name} must be from 1 to {most}, not {limit}")
    return limit


def _launch_bounds(value: Any) -> list[int]:
    """The most threads in a block, the least blocks on a processor, the most in a cluster."""
    bounds = tuple(value) if isinstance(value, (tuple, list)) else (value,)
    if not 1 <= len(bounds) <= 3:
        raise ValueError(f"launch_bounds has {len(bounds)} numbers, but must have 1 to 3")
    return [_limit(bound, "launch_bounds", _MOST_THREADS) for bound in (*bounds, None, None)[:3]]
