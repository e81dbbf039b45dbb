"""Checks a decorator's options, and puts them in the form that the compiler takes."""

from collections.abc import Callable, Mapping
from typing import Any

from mulga import _environment
from mulga._descriptions import describe

_DEFAULTS: dict[str, Any] = {
    "nopython": True,
    "parallel": False,
    "fastmath": False,
    "nogil": False,
    "cache": True,
    "boundscheck": True,
    "error_model": "python",
    "inline": "never",
    "locals": {},
    "forceinline": False,
    "debug": False,
}
# These steer parts of Numba that Mulga lacks, and change no result.
_WITHOUT_EFFECT = frozenset(
    {"looplift", "no_rewrites", "no_cpython_wrapper", "no_cfunc_wrapper", "_nrt"}
    | {"_dbg_extend_lifetimes", "_dbg_optnone", "_target", "target_backend"}
)
_FAST_MATH_FLAGS = frozenset({"nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"})


def settings_for(options: Mapping[str, Any], *, kernel: bool = False) -> dict[str, Any]:
    """Raises TypeError or ValueError for an option that is unknown or has a bad value."""
    for name in options:
        if name == "pipeline_class":
            raise TypeError("Mulga does not offer pipeline_class: Numba's passes cannot run here")
        if name not in _DEFAULTS and name not in _WITHOUT_EFFECT:
            raise TypeError(unknown_option(name, _DEFAULTS))
    given = {name: value for name, value in options.items() if value is not None}
    values = {**_DEFAULTS, **given}
    _flag(values, "nopython")
    _flag(values, "debug")
    if isinstance(values["parallel"], Mapping):
        values["parallel"] = values["parallel"].get("prange", True)
    if callable(values["inline"]):  # a cost model, which would read Numba's IR
        values["inline"] = "never"
    if _flag(values, "forceinline"):
        values["inline"] = "always"
    if _environment.BOUNDSCHECK is not None:
        values["boundscheck"] = bool(_environment.BOUNDSCHECK)
    return {
        "options": dict(options),
        "kernel": kernel,
        "parallel": _flag(values, "parallel"),
        "nogil": _flag(values, "nogil"),
        "cache": _flag(values, "cache"),
        "boundscheck": _flag(values, "boundscheck"),
        "fastmath": _fast_math_flags(values["fastmath"]),
        "checks_division": _choice(values, "error_model", ("python", "numpy")) == "python",
        "always_inline": _choice(values, "inline", ("never", "always", False, True))
        in ("always", True),
        "locals": _declared_variables(values["locals"]),
    }


def unknown_option(name: str, known: Mapping[str, Any] | tuple[str, ...]) -> str:
    """The message for an option that doesn't exist."""
    import difflib

    close = difflib.get_close_matches(name, list(known), n=1)
    advice = f"did you mean {close[0]!r}?" if close else f"the options are {', '.join(known)}"
    return f"unknown option {name!r}: {advice}"


def check_declared_variables(function: Callable[..., Any], settings: Mapping[str, Any]) -> None:
    """Warns of an entry in `locals` that names no variable, which is most likely misspelt."""
    code = function.__code__
    for name in settings["locals"]:
        if name not in code.co_varnames and _environment.WARNS_OF_UNKNOWN_LOCALS:
            import warnings

            from mulga.errors import MulgaWarning

            message = f"`locals` declares {name!r}, which is no variable of {code.co_name}()"
            warnings.warn_explicit(message, MulgaWarning, code.co_filename, code.co_firstlineno)


def _flag(values: Mapping[str, Any], name: str) -> bool:
    return bool(_choice(values, name, (False, True)))


def _choice(values: Mapping[str, Any], name: str, choices: tuple[object, ...]) -> object:
    if values[name] not in choices:
        allowed = " or ".join(map(repr, choices[:2]))
        raise ValueError(f"the option {name} must be {allowed}, not {values[name]!r}")
    return values[name]


def _fast_math_flags(value: object) -> frozenset[str]:
    if isinstance(value, Mapping):
        value = {flag for flag, is_on in value.items() if is_on}
    if value in (False, True):
        return _FAST_MATH_FLAGS if value else frozenset()
    if not isinstance(value, (set, frozenset, list, tuple)):
        raise ValueError(f"the option fastmath must be True, False or a set of flags: {value!r}")
    for flag in value:
        if flag != "fast" and flag not in _FAST_MATH_FLAGS:
            known = ", ".join(sorted(_FAST_MATH_FLAGS))
            raise ValueError(f"unknown fastmath flag {flag!r}: the flags are fast, {known}")
    return _FAST_MATH_FLAGS if "fast" in value else frozenset(value)


def _declared_variables(declared: object) -> dict[str, tuple[Any, ...]]:
    if not isinstance(declared, Mapping) or not all(isinstance(name, str) for name in declared):
        raise TypeError("the option locals must be a dict from variable names to types")
    if not declared:
        return {}
    from mulga._signatures import parse_type

    return {name: describe(parse_type(written)) for name, written in declared.items()}
