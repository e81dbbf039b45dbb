"""Questions that choosers ask about their arguments. An omitted argument is a plain value."""

from mulga import types


def is_integer(t: object) -> bool:
    """Whether it is an integer or a bool."""
    return isinstance(t, (types.Integer, types.Boolean))


def is_real(t: object) -> bool:
    return isinstance(t, (types.Integer, types.Boolean, types.Float))


def is_scalar(t: object) -> bool:
    return isinstance(t, types._Scalar)


def is_array(t: object) -> bool:
    return isinstance(t, types.Array)


def is_tuple(t: object) -> bool:
    return isinstance(t, types.BaseTuple)


def is_none(t: object) -> bool:
    """Whether the argument is None, given or by default."""
    return t is None or isinstance(t, types.NoneType)


def is_sequence(t: object) -> bool:
    if isinstance(t, types.Array):
        return t.ndim > 0
    return isinstance(t, (types.BaseTuple, types.RangeType))


def is_iterable(t: object) -> bool:
    return is_sequence(t) or isinstance(t, types._Other)


def is_definite(t: object) -> bool:
    """Declining an optional makes the compiler ask again, for None and for its content."""
    return not isinstance(t, types.Optional)
