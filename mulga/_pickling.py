"""Pickles compiled objects that cannot be imported by name, so that a worker builds each once.

An object takes part by having `_pickle_recipe()`, which returns a factory and its arguments, and a
`__reduce__` that returns `reduce(self)`. For a class, the method is its metaclass's.

The object, and each such object or Python function that it leads to, becomes a *part* that is
pickled on its own. A part's key is a digest of all that it leads to. A worker keeps what it has
built by key, so a second task finds the first one's machine code, and a changed global makes a new
key. Classes that cannot be imported are left to the outer pickler, which may or may not be able to
send them by value.
"""

import collections
import contextlib
import hashlib
import importlib
import io
import marshal
import os
import pickle
import sys
import threading
import weakref
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from mulga import _function_state
from mulga._function_state import Place

# Later versions mark objects by their reference counts, so one code object has several encodings.
_MARSHAL_VERSION = 2
# A worker drops a task's function when the task ends. This many of the latest stay alive anyway.
_MOST_KEPT = 256


class _Part(NamedTuple):
    key: bytes
    #: Tells the process that made the object which one it was. Empty for a Python function.
    origin: bytes
    recipe: bytes
    #: A function's globals and cells. Every cycle runs through these, so they are bound afterwards.
    bindings: dict[Place, bytes]
    #: The parts and classes that the pickles refer to, by their positions in the message.
    parts: list[int]
    classes: list[int]


_tokens: weakref.WeakKeyDictionary[Any, bytes] = weakref.WeakKeyDictionary()
_originals: weakref.WeakValueDictionary[bytes, Any] = weakref.WeakValueDictionary()
_received: weakref.WeakValueDictionary[bytes, Any] = weakref.WeakValueDictionary()
_kept: collections.OrderedDict[bytes, Any] = collections.OrderedDict()
_lock = threading.RLock()


def _start_afresh_in_child() -> None:
    # The child's copies have the globals of the time of the fork, which may not be those sent.
    global _lock
    _lock = threading.RLock()
    _originals.clear()


os.register_at_fork(after_in_child=_start_afresh_in_child)


def reduce(obj: Any) -> str | tuple[Any, ...]:
    """The result for `__reduce__`: by name if the object can be imported, and else by value."""
    return str(obj.__qualname__) if _is_importable(obj) else _reduce_by_value(obj)


class Shipment:
    """Unpickles as its content, in which functions and compiled classes may travel by value."""

    def __init__(self, content: object) -> None:
        self._content = content

    def __reduce__(self) -> tuple[Any, ...]:
        return _reduce_by_value(self._content)


def _reduce_by_value(content: object) -> tuple[Any, ...]:
    packer = _Packer()
    parts = packer.pack(content)
    return _unpack, (sys.version_info[:2], list(map(tuple, parts)), packer.classes)


def _is_importable(obj: Any) -> bool:
    home = sys.modules.get(getattr(obj, "__module__", None) or "")
    if home is None or not _is_module_importable(home):
        return False
    found: object = home
    for name in getattr(obj, "__qualname__", "").split("."):
        found = getattr(found, name, None)
    return found is obj


def _is_module_importable(module: ModuleType) -> bool:
    name = module.__name__
    if module is sys.modules.get("__main__") or getattr(module, "__spec__", None) is None:
        return False
    cloudpickle = sys.modules.get("cloudpickle")
    by_value = cloudpickle.list_registry_pickle_by_value() if cloudpickle else ()
    return not any(f"{name}.".startswith(f"{package}.") for package in by_value)


def _has_recipe(obj: object) -> bool:
    return hasattr(type(obj), "_pickle_recipe")


def _token_of(obj: object) -> bytes:
    """Names an object in every process. A copy that was received keeps the original's."""
    with _lock:
        if obj not in _tokens:
            _tokens[obj] = os.urandom(16)
            _originals[_tokens[obj]] = obj
        return _tokens[obj]


class _Pickler(pickle.Pickler):
    """Pickles a piece of one part, and notes there what it refers to."""

    def __init__(self, file: io.BytesIO, packer: "_Packer", part: _Part) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._packer = packer
        self._part = part

    def persistent_id(self, obj: Any) -> tuple[str, int] | None:
        if isinstance(obj, FunctionType) or _has_recipe(obj):
            if not _is_importable(obj):
                return "part", _position(self._part.parts, self._packer.number_of_part(obj))
        elif isinstance(obj, type) and obj.__module__ != "builtins" and not _is_importable(obj):
            return "class", _position(self._part.classes, self._packer.number_of_class(obj))
        return None

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):
            return _reduce_code(obj)
        if not isinstance(obj, ModuleType):
            return NotImplemented
        if _is_module_importable(obj):
            return importlib.import_module, (obj.__name__,)
        raise pickle.PicklingError(f"a worker could not import the module {obj.__name__}")


def _reduce_code(code: CodeType) -> tuple[Any, ...]:
    try:
        return marshal.loads, (marshal.dumps(code, _MARSHAL_VERSION),)
    except ValueError:  # from Python 3.14 on a constant may be a slice, which that version lacks
        bare = marshal.dumps(code.replace(co_consts=()), _MARSHAL_VERSION)
        return _make_code, (bare, code.co_consts)


def _make_code(bare: bytes, constants: tuple[Any, ...]) -> Any:
    return marshal.loads(bare).replace(co_consts=constants)


def _position(items: list[Any], item: Any) -> int:
    if item not in items:
        items.append(item)
    return items.index(item)


