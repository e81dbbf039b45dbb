"""A just-in-time compiler for numerical Python, with Numba's API."""

from typing import TYPE_CHECKING, Any

from mulga import errors, types
from mulga._as_numba import install_as_numba
from mulga._decorators import autojit, jit, jit_module, njit
from mulga._lib.unrolling import literal_unroll, literally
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
from mulga.types import deferred_type

if TYPE_CHECKING:
    from mulga import config as config
    from mulga import cuda as cuda
    from mulga import experimental as experimental
    from mulga import extending as extending
    from mulga import typed as typed
    from mulga._cfunc import cfunc
    from mulga._foreign import carray, farray
    from mulga._objmode import objmode
    from mulga.experimental import jitclass as jitclass

__version__ = "0.1.0"

__all__ = [
    "TypingError",
    "autojit",
    "deferred_type",
    "carray",
    "cfunc",
    "errors",
    "farray",
    "from_dtype",
    "get_num_threads",
    "get_parallel_chunksize",
    "get_thread_id",
    "guvectorize",
    "install_as_numba",
    "jit",
    "jit_module",
    "literal_unroll",
    "literally",
    "njit",
    "parallel_chunksize",
    "objmode",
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

#: The module of each name that is imported on first use.
_LAZY_NAMES = {
    "carray": "_foreign",
    "cfunc": "_cfunc",
    "farray": "_foreign",
    "objmode": "_objmode",
}


def __getattr__(name: str) -> Any:
    # Most programs never use it, so they don't wait for its import.
    if name == "cuda":
        return __import__("mulga.cuda").cuda
    if name == "config":
        return __import__("mulga.config").config
    if name == "typed":
        return __import__("mulga.typed").typed
    if name in ("experimental", "extending"):
        return getattr(__import__(f"mulga.{name}"), name)
    if name == "jitclass":
        return __import__("mulga.experimental").experimental.jitclass
    if name in _LAZY_NAMES:
        return getattr(__import__(f"mulga.{_LAZY_NAMES[name]}", fromlist=[name]), name)
    raise AttributeError(f"module 'mulga' has no attribute {name!r}")
