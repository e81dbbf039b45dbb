"""The object that `jit` returns. Calls go straight to its base class, which is in C++."""

import functools
from collections.abc import Callable
from types import CodeType
from typing import IO, TYPE_CHECKING, Any, Self

from mulga import _core, types
from mulga._descriptions import Description, describe, from_description
from mulga._function_state import snapshot
from mulga._options import check_declared_variables, settings_for
from mulga.types import Signature, Type

if TYPE_CHECKING:
    from mulga._dispatcher_records import CacheStatistics, Overload, TargetOptions
    from mulga._explanation import Explanation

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
        self._configure(settings)
        self._declared: list[Signature] = []
        self._can_compile = not signatures
        #: The function as a pickle has it. Signatures freeze its globals, for workers too.
        self._frozen_func: Any = snapshot(function) if signatures else function
        if signatures:
            for signature in signatures:
                self._declare(signature, is_being_decorated=True)
            _core.close_signatures(self)

    def __repr__(self) -> str:
        return f"<compiled function {self.__qualname__}>"

    def __reduce__(self) -> str | tuple[Any, ...]:
        from mulga._pickling import reduce

        return reduce(self)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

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

    def recompile(self) -> None:
        """Compiles again what has been compiled, with the present globals and `targetoptions`.

        Compiled callers keep the old code until they are recompiled too.
        """
        called = [arguments for arguments, _ in _core.compiled_overloads(self)]
        # Another thread may still be running the old code.
        vars(self).setdefault("_retired", []).append(_core.forget_code(self))
        if self._frozen_func is not self.py_func:
            self._frozen_func = snapshot(self.py_func)
        for arguments in called:
            _core.precompile(self, arguments)

    def disable_compile(self, val: bool = True) -> None:
        """Closes the list of signatures, so that arguments are converted to fit. False opens it."""
        if not val:
            _core.reopen_signatures(self)
        elif not self.signatures:
            raise ValueError(f"{self.__name__} has not been compiled yet, so no call could succeed")
        else:
            declared = [signature.args for signature in self._declared]
            for arguments in self.signatures:
                if arguments not in declared:
                    self._declare(arguments, is_being_decorated=False)
            _core.close_signatures(self)
        self._can_compile = not val

    def enable_caching(self) -> None:
        """Uses the disk cache from now on, as is the default."""
        self.targetoptions["cache"] = True

    @functools.cached_property
    def targetoptions(self) -> "TargetOptions":
        """The decorator's options. A change applies to what is compiled afterwards."""
        from mulga._dispatcher_records import TargetOptions

        options = {"nopython": True, "boundscheck": None, **self._settings["options"]}
        return TargetOptions(options, self._change_options)

    @property
    def locals(self) -> dict[str, object]:
        """The declared types of variables."""
        return dict(self._settings["options"].get("locals") or {})

    @property
    def overloads(self) -> dict[tuple[Type, ...], "Overload"]:
        """What the function has been declared or compiled for, by the argument types."""
        from mulga._dispatcher_records import Overload

        return {signature.args: Overload(signature, self) for signature in self.nopython_signatures}

    @property
    def stats(self) -> "CacheStatistics":
        """How often the disk cache had the machine code."""
        from mulga._dispatcher_records import cache_statistics

        return cache_statistics(self, self._settings["cache"])

    def inspect_types(self, file: IO[str] | None = None, signature: object = None) -> None:
        """Prints the source with the type of each variable, for each signature or for one."""
        print(self._explanation(signature, ()), file=file)

    def explain(self, signature: object = None, file: IO[str] | None = None) -> "Explanation":
        """Prints the source with its types, and what became of each loop, check and array.

        In a notebook, the result is shown instead.
        """
        topics = ("loop", "parallel", "fusion", "check", "allocation")
        return self._explanation(signature, topics)._show(file)

    def parallel_diagnostics(self, signature: object = None, level: int = 1) -> None:
        """Prints the part of `explain` that is about threads and fusion. All levels are alike."""
        print(self._explanation(signature, ("parallel", "fusion")))

    def inspect_llvm(self, signature: object = None) -> str | dict[tuple[Type, ...], str]:
        """The optimised LLVM IR for a signature, or a dict of it for each."""
        return self._inspect("llvm", signature)

    def inspect_asm(self, signature: object = None) -> str | dict[tuple[Type, ...], str]:
        """The assembly for a signature, or a dict of it for each."""
        return self._inspect("asm", signature)

    def _configure(self, settings: dict[str, Any]) -> None:
        _core.configure(self, settings)
        self._settings = settings

    def _change_options(self, options: dict[str, Any]) -> None:
        self._configure(self._settings | settings_for(options, kernel=self._settings["kernel"]))

    def _pickle_recipe(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        state = self._frozen_func, self._settings, self._declared, self._can_compile
        return _restore, (type(self), *state)

    def _declare(self, signature: object, *, is_being_decorated: bool) -> tuple[Type, ...]:
        from mulga._signatures import parse_signature

        arguments, result = parse_signature(signature)
        described_result = None if result is None else describe(result)
        _core.declare(self, tuple(map(describe, arguments)), described_result, is_being_decorated)
        self._declared.append(Signature(result, arguments))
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

    def _explanation(self, signature: object, topics: tuple[str, ...]) -> "Explanation":
        from mulga._explanation import Explanation, Listing, with_remarks

        known = self._specializations()
        if topics and not known:
            raise ValueError(f"{self.__name__} has not been compiled yet: call it first")
        listings = []
        for arguments in known if signature is None else [self._known_arguments(signature)]:
            described, result, assignments = known[arguments]
            listed = ", ".join(map(str, arguments))
            heading = f"{self.__name__}({listed}) -> {from_description(result)}"
            listing = Listing(self.py_func.__code__, heading)
            listing.add_types(assignments)
            remarks = _core.remarks_on(self, described) if topics else []
            listings += with_remarks(listing, (each for each in remarks if each[0] in topics))
        return Explanation(listings)

    def _inspect(self, form: str, signature: object) -> str | dict[tuple[Type, ...], str]:
        known = self._specializations()

        def text_for(arguments: tuple[Type, ...]) -> str:
            return str(_core.generate_text(self, known[arguments][0], form))

        if signature is not None:
            return text_for(self._known_arguments(signature))
        return {arguments: text_for(arguments) for arguments in known}


def _restore(
    cls: type[Dispatcher],
    function: Callable[..., Any],
    settings: dict[str, Any],
    signatures: list[object],
    can_compile: bool,
) -> Dispatcher:
    dispatcher = cls(function, settings, signatures)
    dispatcher._frozen_func = function
    dispatcher.disable_compile(not can_compile)
    return dispatcher


def _usual_argument(declared: Type) -> Description:
    """What is most often passed for a declared type: a Python number, or a contiguous array."""
    if declared in _PYTHON_NUMBERS:
        return ("scalar", declared.name, True)
    if isinstance(declared, types.Optional):
        return _usual_argument(declared.type)
    if isinstance(declared, types.BaseNamedTuple):
        return ("named_tuple", tuple(map(_usual_argument, declared)), declared.instance_class)
    if isinstance(declared, types.BaseTuple):
        return ("tuple", tuple(map(_usual_argument, declared.types)))
    description = describe(declared)
    if isinstance(declared, types.Array) and declared.layout == "A":
        return (*description[:3], "C", *description[4:])
    return description
