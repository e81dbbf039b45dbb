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


def is_list(t: object) -> bool:
    return isinstance(t, types.List)


def is_string(t: object) -> bool:
    """Whether it is a `str`, constant or not."""
    return isinstance(t, (types.StringLiteral, types.UnicodeType))


def is_text(t: object) -> bool:
    """Whether it is a `str` or `bytes`."""
    return is_string(t) or isinstance(t, types.Bytes)


def contains_text(t: object) -> bool:
    """Whether it is a text, or a list or a tuple with one inside."""
    if isinstance(t, types.BaseTuple):
        return any(map(contains_text, t))
    return contains_text(t.dtype) if isinstance(t, types.List) else is_text(t)


def holds_text(t: object) -> bool:
    """Whether it is an array of dtype U or S, or the type of its elements."""
    element = t.dtype if isinstance(t, types.Array) else t
    return isinstance(element, (types.CharSeq, types.UnicodeCharSeq))


def is_none(t: object) -> bool:
    """Whether the argument is None, given or by default."""
    return t is None or isinstance(t, types.NoneType)


def is_sequence(t: object) -> bool:
    if isinstance(t, types.Array):
        return t.ndim > 0
    return isinstance(t, (types.BaseTuple, types.List, types.RangeType))


def is_iterable(t: object) -> bool:
    return (
        is_sequence(t) or is_text(t) or isinstance(t, (types._Buffer, types._Other, types._Struct))
    )


def is_iterator(t: object) -> bool:
    """Whether reading it uses it up."""
    return isinstance(t, types._Other) and not t.name.startswith("method ")


def has_length(t: object) -> bool:
    """Whether `length` knows how many items an iterable has, without reading them."""
    return not isinstance(t, (types._Cursor, types._Struct, types._Buffer))


def is_definite(t: object) -> bool:
    """Declining an optional makes the compiler ask again, for None and for its content."""
    return not isinstance(t, types.Optional)


def is_time(t: object) -> bool:
    """Whether it is a datetime64 or timedelta64 scalar."""
    return isinstance(t, types._Time)


def special_family(t: object) -> str | None:
    """The word "time" or "record" if it is one, holds some, or is the dtype of one."""
    if isinstance(t, types._Scalar):
        return {"M": "time", "m": "time", "V": "record"}.get(t._kind)
    if isinstance(t, types.BaseTuple):
        return min(filter(None, map(special_family, t)), default=None)
    if isinstance(t, types.StringLiteral):
        name = t.literal_value.lstrip("<>=")
        return "time" if name.startswith(("M8", "m8", "datetime64", "timedelta64")) else None
    inner = t.type if isinstance(t, types.Optional) else getattr(t, "dtype", None)
    return None if inner is None else special_family(inner)
