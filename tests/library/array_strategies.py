"""Random arrays of any strides, and a comparison with NumPy that compiles once for all."""

import functools
import warnings

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from oracle import assert_same, outcome

from mulga import njit, typeof

quick = settings(
    derandomize=True,
    deadline=None,
    max_examples=15,
    database=None,
    suppress_health_check=list(HealthCheck),
)
#: Hypothesis picks the seed and NumPy the elements, which is much quicker.
generators = st.integers(0, 2**32).map(np.random.default_rng)


def shapes(rank, lengths=(3, 2, 1, 0, 4, 5, 19)):
    return st.tuples(*[st.sampled_from(lengths)] * rank)


def values(rng, shape, dtype, has_nans=False):
    """Small whole numbers, so that sums are exact."""
    kind = np.dtype(dtype).kind
    numbers = rng.integers(0 if kind in "bu" else -4, 2 if kind == "b" else 5, shape)
    if kind == "c":
        numbers = numbers + 1j * rng.integers(-2, 3, shape)
    if has_nans and kind in "fc":
        numbers = np.where(rng.random(shape) < rng.choice([0, 0.1, 0.6]), np.nan, numbers)
    return np.asarray(numbers).astype(dtype)


def view_in(rng, memory, shape):
    """A view of the 1-d array with random steps, directions, order of axes and start."""
    order = rng.permutation(len(shape))
    steps = rng.choice([1, 1, 1, -1, 2, -2], len(shape))
    whole = [shape[axis] * abs(step) for axis, step in zip(order, steps)]
    start = rng.integers(0, 4)
    block = memory[start : start + np.prod(whole, dtype=int)].reshape(whole)
    view = block[(*(slice(None, None, step) for step in steps), ...)]
    return view.transpose(np.argsort(order))


def room_for(shape):
    """The length that `view_in` needs."""
    return np.prod([2 * max(length, 1) for length in shape], dtype=int) + 4


def strided(rng, shape, dtype, has_nans=False):
    return view_in(rng, values(rng, room_for(shape), dtype, has_nans), shape)


def broadcastable(rng, shape):
    """The shape, now and then with a length of 1, or one that does not fit."""
    return tuple(int(rng.choice([n, 1, n + 1], p=[0.77, 0.2, 0.03])) for n in shape)


def _twin(argument, memories):
    """The same view of a copy of the memory, so that overlaps are kept."""
    if not isinstance(argument, np.ndarray):
        return argument
    base = argument if argument.base is None else argument.base
    memory = memories.setdefault(id(base), base.copy("K"))
    offset = argument.ctypes.data - base.ctypes.data if argument.size else 0
    twin = np.ndarray(argument.shape, argument.dtype, memory, offset, argument.strides)
    twin.flags.writeable = argument.flags.writeable
    return twin


@functools.cache
def _define(parameters, body):
    scope = {"np": np}
    exec(f"def function({parameters}): {body}", scope)
    return scope["function"]


@functools.cache
def _compile(function, signature):
    return njit(signature)(function)


def _type_of(argument):
    own = typeof(argument)
    return own.copy(layout="A") if isinstance(argument, np.ndarray) else own


def check_code(body, *, reference=None, ulps=0, **arguments):
    """Compares the result, and all the memory behind the arguments, with NumPy's."""
    parameters = ", ".join(arguments)
    originals = list(arguments.values())
    memories, expected = {}, {}
    compiled = _compile(_define(parameters, body), tuple(map(_type_of, originals)))
    got = outcome(compiled, *[_twin(x, memories) for x in originals])[0]
    with warnings.catch_warnings():
        warnings.simplefilter("error", DeprecationWarning)
        function = _define(parameters, reference or body)
        want = outcome(function, *[_twin(x, expected) for x in originals])[0]
    # NumPy still lets some wrong indices pass with a warning if the result is empty.
    assert_same(got, IndexError() if isinstance(want, DeprecationWarning) else want, ulps)
    assert_same(tuple(memories.values()), tuple(expected.values()), ulps)
