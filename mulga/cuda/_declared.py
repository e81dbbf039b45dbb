"""Device functions that are written in CUDA C++ or PTX."""

from typing import Any

from mulga import types
from mulga._lib.gpu_calls import declared_function
from mulga._lib.kinds import is_array, is_real
from mulga._signatures import parse_signature
from mulga.cuda._linking import register
from mulga.cuda._ptx import is_symbol


def declare_device(name: str, sig: object, link: Any = None, abi: str = "numba") -> Any:
    """A function for kernels to call, which the code in `link` or the kernel's own `link` defines.

    An array is passed as the address of its first element.
    """
    if not is_symbol(name):
        raise ValueError(f"{name!r} cannot name a function in PTX")
    if abi not in ("numba", "c"):
        raise NotImplementedError(f"the ABI must be 'numba' or 'c', not {abi!r}")
    parameters, result = parse_signature(sig)
    if result is None:
        raise TypeError("a declared function's signature needs a return type")
    for t in (*parameters, result):
        if not (is_real(t) or (t == types.void if t is result else is_array(t))):
            raise TypeError(f"a declared function cannot take or return {t}")
    callee = name if link is None else f"{name}@{register(link)}"
    return declared_function(name, callee, result, parameters, abi)
