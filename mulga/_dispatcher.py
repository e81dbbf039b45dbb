"""The object that `jit` returns. Calls go straight to its base class, which is in C++."""

import functools
from collections.abc import Callable
from types import CodeType
from typing import IO, Any

from mulga import _core, types
from mulga._descriptions import Description, describe, from_description
from mulga._options import check_declared_variables
from mulga.types import Signature, Type

_PYTHON_NUMBERS = (types.boolean, types.int64, types.float64, types.complex128)


class Dispatcher(_core.Dispatcher):
    """A function that is compiled for the types of each call's arguments."""

    __name__: str
    __qualname__: str

    def __init__(
        self,
        function: Callable[..., Any],
        settings: dict[str, Any],
        signatures: list[object] | None = None,
    ) -> None:
        functools.update_wrapper(self, function)
        #: The undecorated function.
        self.py_func = function
        check_declared_variables(function, settings)
        _core.configure(self, settings)
        if signatures:
            for signature in signatures:
                self._declare(signature, is_being_decorated=True)
            _core.close_signatures(self)

    def __repr__(self) -> str:
        return f"<compiled function {self.__qualname__}>"

    def __reduce__(self) -> str:
        # By name, as a plain function is.
        return self.__qualname__

    @property
    def __code__(self) -> CodeType:
        return self.py_func.__code__

    @property
    def __defaults__(self) -> tuple[Any, ...] | None:
        return self.py_func.__defaults__

    @property
    def signatures(self) -> list[tuple[Type, ...]]:
        """The argument types that the function has been declared or compiled for."""
        return list(self._specializations())

    @property
    def nopython_signatures(self) -> list[Signature]:
        """The same, with the result types."""
        return [
            Signature(from_description(result), arguments)
            for arguments, (_, result, _) in self._specializations().items()
        ]

    def compile(self, sig: object) -> "Dispatcher":
        """Compiles for a signature now, instead of at the first call."""
        arguments = self._declare(sig, is_being_decorated=False)
        _core.precompile(self, tuple(map(_usual_argument, arguments)))
        return self

    def inspect_types(self, file: IO[str] | None = None, signature: object = None) -> None:
        """Prints the source with the type of each variable, for each signature or for one."""
        from mulga._diagnostics import annotate

        known = self._specializations()
        for arguments in known if signature is None else [self._known_arguments(signature)]:
            _, result, assignments = known[arguments]
            heading = f"{self.__name__} {Signature(from_description(result), arguments)}"
            print(annotate(self.py_func.__code__, heading, assignments), file=file)

    def inspect_llvm(self, signature: object = None) -> str | dict[tuple[Type, ...], str]:
        """The optimised LLVM IR for a signature, or a dict of it for each."""
        return self._inspect("llvm", signature)

    def inspect_asm(self, signature: object = None) -> str | dict[tuple[Type, ...], str]:
        """The assembly for a signature, or a dict of it for each."""
        return self._inspect("asm", signature)

    def _declare(self, signature: object, *, is_being_decorated: bool) -> tuple[Type, ...]:
        from mulga._signatures import parse_signature

        arguments, result = parse_signature(signature)
        described_result = None if result is None else describe(result)
        _core.declare(self, tuple(map(describe, arguments)), described_result, is_being_decorated)
        return arguments

    def _specializations(self) -> dict[tuple[Type, ...], "_core.Specialization"]:
        """By argument types. Those that differ only in Python against NumPy scalars count once."""
        found: dict[tuple[Type, ...], _core.Specialization] = {}
        for specialization in _core.specializations(self):
            found.setdefault(tuple(map(from_description, specialization[0])), specialization)
        return found

    def _known_arguments(self, signature: object) -> tuple[Type, ...]:
        from mulga._signatures import parse_signature

        arguments, _ = parse_signature(signature)
        if arguments not in self._specializations():
            raise KeyError(f"{self.__name__} has not been compiled for {arguments}")
        return arguments

    def _inspect(self, form: str, signature: object) -> str | dict[tuple[Type, ...], str]:
        known = self._specializations()

        def text_for(arguments: tuple[Type, ...]) -> str:
            return str(_core.generate_text(self, known[arguments][0], form))

        if signature is not None:
            return text_for(self._known_arguments(signature))
        return {arguments: text_for(arguments) for arguments in known}


def _usual_argument(declared: Type) -> Description:
    """What is most often passed for a declared type: a Python number, or a contiguous array."""
    if declared in _PYTHON_NUMBERS:
        return ("scalar", declared.name, True)
    if isinstance(declared, types.Optional):
        return _usual_argument(declared.type)
    if isinstance(declared, types.BaseTuple):
        return ("tuple", tuple(map(_usual_argument, declared.types)))
    description = describe(declared)
    if isinstance(declared, types.Array) and declared.layout == "A":
        return (*description[:3], "C", *description[4:])
    return description
