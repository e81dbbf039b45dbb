"""What is known about a compiled class: its members, its fields and the layouts that it has."""

import functools
import sys
import threading
from collections.abc import Callable
from types import FunctionType
from typing import Any

from mulga import _core
from mulga._lib.intrinsics import call_with
from mulga._lib.overloads import Call
from mulga.errors import TypingError
from mulga.experimental._assignments import always_assigned
from mulga.experimental._helpers import compile_helper
from mulga.experimental._layouts import Layout, infer_fields
from mulga.types import Type

Function = Callable[..., Any]

# The blueprints whose fields this thread is reading or inferring, which may lead back to them.
_in_progress = threading.local()


class Blueprint:
    """`read_declarations` gives the declared fields' types. It may mention the class itself."""

    def __init__(
        self,
        cls: Any,
        field_names: tuple[str, ...],
        defaults: dict[str, Any],
        read_declarations: Callable[[], dict[str, Type]],
    ) -> None:
        self.cls = cls
        self.field_names = field_names
        #: The values that the class's body gives to fields.
        self.defaults = defaults
        #: Why a field's type could not be inferred.
        self.problems: dict[str, str] = {}
        self._read_declarations = read_declarations
        self._layouts: dict[frozenset[tuple[str, Type]], Layout] = {}
        self._layouts_by_call: dict[Call, Layout] = {}
        self._constructors: dict[tuple[str, ...], Function] = {}
        # With these, `pickle` finds the blueprint of a class that it can import.
        self.__module__ = cls.__module__
        self.__qualname__ = f"{cls.__qualname__}._blueprint"

    @property
    def initializer(self) -> Any:
        found = vars(self.cls).get("__init__")
        return found if isinstance(found, _core.Dispatcher) else None

    @functools.cached_property
    def always_set(self) -> set[str]:
        """The fields that have a value whenever they can be read."""
        code = self.initializer and self.initializer.__code__
        return self.defaults.keys() | (always_assigned(code, self.field_names) if code else set())

    # Layouts

    @functools.cached_property
    def declared(self) -> dict[str, Type]:
        declared: dict[str, Type] = self._guarded("declared", self._read_declarations)
        return declared

    def has_one_type(self) -> bool:
        """Whether all fields are declared. While that is being found out, it is assumed."""
        return self._is_in_progress("declared") or len(self.declared) == len(self.field_names)

    def declared_layout(self) -> Layout:
        if not self.has_one_type():
            inferred = ", ".join(name for name in self.field_names if name not in self.declared)
            raise TypeError(
                f"the instances of {self.cls.__name__} differ in type, since some fields are "
                f"inferred: declare {inferred}, or use typeof() on an instance"
            )
        return self.layout_with({})

    def layout_with(self, inferred: dict[str, Type]) -> Layout:
        key = frozenset(inferred.items())
        if key not in self._layouts:
            self._layouts.setdefault(key, Layout(self, inferred))
        return self._layouts[key]

    def layout_for(self, call: Call) -> Layout:
        """That of the instance which the class makes from these arguments."""
        if self.has_one_type():
            return self.layout_with({})
        if call not in self._layouts_by_call:
            if self._is_in_progress("inferred"):
                problem = "declare the fields of a class whose __init__ makes another instance"
                self.problems.update(dict.fromkeys(self.field_names, problem))
                raise TypingError(problem)
            inferred = self._guarded("inferred", lambda: infer_fields(self, call))
            self._layouts_by_call[call] = self.layout_with(inferred)
        return self._layouts_by_call[call]

    def _is_in_progress(self, task: str) -> bool:
        return (self, task) in vars(_in_progress).get("tasks", ())

    def _guarded(self, task: str, work: Callable[[], Any]) -> Any:
        tasks = vars(_in_progress).setdefault("tasks", set())
        tasks.add((self, task))
        try:
            return work()
        finally:
            tasks.discard((self, task))

    # The interpreter's side

    def constructor(self, keywords: tuple[str, ...]) -> Function:
        """A compiled function of a tuple of arguments, whose last belong to the keywords."""
        if keywords not in self._constructors:
            self._constructors[keywords] = _make_constructor(self.cls, keywords)
        return self._constructors[keywords]

    def __reduce__(self) -> Any:
        from mulga import _pickling

        return _pickling.reduce(self)

    def _pickle_recipe(self) -> tuple[Any, ...]:
        from mulga.experimental._jitclass import members_of

        declared = self.declared

        # A function's cells are pickled after the function, so they may lead back to the class.
        def read_declarations() -> dict[str, Type]:
            return declared

        cls = self.cls
        parts = cls.__name__, cls.__bases__[1:], members_of(cls), self.field_names, self.defaults
        return _rebuild, (self._fingerprint(), *parts, read_declarations)

    def _fingerprint(self) -> tuple[Any, ...]:
        members = (getattr(member, "py_func", member) for member in vars(self.cls).values())
        codes = tuple(member.__code__ for member in members if isinstance(member, FunctionType))
        return self.cls.__qualname__, self.field_names, repr(self.declared), codes


def _make_constructor(cls: Any, keywords: tuple[str, ...]) -> Function:
    def construct(arguments: tuple[Any, ...]) -> Any:
        return call_with(cls, arguments, keywords)

    return compile_helper(construct, cls.__name__)


def _rebuild(fingerprint: tuple[Any, ...], name: str, *parts: Any) -> Blueprint:
    """Prefers the same class of this process's own script, which its functions refer to."""
    from mulga.experimental._jitclass import build_class

    own = getattr(getattr(sys.modules.get("__main__"), name, None), "_blueprint", None)
    is_from_script = parts[1]["__module__"] in ("__main__", "__mp_main__")
    if is_from_script and isinstance(own, Blueprint) and own._fingerprint() == fingerprint:
        return own
    blueprint: Blueprint = build_class(name, *parts)._blueprint
    return blueprint
