"""The object that `stencil` returns. mulga/_lib/stencils.py does its work."""

import functools
import numbers
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from mulga._decorators import require_function
from mulga._dispatcher import Dispatcher
from mulga._options import settings_for, unknown_option

_OPTIONS = ("neighborhood", "cval", "standard_indexing")


class StencilFunc:
    """A function of one element's neighbours, which a call applies to a whole array."""

    __name__: str
    __qualname__: str

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self.py_func = require_function(getattr(function, "py_func", function))
        functools.update_wrapper(self, self.py_func)
        for name in options:
            if name not in _OPTIONS:
                raise TypeError(unknown_option(name, _OPTIONS))
        self.options = options
        #: As it was declared, or else as the last compilation found it.
        self.neighborhood = self._declared = _checked_neighborhood(options.get("neighborhood"))
        self._cval = options.get("cval")
        if not isinstance(self._cval, (numbers.Number, np.bool_, type(None))):
            raise TypeError(f"cval must be a number, not {self._cval!r}")
        code = self.py_func.__code__
        self._standard = standard_positions(
            code.co_varnames[: code.co_argcount], options.get("standard_indexing", ())
        )

    def __repr__(self) -> str:
        return f"<stencil {self.__qualname__}>"

    def __call__(self, /, *args: Any, out: Any = None) -> Any:
        return self._dispatcher(args, out)

    @functools.cached_property
    def _dispatcher(self) -> Dispatcher:
        from mulga._lib.stencils import implementation_of

        apply = implementation_of(self)

        def call_stencil(args: Any, out: Any) -> Any:
            return apply(args, out, None)

        return Dispatcher(call_stencil, settings_for({}))

    def _choose_in_compiled_code(self, method: str) -> Callable[..., Any] | None:
        from mulga._lib.stencils import chooser_for

        return chooser_for(self) if method == "__call__" else None

    def _pickle_recipe(self) -> tuple[Any, tuple[Any, ...]]:
        return StencilFunc, (self.py_func, self.options)

    def __reduce__(self) -> Any:
        from mulga import _pickling

        return _pickling.reduce(self)


def standard_positions(parameters: tuple[str, ...], names: Any) -> tuple[int, ...]:
    """The positions of the parameters that `standard_indexing` names."""
    listed = (names,) if isinstance(names, str) else tuple(names)
    for name in listed:
        if name not in parameters:
            raise ValueError(f"standard_indexing has {name!r}, which is no parameter")
        if name == parameters[0]:
            raise ValueError("the first parameter of a stencil is always indexed relatively")
    return tuple(map(parameters.index, listed))


def _checked_neighborhood(written: Any) -> tuple[tuple[int, int], ...] | None:
    if written is None:
        return None
    try:
        return tuple((operator.index(low), operator.index(high)) for low, high in written)
    except (TypeError, ValueError):
        raise ValueError(
            "neighborhood must have a pair of integers for each axis, as in ((-1, 1),), "
            f"not {written!r}"
        ) from None
