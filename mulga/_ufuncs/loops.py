"""The inner loops of a user's ufunc. src/python/ufunc_loop.h is the other half."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mulga import _core, types
from mulga._descriptions import describe
from mulga._dispatcher import Dispatcher
from mulga._options import settings_for
from mulga.types import Type


class Kernel(NamedTuple):
    """The user's function, typed for one signature."""

    function: Dispatcher
    #: The types of its parameters.
    parameters: tuple[Type, ...]
    #: The element of each input and output.
    elements: tuple[Any, ...]

    @property
    def dtypes(self) -> tuple[np.dtype[Any], ...]:
        return tuple(np.dtype(element._code) for element in self.elements)

    @property
    def is_numeric(self) -> bool:
        return all(element._kind in "biufc" for element in self.elements)


class Operand(NamedTuple):
    #: The number of each core axis's dimension.
    core: tuple[int, ...] = ()
    is_written: bool = False
    is_read_only: bool = False


class Loop(_core.UfuncLoop):
    """`body_for(variant)` gives the function to compile, which takes a tuple of arrays."""

    def __init__(
        self,
        kernel: Kernel,
        operands: tuple[Operand, ...],
        body_for: Callable[[str], Callable[..., None]],
        *,
        is_general: bool,
        is_parallel: bool,
        uses_cache: bool,
    ) -> None:
        described = [
            (dtype.itemsize, operand.is_written, operand.core)
            for dtype, operand in zip(kernel.dtypes, operands, strict=True)
        ]
        super().__init__(described, is_general, is_parallel)
        self._kernel = kernel
        self._operands = operands
        self._body_for = body_for
        self._is_general = is_general
        self._settings = settings_for({"cache": uses_cache, "error_model": "numpy"})
        self.compiled: list[Dispatcher] = []

    def compile_variant(self, variant: str) -> Dispatcher:
        letters = variant if self._is_general else "A" * len(self._operands)
        arrays = [
            types.Array(
                element, 1 + len(operand.core), letter.replace("R", "A"), operand.is_read_only
            )
            for element, operand, letter in zip(self._kernel.elements, self._operands, letters)
        ]
        body = self._body_for(variant)
        dispatcher = self._compile(body, arrays)
        # The interpreter could keep a view of an operand, whose memory NumPy only lends to a loop.
        gets_views = self._is_general or not self._kernel.is_numeric
        if gets_views and _core.has_object_blocks(dispatcher):
            from mulga._lib.user_ufuncs import on_copies

            written = tuple(operand.is_written for operand in self._operands)
            dispatcher = self._compile(on_copies(body, written), arrays)
        self.compiled.append(dispatcher)
        return dispatcher

    def _compile(self, body: Callable[..., None], arrays: list[types.Array]) -> Dispatcher:
        dispatcher = Dispatcher(body, self._settings)
        _core.precompile(dispatcher, (describe(types.Tuple(arrays)),))
        return dispatcher


def copy_views(error: BaseException) -> None:
    """Replaces the arrays and records that an exception holds by copies."""

    def copied(value: Any) -> Any:
        if type(value) in (tuple, list):
            return type(value)(map(copied, value))
        return value.copy() if isinstance(value, (np.ndarray, np.void)) else value

    error.args = copied(error.args)
    vars(error).update({name: copied(value) for name, value in vars(error).items()})
