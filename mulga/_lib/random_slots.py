"""Numbers the objects that compiled code refers to at run time: see src/runtime/random_slots.h.

A number follows from a name, so the same program finds its code in the disk cache in a new process.
"""

import ctypes
import functools
import struct
import sys
import zlib
from typing import Any

import numpy as np

from mulga import _core
from mulga.errors import TypingError

_holders: dict[int, object] = {}


def slot_for(name: str, holder: object) -> int:
    """The holder's own slot. The holder is kept alive, as compiled code may use it at any time."""
    first = zlib.crc32(name.encode())
    for step in range(_core.FOREIGN_SLOTS):
        slot = (first + step) % _core.FOREIGN_SLOTS
        if _holders.setdefault(slot, holder) is holder:
            return slot
    raise TypingError("compiled code refers to too many generators: pass them as arguments")


def holder_of(slot: int) -> object:
    return _holders[slot]


@functools.cache
def sampler_slot(name: str) -> int:
    """The slot of NumPy's C function `random_<name>`, which its `Generator` also calls."""
    library = ctypes.CDLL(sys.modules["numpy.random._generator"].__file__)
    function = getattr(library, f"random_{name}", None)
    if function is None:
        raise TypingError(f"this build of NumPy does not export its sampler random_{name}")
    slot = slot_for(name, function)
    _core.bind_address(slot, ctypes.cast(function, ctypes.c_void_p).value or 0)
    return slot


def bound_samplers() -> dict[int, str]:
    """The symbol of each of NumPy's samplers that has a slot."""
    names = {slot: getattr(holder, "__name__", "") for slot, holder in _holders.items()}
    return {slot: name for slot, name in names.items() if name.startswith("random_")}


def recognise_pcg64() -> None:
    """Lets the runtime draw from NumPy's PCG64 without calls, if its private layout is as known."""
    model = np.random.PCG64(1)
    np.random.Generator(model).integers(2, dtype=np.uint32)  # leaves half a word
    memory = ctypes.string_at(id(model), type(model).__basicsize__)
    state: Any = model.state
    interface = model.ctypes
    sequence = b"".join(state["state"][key].to_bytes(16, "little") for key in ("state", "inc"))
    expected = struct.pack("PiI", id(model) + memory.find(sequence), 1, state["uinteger"])
    start = interface.state_address - id(model)
    if sequence in memory and memory[start : start + len(expected)] == expected:
        _core.recognise_pcg64(ctypes.cast(interface.next_uint64, ctypes.c_void_p).value or 0)
