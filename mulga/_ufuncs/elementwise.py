"""The object that `vectorize` returns."""

import functools
import inspect
from typing import Any

import numpy as np

from mulga import types
from mulga._dispatcher import Dispatcher
from mulga._options import settings_for
from mulga._ufuncs.base import DTypes, Function, Ufunc, dtype_of
from mulga._ufuncs.loops import Kernel, Loop, Operand
from mulga._ufuncs.overrides import call_overrides, find_overrides
from mulga.errors import TypingError
from mulga.types import Type

_REDUCE_KEYWORDS = ("axis", "dtype", "out", "keepdims", "initial", "where")
#: `at` compiles a loop of its own for this many indices.
_LONG_SCATTER = 1000


class DUFunc(Ufunc):
    """An elementwise ufunc over a compiled function of scalars."""

    nout = 1

    def __init__(self, py_func: Function, identity: Any = None, **options: Any) -> None:
        super().__init__(py_func, identity, options)
        code = self.py_func.__code__
        self.nin = code.co_argcount
        if not self.nin or code.co_kwonlyargcount or code.co_flags & inspect.CO_VARARGS:
            raise TypeError(f"{self.__name__}() must have a fixed number of positional parameters")

    @property
    def reorderable(self) -> bool:
        """Whether a reduction may take several axes at once."""
        return self._identity is not None

    def reduce(self, array: Any, *args: Any, **keywords: Any) -> Any:
        """As `np.ufunc.reduce`."""
        return self._reduce("reduce", (array,), _by_name(_REDUCE_KEYWORDS, args, keywords))

    def accumulate(self, array: Any, *args: Any, **keywords: Any) -> Any:
        """As `np.ufunc.accumulate`."""
        return self._reduce("accumulate", (array,), _by_name(_REDUCE_KEYWORDS[:3], args, keywords))

    def reduceat(self, array: Any, indices: Any, *args: Any, **keywords: Any) -> Any:
        """As `np.ufunc.reduceat`."""
        named = _by_name(_REDUCE_KEYWORDS[:3], args, keywords)
        return self._reduce("reduceat", (array, indices), named)

    def outer(self, a: Any, b: Any, /, **keywords: Any) -> Any:
        """As `np.ufunc.outer`."""
        if self.nin != 2:
            raise ValueError("outer product only supported for binary functions")
        outputs = _outputs(keywords)
        if self._target != "cuda" and (overrides := find_overrides((a, b, *outputs))):
            return call_overrides(self, "outer", overrides, (a, b), keywords)
        a, b = (x if hasattr(x, "ndim") else np.asarray(x) for x in (a, b))
        return self(a[(...,) + (None,) * b.ndim], b, **keywords)

    def at(self, a: Any, indices: Any, b: Any = None, /) -> Any:
        """As `np.ufunc.at`."""
        inputs = (a, indices) if b is None else (a, indices, b)
        if overrides := find_overrides(inputs):
            return call_overrides(self, "at", overrides, inputs, {})
        given = [dtype_of(operand) for operand in inputs[::2]]
        if len(given) != self.nin:
            raise ValueError(f"{self.__name__}.at() needs {self.nin} operands beside the indices")
        ufunc = self._for_call([*given, None], self._fixed_by(None))
        if not _is_long_scatter(*inputs):
            return ufunc.at(*inputs)
        # NumPy would call the loop once for each element, at ten times the cost. It only gets to
        # refuse the dtypes.
        ufunc.at(a, indices[:0], *(np.empty(0, dtype) for dtype in given[1:]))
        return self._scatter(*inputs)

    @functools.cached_property
    def _scatter(self) -> Dispatcher:
        def at(a: Any, indices: Any, b: Any = None) -> None:
            self.at(a, indices, b)

        return Dispatcher(at, settings_for({"cache": self._settings["cache"], "nogil": True}))

    def _reduce(self, method: str, inputs: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if self.nin != 2:
            raise ValueError(f"{method} only supported for binary functions")
        outputs = _outputs(keywords)
        if self._target == "cuda":
            from mulga.cuda._ufuncs import for_host_reduction

            inputs = for_host_reduction(inputs, keywords)
        if overrides := find_overrides((*inputs, *outputs, keywords.get("where"))):
            return call_overrides(self, method, overrides, inputs, keywords)
        total = keywords.get("dtype")
        if total is None and outputs:
            total = getattr(outputs[0], "dtype", None)
        ufunc, total = self._for_reduction(dtype_of(inputs[0]), total)
        if not self._frozen:
            keywords["dtype"] = total
        return getattr(ufunc, method)(*inputs, **keywords)

    def _for_reduction(self, element: Any, total: Any) -> tuple[np.ufunc, Any]:
        """The ufunc, and the dtype to ask it for. An open one widens a total as a loop would."""
        free = self._fixed_by(None)
        dtype = np.dtype(element if total is None else total)
        if self._frozen:
            return self._for_call([dtype, dtype, None], free), total
        while total is None:
            result = self._kernel_for([dtype, dtype], free).dtypes[2]
            if not np.can_cast(dtype, result):
                raise TypeError(f"{self.__name__}() gives {result} for {dtype}, so cannot reduce")
            total, dtype = (result if result == dtype else None), result
        kernel = self._kernel_for([dtype, dtype], [dtype] * 3)
        return self._built((kernel,)), dtype.type if kernel.is_numeric else None

    def _add(self, parameters: tuple[Type, ...], result: Type | None) -> Kernel:
        for declared in parameters if result is None else (*parameters, result):
            if not isinstance(declared, types._Scalar):
                raise TypingError(
                    f"the signatures of vectorize take and give scalars, not {declared}: "
                    "guvectorize takes arrays"
                )
        function, result = self._typed(parameters, result)
        if not isinstance(result, types._Scalar):
            raise TypingError(f"{self.__name__}() must return one number, but returns {result}")
        elements = tuple(types._scalar(t._code) for t in (*parameters, result))  # type: ignore[attr-defined]
        self._kernels.append(kernel := Kernel(function, parameters, elements))
        return kernel

    def _kernel_for(self, given: DTypes, fixed: DTypes) -> Kernel:
        dtypes: Any = [own if wanted is None else wanted for own, wanted in zip(given, fixed)]
        inputs = tuple(map(self._element, dtypes[: self.nin]))
        kernel = self._find(inputs) or self._add(inputs, None)
        result = fixed[-1]
        if result is None or kernel.dtypes[-1] == result:
            return kernel
        # As in NumPy, the work is done in the dtype that is asked for, where the inputs allow.
        dtypes = [
            result if wanted is None and np.can_cast(own, result, "same_kind") else own
            for own, wanted in zip(dtypes[: self.nin], fixed)
        ]
        elements = tuple(map(self._element, (*dtypes, result)))
        return self._find(elements) or self._add_converting(elements)

    def _add_converting(self, elements: tuple[Type, ...]) -> Kernel:
        """The loop that these inputs get by default must come first, for `_find`."""
        if self._find(elements[:-1]) is None:
            self._add(elements[:-1], None)
        return self._find(elements) or self._add(elements[:-1], elements[-1])

    def _compile_for_argtys(self, argtys: Any, return_type: Type | None = None) -> None:
        """Numba's private name for `add`, which libraries call."""
        self.add(types.Signature(return_type, argtys))

    def _make_loop(self, kernel: Kernel, read_only: tuple[int, ...]) -> Loop:
        from mulga._lib.user_ufuncs import loop_body

        return Loop(
            kernel,
            (*[Operand()] * self.nin, Operand(is_written=True)),
            functools.partial(loop_body, kernel),
            is_general=False,
            is_parallel=self._target == "parallel",
            uses_cache=self._settings["cache"],
        )

    def _signature_of(self, kernel: Kernel) -> object:
        return types.Signature(kernel.elements[-1], kernel.parameters)

    def _choose_in_compiled_code(self, method: str) -> Any:
        from mulga._lib.ufuncs import chooser_for

        return chooser_for(self, method)

    def _element_function(self, loop: tuple[Type, ...]) -> Any:
        """For the library: the function of scalars for the types that `resolve_dtypes` gave."""
        from mulga._lib.user_ufuncs import on_elements

        kernel = self._find(loop)
        assert kernel is not None
        return on_elements(kernel)


def _is_long_scatter(a: Any, indices: Any, *values: Any) -> bool:
    arrays = [a, indices, *(x for x in values if type(x) not in (bool, int, float, complex))]
    if not all(type(x) is np.ndarray and x.dtype.kind in "biufc" for x in arrays):
        return False
    return bool(a.ndim == indices.ndim == 1 and indices.dtype.kind in "iu") and (
        len(indices) >= _LONG_SCATTER and all(x.ndim <= 1 for x in arrays)
    )


def _by_name(names: tuple[str, ...], args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    if len(args) > len(names):
        raise TypeError(f"too many positional arguments: after the operands come {names}")
    return dict(**dict(zip(names, args)), **keywords)


def _outputs(keywords: dict[str, Any]) -> tuple[Any, ...]:
    """Makes `out` a tuple, as `__array_ufunc__` takes it."""
    if keywords.get("out") is None or keywords["out"] is ...:
        if keywords.get("out") is None:
            keywords.pop("out", None)
        return ()
    if not isinstance(keywords["out"], tuple):
        keywords["out"] = (keywords["out"],)
    return tuple(keywords["out"])
