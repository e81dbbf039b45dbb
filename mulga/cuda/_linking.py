"""Code from outside Python that the driver links with a kernel."""

import os
import re
from pathlib import Path
from typing import Any

_PTX = 1
# The extension adds one for each call of a function that is declared with `link`.
_LINK_COMMENT = re.compile(r"^// link (\w+)$", re.MULTILINE)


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

_declared: dict[str, list[Linkable]] = {}


def checked(link: Any) -> list[Linkable]:
    """Takes None, one path or piece of code, or several. Reads the files."""
    if link is None:
        return []
    is_single = isinstance(link, (str, os.PathLike, Linkable))
    return [_linkable(item) for item in ([link] if is_single else link)]


def register(link: Any) -> str:
    """Gives a key for the code, which is the same in every process, as the disk cache needs."""
    import hashlib

    items = checked(link)
    contents = repr([(item._suffix, item.name, item._bytes()) for item in items])
    key = hashlib.sha256(contents.encode()).hexdigest()[:32]
    _declared[key] = items
    return key


def inputs_for(link: list[Linkable], ptx: str, capability: int) -> list[tuple[int, str, bytes]]:
    """The kind, name and bytes of all that a kernel is linked with."""
    wanted = list(link)
    for key in _LINK_COMMENT.findall(ptx):
        wanted += _declared[key]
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
