"""A kernel's functions of bits and floats, and its loads and stores with hints for the caches."""

from typing import Any

from mulga._lib.gpu_atomics import aligned_element, check_element
from mulga._lib.gpu_intrinsics import gpu_call, on_gpu
from mulga._lib.intrinsics import (
    bitcast,
    cast,
    count_ones,
    evaluate,
    leading_zeros,
    libm,
    read_only,
    refuse,
    select,
    type_of,
)
from mulga._lib.kinds import is_real
from mulga._lib.scalars import to_floats
from mulga.errors import TypingError
from mulga.types import _scalar, uint32, uint64


def _require_integer(x: Any) -> None:
    if type_of(x)._kind not in ("i", "u"):
        refuse("this function counts or moves bits, and takes only an integer")


def popc(x: Any) -> Any:
    """The number of bits that are set."""
    _require_integer(x)
    return cast(count_ones(x), x.dtype)


def clz(x: Any) -> Any:
    """The number of zeros above the highest bit that is set."""
    _require_integer(x)
    return cast(leading_zeros(x), x.dtype)


def ffs(x: Any) -> Any:
    """The position of the lowest bit that is set, counting from 1, or 0 if there is none."""
    _require_integer(x)
    below = cast(x ^ (x - cast(1, x.dtype)), x.dtype)
    return cast(select(x == 0, 0, count_ones(below)), uint32)


def _swap_groups(bits: Any, width: Any) -> Any:
    """Exchanges neighbouring groups of that many bits, and then the smaller ones."""
    if width == 0:
        return bits
    shift = cast(width, uint64)
    low = cast(0xFFFFFFFFFFFFFFFF, uint64) // cast((1 << width) + 1, uint64)
    return _swap_groups((bits >> shift) & low | (bits & low) << shift, width // 2)


def brev(x: Any) -> Any:
    """The bits in reverse order."""
    _require_integer(x)
    if on_gpu():
        return gpu_call("bit reverse", x.dtype, x)
    return cast(_swap_groups(cast(x, uint64), 32) >> cast(64 - 8 * x.itemsize, uint64), x.dtype)


def _require_real(x: Any) -> None:
    if type_of(x)._kind not in ("b", "i", "u", "f"):
        refuse("this function takes only real numbers")


def fma(a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once."""
    _require_real(a)
    _require_real(b)
    _require_real(c)
    x, y = to_floats(a, b)
    x, z = to_floats(x, c)
    return libm("fma", x, cast(y, x.dtype), z)


def cbrt(a: Any) -> Any:
    """The cube root."""
    _require_real(a)
    return libm("cbrt", to_floats(a, a)[0])


def selp(a: Any, b: Any, c: Any) -> Any:
    """`b if a else c`, without a branch."""
    return select(a, b, c)


def _bits_of(name: str, array: Any, index: Any) -> Any:
    check_element(name, array, index)
    if not is_real(array.dtype) or array.dtype._kind == "b" or array._swapped:
        raise TypingError(f"{name}() takes an array of integers or floats, not {array}")
    return _scalar(f"int{array.dtype.bitwidth}")


def _load(name: str, instruction: str) -> Any:
    def load(array: Any, i: Any) -> Any:
        """`array[i]`, with this hint for a GPU's caches."""
        bits = evaluate(_bits_of, name, type_of(array), type_of(i))
        view = aligned_element(array, i)
        if on_gpu():
            return bitcast(gpu_call(instruction, bits, read_only(view)), view.dtype)
        return view[()]

    return load


def _store(name: str, instruction: str) -> Any:
    def store(array: Any, i: Any, value: Any) -> None:
        """`array[i] = value`, with this hint for a GPU's caches."""
        bits = evaluate(_bits_of, name, type_of(array), type_of(i))
        _require_real(value)
        view = aligned_element(array, i)
        if type_of(array).mutable and on_gpu():
            gpu_call(instruction, None, view, bitcast(cast(value, view.dtype), bits))
        else:
            view[()] = value

    return store


ldca, ldcg, ldcs, ldlu, ldcv = (_load(f"ld{h}", f"ld.{h}") for h in ("ca", "cg", "cs", "lu", "cv"))
stcg, stcs, stwb, stwt = (_store(f"st{h}", f"st.{h}") for h in ("cg", "cs", "wb", "wt"))
