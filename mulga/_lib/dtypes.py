"""np.dtype, np.iinfo and np.finfo, which are evaluated while typing."""

from typing import Any

import numpy as np

from mulga._lib.intrinsics import evaluate
from mulga._lib.kinds import is_scalar
from mulga._lib.options import read_dtype
from mulga._lib.registry import overload
from mulga.errors import TypingError
from mulga.types import float64


def _register(target: Any, takes_values: bool) -> None:
    @overload(target)
    def choose(dtype: Any, /) -> Any:
        element = dtype if takes_values and is_scalar(dtype) else read_dtype(dtype, float64)
        name = getattr(element, "_code", element)
        try:
            target(np.dtype(name))
        except ValueError:
            raise TypingError(f"np.{target.__name__}() does not describe {name}") from None

        def describe(dtype: Any) -> Any:
            return evaluate(target, name)

        return describe


_register(np.dtype, takes_values=False)
_register(np.iinfo, takes_values=True)
_register(np.finfo, takes_values=True)
