"""The environment variables that are read on import. `mulga.config` changes them afterwards."""

import os

from mulga import _core

# Far more than any machine has; a slip of the finger should not start a million threads.
MOST_THREADS = 4096


def integer(name: str, least: int) -> int | None:
    """The value of a variable, or None if it is not set."""
    text = os.environ.get(name, "").strip()
    if not text:
        return None
    if not (text.isascii() and text.isdigit()) or int(text) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {text!r}")
    return int(text)


def thread_count(name: str) -> int:
    """The value of a variable that gives the pool's size, or 0 if it is not set."""
    count = integer(name, least=1) or 0
    if count > MOST_THREADS:
        raise ValueError(f"{name} must be at most {MOST_THREADS}, not {count}")
    return count


DISABLE_JIT = bool(integer("MULGA_DISABLE_JIT", least=0))
#: If not None, it overrides the option `boundscheck`.
BOUNDSCHECK = integer("MULGA_BOUNDSCHECK", least=0)
#: Libraries written for Numba, which lets it pass, have many such entries that no user can mend.
WARNS_OF_UNKNOWN_LOCALS = True
#: Whether a dict that compiled code returns is a `typed.Dict`, as under `import numba`.
RETURNS_TYPED_DICTS = False

if _threads := thread_count("MULGA_NUM_THREADS"):
    _core.set_thread_limit(_threads)
