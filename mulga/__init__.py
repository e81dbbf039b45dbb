"""A just-in-time compiler for numerical Python, with Numba's API."""

from typing import TYPE_CHECKING, Any

from mulga import errors, types
from mulga._decorators import autojit, jit, njit
from mulga._lib.unrolling import literal_unroll
from mulga._threads import get_num_threads, get_thread_id, pndindex, prange, set_num_threads
from mulga._typeof import from_dtype, typeof
from mulga.errors import TypingError
from mulga.types import *  # noqa: F403

if TYPE_CHECKING:
    from mulga import cuda as cuda

__version__ = "0.1.0"

__all__ = [
    "TypingError",
    "autojit",
    "errors",
    "from_dtype",
    "get_num_threads",
    "get_thread_id",
    "jit",
    "literal_unroll",
    "njit",
    "pndindex",
    "prange",
    "set_num_threads",
    "typeof",
    "types",
    *types.__all__,
]


def __getattr__(name: str) -> Any:
    # Most programs never use it, so they don't wait for its import.
    if name == "cuda":
        return __import__("mulga.cuda").cuda
    raise AttributeError(f"module 'mulga' has no attribute {name!r}")
