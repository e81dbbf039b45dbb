"""The object that `guvectorize` returns."""

import functools
import re
from typing import Any

import numpy as np

from mulga import types
from mulga._ufuncs.base import DTypes, Function, Ufunc
from mulga._ufuncs.loops import Kernel, Loop, Operand
from mulga.errors import TypingError
from mulga.types import Type

_NAME = r"(?:[A-Za-z_]\w*|[1-9]\d*)\??"
_CORE = rf"\((?:{_NAME}(?:,{_NAME})*,?)?\)"
_CORES = rf"{_CORE}(?:,{_CORE})*"


class GUFunc(Ufunc):
    """A generalised ufunc over a compiled function that fills its last arguments."""

    signature: str
    #: The function that `target="cuda"` runs.
    _on_device: Any = None

    def __init__(
        self,
        py_func: Function,
        signature: str,
        identity: Any = None,
        writable_args: Any = (),
        **options: Any,
    ) -> None:
        super().__init__(py_func, identity, options)
        inputs, outputs = _parse_layout(signature)
        self.signature = "->".join(_format_cores(side) for side in (inputs, outputs) if side)
        self.nin, self.nout = len(inputs), len(outputs)
        #: The names of the dimensions, in the order in which NumPy passes their sizes.
        self._dimensions = tuple(dict.fromkeys(name for core in inputs + outputs for name in core))
        self._cores = tuple(tuple(map(self._dimensions.index, core)) for core in inputs + outputs)
        self._writable_inputs = self._positions_of(writable_args)
        if self.py_func.__code__.co_argcount != self.nargs:
            raise TypeError(
                f"the layout {self.signature} has {self.nargs} operands, but {self.__name__}() "
                f"has {self.py_func.__code__.co_argcount} parameters"
            )

    @property
    def is_dynamic(self) -> bool:
        """Whether a call may add a loop."""
        return not self._frozen

    def _positions_of(self, written: Any) -> tuple[int, ...]:
        code = self.py_func.__code__
        names = code.co_varnames[: code.co_argcount]
        positions: set[Any] = set()
        for item in (written,) if isinstance(written, (str, int)) else written:
            position = names.index(item) if item in names else item
            if position not in range(self.nargs):
                raise ValueError(f"writable_args has {item!r}, no parameter of {self.__name__}()")
            positions.add(position)
        return tuple(sorted(position for position in positions if position < self.nin))

    def _is_written(self, position: int) -> bool:
        return position >= self.nin or position in self._writable_inputs

    def _add(self, parameters: tuple[Type, ...], result: Type | None) -> Kernel:
        if len(parameters) != self.nargs:
            raise TypeError(
                f"the layout {self.signature} has {self.nargs} operands, but the signature has "
                f"{len(parameters)} types"
            )
        for position, declared in enumerate(parameters):
            self._check_parameter(position, declared)
        if result is None or result == types.none:
            function, result = self._typed(parameters, None)
        if result != types.none:
            raise TypeError(
                f"{self.__name__}() returns {result}, but guvectorize needs a function that stores "
                "its results in its last arguments"
            )
        elements = tuple(t.dtype if isinstance(t, types.Array) else t for t in parameters)
        self._kernels.append(kernel := Kernel(function, parameters, elements))
        return kernel

    def _check_parameter(self, position: int, declared: Type) -> None:
        rank = len(self._cores[position])
        if isinstance(declared, types.Array):
            fits = declared.ndim in (rank, max(rank, 1))
        else:
            fits = isinstance(declared, types._Scalar) and not (rank or self._is_written(position))
        if not fits:
            name = self.py_func.__code__.co_varnames[position]
            raise TypeError(
                f"the layout {self.signature} needs an array of rank {max(rank, 1)} for {name!r}, "
                f"not {declared}"
            )

    def _kernel_for(self, given: DTypes, fixed: DTypes) -> Kernel:
        dtypes = [own if wanted is None else wanted for own, wanted in zip(given, fixed)]
        elements = [self._element(dtype) for dtype in dtypes if dtype is not None]
        if len(elements) < self.nargs:
            raise TypeError(
                f"Too few arguments for function '{self.__name__}': without signatures, it takes "
                "the types of its outputs from the arrays that are passed for them, or from dtype="
            )
        return self._find(elements) or self._add(tuple(self._parameters_for(elements)), None)

    def _parameters_for(self, elements: list[Type]) -> list[Type]:
        return [
            types.Array(element, max(len(core), 1), "A") if core or self._is_written(i) else element
            for i, (element, core) in enumerate(zip(elements, self._cores))
        ]

    def _read_only_inputs(self, inputs: tuple[Any, ...]) -> tuple[int, ...]:
        return tuple(
            position
            for position, value in enumerate(inputs)
            if not isinstance(value, (int, float, complex, list, tuple, np.number))
            and not np.asarray(value).flags.writeable
        )

    def _make_loop(self, kernel: Kernel, read_only: tuple[int, ...]) -> Loop:
        from mulga._lib.user_gufuncs import loop_body

        written = tuple(map(self._is_written, range(self.nargs)))
        return Loop(
            kernel,
            tuple(Operand(core, written[i], i in read_only) for i, core in enumerate(self._cores)),
            functools.partial(loop_body, kernel, written),
            is_general=True,
            is_parallel=self._target == "parallel",
            uses_cache=self._settings["cache"],
        )

    def _arguments(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        args, options = super()._arguments()
        return (*args, self.signature), {"writable_args": self._writable_inputs, **options}

    def _choose_in_compiled_code(self, method: str) -> Function | None:
        from mulga._lib.user_gufuncs import chooser_for

        return chooser_for(self) if method == "__call__" else None

    def _kernel_in_compiled_code(self, dtypes: tuple[Any, ...]) -> Kernel:
        """Takes what `resolve_dtypes` does."""
        try:
            kernel = self._find(list(map(self._element, self.resolve_dtypes(dtypes))))
        except TypeError as error:
            raise TypingError(str(error)) from None
        assert kernel is not None
        return kernel


def _parse_layout(layout: str) -> tuple[list[list[str]], list[list[str]]]:
    """The names of the core dimensions of each input, and of each output."""
    match = re.fullmatch(rf"({_CORES})(?:->({_CORES})?)?", "".join(layout.split()))
    if match is None:
        raise ValueError(f"{layout!r} is not a layout such as '(m,n),(n)->(m)'")
    inputs, outputs = (
        [re.findall(_NAME, core) for core in re.findall(_CORE, side or "")]
        for side in match.groups()
    )
    return inputs, outputs


def _format_cores(cores: list[list[str]]) -> str:
    return ",".join(f"({','.join(core)})" for core in cores)