class _Packer:
    """Makes the parts of one message. The first holds the content itself."""

    def __init__(self) -> None:
        self.classes: list[type] = []
        self._objects: list[Any] = [None]
        self._numbers: dict[int, int] = {}

    def number_of_part(self, obj: object) -> int:
        if id(obj) not in self._numbers:
            self._numbers[id(obj)] = len(self._objects)
            self._objects.append(obj)
        return self._numbers[id(obj)]

    def number_of_class(self, cls: type) -> int:
        return _position(self.classes, cls)

    def pack(self, content: object) -> list[_Part]:
        parts = [self._part(b"", (_identity, (content,)), "an object")]
        while len(parts) < len(self._objects):
            parts.append(self._part_for(self._objects[len(parts)]))
        digests = list(map(self._own_digest, parts))
        return [
            part._replace(key=_key_of(number, parts, digests)) for number, part in enumerate(parts)
        ]

    def _part_for(self, obj: Any) -> _Part:
        name = getattr(obj, "__name__", "a compiled object")
        if _has_recipe(obj):
            return self._part(_token_of(obj), type(obj)._pickle_recipe(obj), name)
        bindings = _function_state.bindings_of(obj)
        submodules = _function_state.submodules_of(obj, bindings)
        arguments = obj.__code__, _function_state.attributes_of(obj), submodules
        part = self._part(b"", (_make_function, arguments), name)
        for place, value in bindings.items():
            variable = place if isinstance(place, str) else obj.__code__.co_freevars[place]
            part.bindings[place] = self._dump(value, part, f"{variable!r}, which {name}() uses")
        return part

    def _part(self, origin: bytes, recipe: object, name: str) -> _Part:
        part = _Part(b"", origin, b"", {}, [], [])
        return part._replace(recipe=self._dump(recipe, part, name))

    def _dump(self, value: object, part: _Part, subject: str) -> bytes:
        file = io.BytesIO()
        try:
            _Pickler(file, self, part).dump(value)
        except (pickle.PicklingError, TypeError, ValueError, AttributeError) as error:
            raise pickle.PicklingError(f"cannot pickle {subject}: {error}") from error
        return file.getvalue()

    def _own_digest(self, part: _Part) -> bytes:
        # A pickle marks its own end, so these cannot run into each other.
        digest = hashlib.sha256(repr(list(part.bindings)).encode())
        for piece in (part.recipe, *part.bindings.values()):
            digest.update(piece)
        for number in part.classes:
            digest.update(_token_of(self.classes[number]))
        digest.update(part.origin)
        return digest.digest()


def _key_of(number: int, parts: list[_Part], digests: list[bytes]) -> bytes:
    """Numbers what the part leads to from itself, so that its key is the same in any message."""
    order = [number]
    digest = hashlib.sha256()
    for member in order:
        links = [_position(order, other) for other in parts[member].parts]
        digest.update(digests[member] + repr(links).encode())
    return digest.digest()


def _identity(content: object) -> object:
    return content


def _make_function(code: CodeType, attributes: dict[str, Any], submodules: list[str]) -> Any:
    for name in submodules:
        # The name may have been an unrelated attribute's, and its module only the sender's.
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    return _function_state.unbound_function(code, attributes)


def _unpack(version: tuple[int, int], parts: list[tuple[Any, ...]], classes: list[type]) -> Any:
    if version != sys.version_info[:2]:
        raise pickle.UnpicklingError(
            "a compiled function was pickled as the bytecode of Python {}.{}, "
            "so it cannot be loaded by Python {}.{}".format(*version, *sys.version_info[:2])
        )
    with _lock:
        unpacker = _Unpacker(list(map(_Part._make, parts)), classes)
        content = unpacker.build(0)
        # Only now, so that a failure leaves nothing half built for the next task to find.
        unpacker.keep_objects()
        return content


class _StillBeingBuilt(Exception):
    """A value leads back to an object whose factory has not returned yet."""


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, resolve: Callable[[str, int], object]) -> None:
        super().__init__(io.BytesIO(data))
        self._resolve = resolve

    def persistent_load(self, reference: tuple[str, int]) -> object:
        return self._resolve(*reference)


class _Unpacker:
    """Builds callees first, since a factory may compile, and so read its function's globals."""

    def __init__(self, parts: list[_Part], classes: list[type]) -> None:
        self._parts = parts
        self._classes = classes
        self._built: dict[int, Any] = {}
        self._started: set[int] = set()
        self._unbound: list[tuple[int, Place]] = []

    def build(self, number: int) -> Any:
        if number in self._built:
            return self._built[number]
        part = self._parts[number]
        known = _originals.get(part.origin, _received.get(part.key))
        self._built[number] = self._make(number) if known is None else known
        self._unbound += [(number, place) for place in part.bindings]
        self._bind_what_is_ready()
        return self._built[number]

    def keep_objects(self) -> None:
        for number, obj in self._built.items():
            part = self._parts[number]
            if part.origin and part.origin not in _originals:
                _tokens[obj] = part.origin
                _received[part.key] = _kept[part.key] = obj
                _kept.move_to_end(part.key)
        while len(_kept) > _MOST_KEPT:
            _kept.popitem(last=False)

    def _make(self, number: int) -> Any:
        if number in self._started:
            raise _StillBeingBuilt
        self._started.add(number)
        try:
            factory, arguments = self._load(self._parts[number], self._parts[number].recipe)
            return factory(*arguments)
        finally:
            self._started.remove(number)

    def _bind_what_is_ready(self) -> None:
        waiting, self._unbound = self._unbound, []
        for number, place in waiting:
            part = self._parts[number]
            try:
                value = self._load(part, part.bindings[place])
            except _StillBeingBuilt:
                self._unbound.append((number, place))
            else:
                _function_state.bind(self._built[number], place, value)

    def _load(self, part: _Part, data: bytes) -> Any:
        def resolve(kind: str, position: int) -> object:
            if kind == "class":
                return self._classes[part.classes[position]]
            return self.build(part.parts[position])

        return _Unpickler(data, resolve).load()
