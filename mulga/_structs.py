"""Finds the struct that a Python object stands for, as an argument or a global.

A handle needs none of this: it holds its struct.
"""

from collections.abc import Callable
from typing import Any

from mulga.types import ExternalFunction, WrapperAddressProtocol, _Struct

#: The struct's class and its fields. The object must keep alive any field that is an array.
Parts = tuple[type[_Struct], tuple[Any, ...]]
Recognizer = Callable[[Any], Parts | None]

_recognizers: list[Recognizer] = []

#: By the module of an object's class, the module that registers its recognizer when it is imported.
_LATE_MODULES = {"numpy.polynomial.polynomial": "mulga._lib.polynomial_class"}


def recognize(recognizer: Recognizer) -> Recognizer:
    """Registers a function that takes apart the objects that it knows, and else returns None."""
    _recognizers.append(recognizer)
    return recognizer


@recognize
def _recognize_foreign(obj: object) -> Parts | None:
    # `import mulga` doesn't wait for the module that knows these.
    homes = {cls.__module__ for cls in type(obj).__mro__}
    is_declared = isinstance(obj, (ExternalFunction, WrapperAddressProtocol))
    if homes.isdisjoint(("_ctypes", "_cffi_backend")) and not is_declared:
        return None
    from mulga._foreign import parts_of

    return parts_of(obj)


def take_apart(obj: object) -> Parts | None:
    """The parts of the object, or None if it stands for no struct."""
    if type(obj).__module__ in _LATE_MODULES:
        __import__(_LATE_MODULES[type(obj).__module__])
    for recognizer in _recognizers:
        parts = recognizer(obj)
        if parts is not None:
            return parts
    return None
