"""The environment variables that are read on import."""

import os

from mulga import _core


def _integer(name: str, least: int) -> int | None:
    text = os.environ.get(name, "").strip()
    if not text:
        return None
    if not (text.isascii() and text.isdigit()) or int(text) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {text!r}")
    return int(text)


# Far more than any machine has; a slip of the finger should not start a million threads.
_MOST_THREADS = 4096

DISABLE_JIT = bool(_integer("MULGA_DISABLE_JIT", least=0))

if (_threads := _integer("MULGA_NUM_THREADS", least=1)) is not None:
    if _threads > _MOST_THREADS:
        raise ValueError(f"MULGA_NUM_THREADS must be at most {_MOST_THREADS}, not {_threads}")
    _core.set_thread_limit(_threads)
