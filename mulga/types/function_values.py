"""The type of any function that has one signature."""

from typing import Any

from mulga.types.abstract import Callable, Signature, Type
from mulga.types.containers import Tuple
from mulga.types.misc import Opaque
from mulga.types.scalars import int64
from mulga.types.structs import _Struct

# A constant field compares by identity, so equal signatures share one object.
_SIGNATURES: dict[Type, Opaque] = {}


class FunctionType(_Struct, Callable):
    """Any function that can be called with this signature: see src/infer/function_values.h."""

    def __init__(self, signature: Signature) -> None:
        if not isinstance(signature, Signature) or signature.return_type is None:
            raise TypeError("FunctionType takes a signature with a result, as in float64(float64)")
        parts = Tuple((signature.return_type, *signature.args))
        self._key = (_SIGNATURES.setdefault(parts, Opaque(parts)), int64)

    @property
    def signature(self) -> Signature:
        result, *arguments = self._key[0]._value
        return Signature(result, arguments)

    @property
    def nargs(self) -> int:
        return len(self.signature.args)

    @property
    def name(self) -> str:
        signature = self.signature
        return f"FunctionType[{signature.return_type}({', '.join(map(str, signature.args))})]"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FunctionType) and self.signature == other.signature

    def __hash__(self) -> int:
        return hash(self.signature)

    def __reduce__(self) -> tuple[Any, ...]:
        return FunctionType, (self.signature,)

    @classmethod
    def _box(cls, *fields: Any) -> Any:
        from mulga._function_values import FUNCTIONS

        return FUNCTIONS[fields[1]] if isinstance(fields[1], int) else fields[1]
