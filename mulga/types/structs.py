"""The bases of the types that the library defines."""

from typing import Any

from mulga.types.abstract import Type


class _Cell(Type):
    """Counted memory. The type does not say what it holds."""

    _kind = "cell"


class _Struct(Type):
    """The base of the types that the library defines, each as a bundle of fields.

    A subclass may have a constructor of its own, which must set `_key` to the fields' types.
    """

    _kind = "struct"
    #: The subclass of `_core.Handle` that holds a value for the interpreter, or None for `_box`.
    _handle_class: type | None = None

    @classmethod
    def _from_fields(cls, fields: tuple[Type, ...]) -> "_Struct":
        struct = object.__new__(cls)
        struct._key = fields
        return struct

    @property
    def _fields(self) -> tuple[Type, ...]:
        return self._key

    @classmethod
    def _box(cls, *fields: Any) -> Any:
        """The Python object for a value with these fields."""
        raise TypeError(f"a {cls.__name__} has no form in the interpreter")

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_fields, (self._key,)
