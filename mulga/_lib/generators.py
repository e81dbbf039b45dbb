"""`np.random.default_rng`, and how the methods of a `np.random.Generator` reach its samplers."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from mulga._lib.intrinsics import (
    allocate,
    call_runtime,
    cast,
    evaluate,
    length,
    make_generator,
    type_of,
)
from mulga._lib.kinds import is_array, is_integer, is_tuple
from mulga._lib.random_arguments import any_array, require, sample, sample_shape
from mulga._lib.random_slots import recognise_pcg64, sampler_slot
from mulga._lib.registry import implements, implements_method
from mulga._lib.shapes import flat
from mulga.types import NumPyRandomGeneratorType, int64, uint64

_F = TypeVar("_F", bound=Callable[..., Any])

#: The words of `runtime::LocalGenerator`.
_HEADER_WORDS = 16
#: The draws between polls for Ctrl-C: a few milliseconds of the slowest sampler.
STRIP = 1 << 16
_LETTERS = {"float64": "d", "float32": "f", "int64": "l"}

recognise_pcg64()


def method(function: _F) -> _F:
    """Registers the function as the generators' method of its name."""
    return implements_method(NumPyRandomGeneratorType, function.__name__)(function)


def _is_seed(t: Any) -> bool:
    if is_tuple(t):
        return all(map(is_integer, t))
    return is_integer(t) or (is_array(t) and t.ndim == 1 and is_integer(t.dtype))


@implements(np.random.default_rng)
def default_rng(seed: Any = None) -> Any:
    if seed is None:
        return _seeded((_entropy(), _entropy()))
    if type_of(seed)._kind == "generator":
        return seed
    require(seed, _is_seed, "seed", "an integer, a tuple or 1-d array of them, or a Generator")
    return _seeded(seed if type_of(seed)._kind in ("tuple", "array") else (seed,))


def _entropy() -> Any:
    return call_runtime("mulga_generator_entropy", uint64)


def _seeded(values: Any) -> Any:
    buffer = allocate((_HEADER_WORDS + length(values),), uint64, "C", False)
    _store_seed(buffer[_HEADER_WORDS:], values)
    call_runtime("mulga_generator_start", None, buffer, length(values))
    return make_generator(buffer)


def _store_seed(words: Any, values: Any) -> None:
    if type_of(values)._kind == "array":
        for i in range(length(values)):
            words[i] = _seed_word(values[i])
    elif length(values) > 0:  # each keeps its own type, as one may be too large for an int64
        words[0] = _seed_word(values[0])
        _store_seed(words[1:], values[1:])


def _seed_word(value: Any) -> Any:
    if value < 0:
        raise ValueError("a seed must not be negative")
    return cast(value, uint64)


def rebuild(seed: list[int], position: int, has_spare_half: bool, spare_half: int) -> Any:
    """The interpreter's form of a generator that compiled code made."""
    generator = np.random.default_rng(seed[0] if len(seed) == 1 else seed)
    state = dict(generator.bit_generator.state)
    state["state"]["state"] = position
    state.update(has_uint32=int(has_spare_half), uinteger=spare_half)
    generator.bit_generator.state = state
    return generator


def _symbol(verb: str, result: Any, parameters: Any) -> str:
    return f"mulga_generator_{verb}_" + "".join(_LETTERS[t.name] for t in (result, *parameters))


def draw(rng: Any, name: str, dtype: Any, *parameters: Any) -> Any:
    """One result of NumPy's sampler of that name. The types must be those of the C function."""
    symbol = evaluate(_symbol, "draw", dtype, type_of(parameters))
    return call_runtime(symbol, dtype, rng, evaluate(sampler_slot, name), *parameters)


def fill(rng: Any, name: str, elements: Any, *parameters: Any) -> None:
    """`draw` for each element of a contiguous 1-d array."""
    symbol = evaluate(_symbol, "fill", type_of(elements).dtype, type_of(parameters))
    slot = evaluate(sampler_slot, name)
    for start in range(0, length(elements), STRIP):
        strip = elements[start : start + STRIP]
        call_runtime(symbol, None, rng, slot, strip, length(strip), *parameters)


def samples(rng: Any, name: str, dtype: Any, size: Any, *parameters: Any) -> Any:
    """What a method returns for its `size` and its parameters, which may be arrays."""
    if size is None or any_array(parameters):
        return sample(draw, dtype, size, rng, name, dtype, *parameters)
    result = allocate(sample_shape(size), dtype, "C", False)
    fill(rng, name, flat(result), *parameters)
    return result


def up_to(rng: Any, last: Any) -> Any:
    """From 0 to `last` inclusive, as `integers` draws. Both are read as unsigned."""
    return call_runtime("mulga_generator_up_to", int64, rng, last)
