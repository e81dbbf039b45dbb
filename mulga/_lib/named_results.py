"""The classes of NumPy's results that have fields. NumPy gives them no public names."""

from numpy.lib._arraysetops_impl import UniqueAllResult, UniqueCountsResult, UniqueInverseResult
from numpy.linalg._linalg import EighResult, EigResult, QRResult, SlogdetResult, SVDResult

__all__ = [
    "EigResult",
    "EighResult",
    "QRResult",
    "SVDResult",
    "SlogdetResult",
    "UniqueAllResult",
    "UniqueCountsResult",
    "UniqueInverseResult",
]
