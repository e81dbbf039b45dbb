"""A just-in-time compiler for numerical Python, with Numba's API."""

from typing import TYPE_CHECKING, Any

from mulga import errors, types
from mulga._as_numba import install_as_numba
from mulga._decorators import autojit, jit, jit_module, njit
from mulga._lib.unrolling import literal_unroll
from mulga._threads import (
    get_num_threads,
    get_parallel_chunksize,
    get_thread_id,
    parallel_chunksize,
    pndindex,
    prange,
    set_num_threads,
    set_parallel_chunksize,
    threading_layer,
)
from mulga._typeof import from_dtype, typeof
from mulga._vectorize import guvectorize, stencil, vectorize
from mulga.errors import TypingError
from mulga.types import *  # noqa: F403

if TYPE_CHECKING:
    from mulga import config as config
    from mulga import cuda as cuda
    from mulga import typed as typed

__version__ = "0.1.0"

__all__ = [
    "TypingError",
    "autojit",
    "errors",
    "from_dtype",
    "get_num_threads",
    "get_parallel_chunksize",
    "get_thread_id",
    "guvectorize",
    "install_as_numba",
    "jit",
    "jit_module",
    "literal_unroll",
    "njit",
    "parallel_chunksize",
    "pndindex",
    "prange",
    "set_num_threads",
    "set_parallel_chunksize",
    "stencil",
    "threading_layer",
    "typeof",
    "types",
    "vectorize",
    *types.__all__,
]


def __getattr__(name: str) -> Any:
    # Most programs never use it, so they don't wait for its import.
    if name == "cuda":
        return __import__("mulga.cuda").cuda
    if name == "config":
        return __import__("mulga.config").config
    if name == "typed":
        return __import__("mulga.typed").typed
    raise AttributeError(f"module 'mulga' has no attribute {name!r}")
