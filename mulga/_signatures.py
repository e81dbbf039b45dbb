"""Reads the signatures and types that users write, as objects or as strings.

A string is a small subset of Python's expressions: names from `mulga.types`, calls, `[:, ::1]`,
tuples, lists and literals. It is parsed here and never evaluated.
"""

from typing import Any

from mulga import types
from mulga.types import Signature, Type

_NAMES: dict[str, Any] = {
    **{name: getattr(types, name) for name in types.__all__},
    **{name: getattr(types, name) for name in ("Array", "Optional", "Tuple", "UniTuple", "bool")},
    "CPointer": types.CPointer,
    "voidptr": types.voidptr,
    "FunctionType": types.FunctionType,
    "NPDatetime": types.NPDatetime,
    "NPTimedelta": types.NPTimedelta,
    **{name: getattr(types, name) for name in ("List", "Set", "ListType", "DictType", "SetType")},
    **{name: getattr(types, name) for name in ("CharSeq", "UnicodeCharSeq", "string")},
    "unicode_type": types.unicode_type,
    **{name: getattr(types, name) for name in ("Bytes", "FunctionType", "Omitted")},
    "None": None,
    "True": True,
    "False": False,
}


def parse_signature(signature: object) -> tuple[tuple[Type, ...], Type | None]:
    """The argument types of a signature, and its return type if it names one."""
    value = _parse(signature) if isinstance(signature, str) else signature
    if isinstance(value, Signature):
        return value.args, value.return_type
    if isinstance(value, tuple):
        return tuple(map(parse_type, value)), None
    if isinstance(signature, str) and isinstance(value, Type) and signature.lstrip()[0] == "(":
        return (value,), None
    raise TypeError(
        f"{signature!r} is not a signature: write the return type and then the argument types, "
        "as in 'float64(float64[:], int64)', or the argument types alone, as in '(int64,)'"
    )


def parse_type(written: object) -> Type:
    """The type for a type object or a string."""
    value = _parse(written) if isinstance(written, str) else written
    if not isinstance(value, Type):
        raise TypeError(f"{written!r} is not a Mulga type such as float64 or int32[:, ::1]")
    return value


def _parse(text: str) -> Any:
    try:
        parser = _Parser(text)
        value = parser.expression_list()
        parser.expect("")
    except (TypeError, ValueError) as error:
        raise TypeError(f"cannot read {text!r} as a signature or type: {error}") from None
    except RecursionError:
        raise TypeError("a signature or type is nested too deeply") from None
    return value


def _tokenize(text: str) -> list[str]:
    """The words and punctuation marks, and then an empty string for the end."""
    for mark in "()[],:='\"":
        text = text.replace(mark, f" {mark} ")
    return [*text.split(), ""]


def _show(token: str) -> str:
    return repr(token) if token else "the end"


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = _tokenize(text)
        self.position = 0

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def take(self) -> str:
        token = self.peek()
        self.position += 1
        return token

    def accept(self, token: str) -> bool:
        found = self.peek() == token
        if found:
            self.position += 1
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise ValueError(f"expected {_show(token)} but found {_show(self.peek())}")

    def expression_list(self) -> Any:
        """One value, or a tuple if there is a comma."""
        items = [self.expression()]
        if self.peek() != ",":
            return items[0]
        while self.accept(",") and self.peek() not in (")", "]", ""):
            items.append(self.expression())
        return tuple(items)

    def expression(self) -> Any:
        value = self.atom()
        while True:
            if self.accept("("):
                value = self.call(value)
            elif self.accept("["):
                value = self.array_of(value)
            else:
                return value

    def atom(self) -> Any:
        token = self.take()
        if token in ("(", "["):
            closer = ")" if token == "(" else "]"
            value = () if self.peek() == closer else self.expression_list()
            self.expect(closer)
            return (value,) if token == "[" and not isinstance(value, tuple) else value
        if token in ("'", '"'):
            word = self.take()
            self.expect(token)
            return word
        if token.removeprefix("-").isdecimal():
            return int(token)
        if token.lstrip("-.")[:1].isdecimal():
            return float(token)
        name = token.removeprefix("types.")
        if name in _NAMES:
            return _NAMES[name]
        if token[:1].isidentifier():
            raise ValueError(f"{token!r} is not the name of a type")
        raise ValueError(f"expected a type but found {_show(token)}")

    def call(self, callee: Any) -> Any:
        arguments = []
        keywords = {}
        while self.peek() != ")":
            if self.peek(1) == "=":
                keyword = self.take()
                self.expect("=")
                keywords[keyword] = self.expression()
            else:
                arguments.append(self.expression())
            if not self.accept(","):
                break
        self.expect(")")
        if isinstance(callee, type):
            return callee(*arguments, **keywords)
        if not isinstance(callee, Type):
            raise ValueError(f"{callee} is not a return type")
        if keywords:
            raise ValueError("the arguments of a signature have no names")
        return Signature(callee, arguments)

    def array_of(self, element: Any) -> Type:
        axes = [self.axis()]
        while self.accept(",") and self.peek() != "]":
            axes.append(self.axis())
        self.expect("]")
        if not isinstance(element, types._Scalar):
            raise ValueError(f"an array's elements must have a scalar type, not {element}")
        return element[tuple(axes)]

    def axis(self) -> slice:
        self.expect(":")
        if self.accept(":") and self.accept("1"):
            return slice(None, None, 1)
        return slice(None)
