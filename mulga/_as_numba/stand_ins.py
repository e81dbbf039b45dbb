"""Small things that libraries take from Numba, and that have no place in Mulga's own API."""

from collections import namedtuple
from typing import Any, NoReturn

import numpy as np

from mulga import config, types
from mulga.errors import NumbaNotImplementedError

#: The release whose API Mulga follows. Some libraries can only parse three plain numbers.
_RELEASE = (0, 68, 0)
VERSION = ".".join(map(str, _RELEASE))

_Version = namedtuple("_Version", "major minor patch short full string tuple git_revision")
version_info = _Version(*_RELEASE, _RELEASE[:2], _RELEASE, VERSION, tuple(VERSION.split(".")), None)

numpy_version = tuple(map(int, np.__version__.split(".")[:2]))


def distribution() -> object:
    """What `importlib.metadata` knows of Numba."""
    import importlib.metadata

    class Distribution(importlib.metadata.Distribution):
        def read_text(self, filename: str) -> str | None:
            return f"Name: numba\nVersion: {VERSION}\n" if filename == "METADATA" else None

        def locate_file(self, path: Any) -> NoReturn:
            raise FileNotFoundError(f"{path}: Mulga stands in for Numba, which has no files")

    return Distribution()


def threading_layer() -> str:
    """The layer that promises what Mulga's pool does: it is safe under threads and forks."""
    return "tbb"


def signature(return_type: types.Type | None, *args: types.Type) -> types.Signature:
    return types.Signature(return_type, args)


def as_dtype(nbtype: types.Type) -> np.dtype[Any]:
    """The dtype of a scalar type, or of the scalar type that a class or a dtype names."""
    if isinstance(nbtype, (types.NumberClass, types.DType)):
        nbtype = nbtype.dtype
    try:
        return types._numpy_dtype(nbtype)
    except TypeError as error:
        raise NumbaNotImplementedError(str(error)) from None


def is_nonelike(ty: object) -> bool:
    return ty is None or isinstance(ty, types.NoneType)


def type_is_scalar(ty: object) -> bool:
    return isinstance(ty, (types.Number, types.Boolean, types._Time))


def type_can_asarray(ty: object) -> bool:
    is_sequence = isinstance(ty, (types.Array, types.Sequence, types.BaseTuple))
    return is_sequence or type_is_scalar(ty) or isinstance(ty, types.StringLiteral)


def is_cuda_available() -> bool:
    """Numba's simulator counts as a device, so that tests of kernels run under it."""
    from mulga import cuda

    return bool(config.ENABLE_CUDASIM) or cuda.is_available()


def is_cuda_ndarray(obj: object) -> bool:
    from mulga import cuda

    return isinstance(obj, cuda.DeviceArray)


def raise_driver_not_found() -> NoReturn:
    from mulga import cuda

    raise cuda.CudaSupportError(f"no GPU can be used: {cuda.cuda_error() or 'the CPU was chosen'}")
