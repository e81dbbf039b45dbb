"""typeof."""

from mulga import _core
from mulga._descriptions import from_description
from mulga.types import Type


def typeof(val: object) -> Type:
    """The type that a value has as an argument. Raises TypingError if it cannot be one."""
    return from_description(_core.describe_value(val))
