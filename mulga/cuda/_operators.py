"""The operators, ufuncs and reductions of device arrays, as NumPy looks for them."""

from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

_REDUCTIONS = {
    np.add: "sum",
    np.multiply: "prod",
    np.minimum: "min",
    np.maximum: "max",
    np.logical_or: "any",
    np.logical_and: "all",
}


def _operations() -> Any:
    # It needs the class of device arrays, which needs this module.
    from mulga.cuda import _operations

    return _operations


class ArrayOperators(NDArrayOperatorsMixin):
    """Each result is a device array, with no dimensions where NumPy's is a number."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method == "__call__" and ufunc.signature is None:
            return _operations().apply_ufunc(ufunc, inputs, **options)
        if method == "reduce" and ufunc in _REDUCTIONS and inputs[0] is self:
            (out,) = options.pop("out", (None,))
            return _operations().reduce(_REDUCTIONS[ufunc], self, out=out, **{"axis": 0} | options)
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        raise TypeError(f"np.{name} does not take device arrays: call copy_to_host() first")

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function is np.where and len(args) == 3:
            return _operations().where(*args)
        if function is np.copy:
            return self.copy(*args[1:], **kwargs)  # type: ignore[attr-defined]
        # NumPy's own code, which calls a method if there is one, and else copies to the host.
        return np.empty(0).__array_function__(function, (), args, kwargs)

    def astype(self, dtype: DTypeLike, *, casting: str = "unsafe", copy: bool = True) -> Any:
        """The elements as another dtype."""
        return _operations().astype(self, dtype, casting, copy)

    def fill(self, value: Any) -> None:
        """Sets every element."""
        _operations().fill(self, value)

    def sum(
        self, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
    ) -> Any:
        return _operations().reduce("sum", self, axis, dtype, out, keepdims)

    def prod(
        self, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
    ) -> Any:
        return _operations().reduce("prod", self, axis, dtype, out, keepdims)

    def mean(
        self, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
    ) -> Any:
        return _operations().reduce("mean", self, axis, dtype, out, keepdims)

    def min(self, axis: Any = None, out: Any = None, keepdims: bool = False) -> Any:
        return _operations().reduce("min", self, axis, None, out, keepdims)

    def max(self, axis: Any = None, out: Any = None, keepdims: bool = False) -> Any:
        return _operations().reduce("max", self, axis, None, out, keepdims)

    def any(self, axis: Any = None, out: Any = None, keepdims: bool = False) -> Any:
        return _operations().reduce("any", self, axis, None, out, keepdims)

    def all(self, axis: Any = None, out: Any = None, keepdims: bool = False) -> Any:
        return _operations().reduce("all", self, axis, None, out, keepdims)

    def argmin(self, axis: Any = None, out: Any = None, *, keepdims: bool = False) -> Any:
        return _operations().search("argmin", self, axis, out, keepdims)

    def argmax(self, axis: Any = None, out: Any = None, *, keepdims: bool = False) -> Any:
        return _operations().search("argmax", self, axis, out, keepdims)

    def item(self) -> Any:
        """The one element, as a Python number."""
        return np.asarray(self).item()

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def __int__(self) -> int:
        return int(np.asarray(self))

    def __float__(self) -> float:
        return float(np.asarray(self))

    def __complex__(self) -> complex:
        return complex(np.asarray(self))
