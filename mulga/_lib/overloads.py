"""The choosers that users register with `mulga.extending`."""

from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, NamedTuple

from mulga import _core, types
from mulga._decorators import jit
from mulga._descriptions import as_named
from mulga._options import settings_for
from mulga.errors import TypingError
from mulga.types import Type

Function = Callable[..., Any]

_CO_VARIADIC = 0x04 | 0x08


class Call(NamedTuple):
    """The types of a call's arguments, of which the last belong to the keywords."""

    types: tuple[Type, ...]
    keywords: tuple[str, ...]

    @property
    def args(self) -> tuple[Type, ...]:
        return self.types[: len(self.types) - len(self.keywords)]

    @property
    def kwargs(self) -> dict[str, Type]:
        return dict(zip(self.keywords, self.types[len(self.args) :]))

    def __str__(self) -> str:
        named = (f"{name}={t}" for name, t in self.kwargs.items())
        return ", ".join((*map(str, self.args), *named))


class Settings(NamedTuple):
    jit_options: dict[str, Any]
    is_strict: bool
    prefers_literals: bool
    is_for_gpu: bool

    @classmethod
    def of(
        cls,
        jit_options: Mapping[str, Any] | None = None,
        strict: bool = True,
        inline: object = "never",
        prefer_literal: bool = False,
        target: str = "generic",
    ) -> "Settings":
        """Checks the options of `overload`."""
        if target not in ("generic", "cpu", "cuda", "gpu"):
            raise ValueError(
                f"the option target must be 'generic', 'cpu' or 'cuda', not {target!r}"
            )
        options = dict(jit_options or {})
        # A function would judge Numba's IR. The compiler's own rule takes its place.
        if inline != "never" and not callable(inline):
            options["inline"] = inline
        settings_for(options)
        return cls(options, strict, prefer_literal, target in ("cuda", "gpu"))


class Overload:
    """One chooser. It remembers its answers, so a recursive implementation meets itself again."""

    def __init__(self, target: object, chooser: Function, settings: Settings) -> None:
        self.target = target
        self.settings = settings
        self._chooser = chooser
        self._answers: dict[Call, Function | None] = {}

    def choose(self, call: Call) -> Function | None:
        if call not in self._answers:
            self._check_arguments(call)
            shown = call._replace(types=tuple(map(as_named, call.types)))
            answer = self._chooser(*shown.args, **shown.kwargs)
            self._answers.setdefault(call, None if answer is None else self._prepare(answer))
        return self._answers[call]

    def _check_arguments(self, call: Call) -> None:
        import inspect

        try:
            inspect.signature(self._chooser).bind(*call.args, **call.kwargs)
        except TypeError as error:
            raise TypingError(str(error)) from None

    def _prepare(self, answer: Any) -> Function:
        if isinstance(answer, _core.Dispatcher):
            return answer
        is_pair = isinstance(answer, tuple) and len(answer) == 2
        signature, implementation = answer if is_pair else (None, answer)
        if not isinstance(implementation, FunctionType):
            raise TypeError(f"an overload must return a Python function or None, not {answer!r}")
        if self.settings.is_strict and isinstance(self._chooser, FunctionType):
            _require_same_parameters(self._chooser, implementation)
        if is_pair or self.settings.jit_options or implementation is self.target:
            return jit(signature, **self.settings.jit_options)(implementation)
        return implementation


def _require_same_parameters(chooser: Function, implementation: Function) -> None:
    import inspect

    def parameters_of(function: Function) -> list[tuple[object, ...]]:
        found = inspect.signature(function).parameters.values()
        return [(p.name, p.kind is p.KEYWORD_ONLY, repr(p.default)) for p in found]

    is_variadic = (chooser.__code__.co_flags | implementation.__code__.co_flags) & _CO_VARIADIC
    if not is_variadic and parameters_of(chooser) != parameters_of(implementation):
        raise TypingError(
            f"the implementation that {chooser.__name__} returns has other parameters or defaults "
            "than it does: make them the same, or pass strict=False"
        )


_functions: dict[int, list[Overload]] = {}
_members: dict[tuple[str, str], list[tuple[Callable[[Type], bool], Overload]]] = {}


def add_function(target: object, chooser: Function, settings: Settings) -> None:
    _functions.setdefault(id(target), []).append(Overload(target, chooser, settings))
    _core.EXTENDED.add(id(target))


def add_member(
    kind: str, name: str, matches: Callable[[Type], bool], chooser: Function, settings: Settings
) -> None:
    _members.setdefault((kind, name), []).append((matches, Overload(None, chooser, settings)))
    _core.EXTENDED.add(name)


def of_function(target: object) -> list[Overload]:
    return _functions.get(id(target), [])


def of_member(kind: str, name: str, receiver: Type) -> list[Overload]:
    return [overload for matches, overload in _members.get((kind, name), ()) if matches(receiver)]


def choose(
    overloads: list[Overload], call: Call, literals: list[int | None], reasons: list[str]
) -> Function | None:
    """The first implementation that a chooser offers. Their refusals are added to `reasons`."""
    general = call._replace(types=tuple(map(types.unliteral, call.types)))
    literal = call._replace(types=tuple(map(_as_literal, call.types, literals)))
    for overload in sorted(overloads, key=lambda overload: overload.settings.is_for_gpu):
        views = (literal, general) if overload.settings.prefers_literals else (general, literal)
        for view in dict.fromkeys(views):
            try:
                implementation = overload.choose(view)
            except TypingError as error:
                reasons.append(str(error))
                continue
            # That is how a chooser asks for the literal types. If there are none yet, typing it
            # makes the compiler come back with them.
            is_request = view != literal and _calls_literally(implementation)
            if implementation is not None and not is_request:
                return implementation
    return None


def _calls_literally(implementation: Function | None) -> bool:
    return implementation is not None and "literally" in implementation.__code__.co_names


def _as_literal(t: Type, bits: int | None) -> Type:
    if bits is None or not t._weak:
        return t
    if isinstance(t, types.Boolean):
        return types.BooleanLiteral(bool(bits))
    return types.IntegerLiteral(bits % 2**64 if t == types.uint64 else bits)
