"""Code from outside Python that the driver links with a kernel."""

import os
import re
from pathlib import Path
from typing import Any

_PTX = 1
_EXTERNAL_FUNCTION = re.compile(r"\.extern\s+\.func\s+(?:\([^)]*\)\s*)?([\w$]+)")


class Linkable:
    """Code in memory, for `link=`."""

    #: The driver's `CUjitInputType`.
    _kind: int
    _suffix: str

    def __init__(self, data: str | bytes, name: str | None = None) -> None:
        if not isinstance(data, (str, bytes)):
            raise TypeError(f"the code must be str or bytes, not {type(data).__name__}")
        self.data = data
        self.name = name or f"unnamed{self._suffix}"

    def _bytes(self) -> bytes:
        return self.data.encode() if isinstance(self.data, str) else self.data

    def _for_driver(self, capability: int) -> bytes:
        return self._bytes()


class CUSource(Linkable):
    """CUDA C++, which NVRTC compiles."""

    _kind, _suffix = _PTX, ".cu"

    def _for_driver(self, capability: int) -> bytes:
        from mulga.cuda._nvrtc import compile_source

        options = ("--relocatable-device-code=true", f"-I{Path(self.name).absolute().parent}")
        return compile_source(self._bytes(), self.name, capability, options).image


class PTXSource(Linkable):
    _kind, _suffix = _PTX, ".ptx"


class Cubin(Linkable):
    _kind, _suffix = 0, ".cubin"


class Fatbin(Linkable):
    _kind, _suffix = 2, ".fatbin"


class Object(Linkable):
    _kind, _suffix = 3, ".o"


class Archive(Linkable):
    _kind, _suffix = 4, ".a"


_BY_SUFFIX = {cls._suffix: cls for cls in (CUSource, PTXSource, Cubin, Fatbin, Object, Archive)}

# What defines each declared function. A later declaration of a name replaces an earlier one.
_declared: dict[str, list[Linkable]] = {}


def checked(link: Any) -> list[Linkable]:
    """Takes None, one path or piece of code, or several. Reads the files."""
    if link is None:
        return []
    is_single = isinstance(link, (str, os.PathLike, Linkable))
    return [_linkable(item) for item in ([link] if is_single else link)]


def register(name: str, link: Any) -> None:
    """Has every kernel that calls the named function linked with this code."""
    _declared[name] = checked(link)


def inputs_for(link: list[Linkable], ptx: str, capability: int) -> list[tuple[int, str, bytes]]:
    """The kind, name and bytes of all that a kernel is linked with."""
    wanted = list(link)
    for name in _EXTERNAL_FUNCTION.findall(ptx):
        wanted += _declared.get(name, [])
    # Several functions may come from one file, which must not be linked twice.
    distinct = {(type(item), item._bytes()): item for item in wanted}
    return [(item._kind, item.name, item._for_driver(capability)) for item in distinct.values()]


def _linkable(item: object) -> Linkable:
    if isinstance(item, Linkable):
        return item
    if not isinstance(item, (str, os.PathLike)):
        raise TypeError(f"link takes paths and objects such as CUSource, not {item!r}")
    path = Path(item)
    if path.suffix not in _BY_SUFFIX:
        raise ValueError(f"cannot link {path}: its name must end in {', '.join(_BY_SUFFIX)}")
    return _BY_SUFFIX[path.suffix](path.read_bytes(), str(path.absolute()))
