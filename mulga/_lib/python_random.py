"""The `random` module, on compiled code's own generator."""

import random
from typing import Any

from mulga._lib import intrinsics
from mulga._lib.intrinsics import call_runtime, cast
from mulga._lib.kinds import is_integer, is_real
from mulga._lib.registry import implements
from mulga._lib.scalars import magnitude
from mulga.types import int64

_STREAM = 0


@implements(random.random)
def random_() -> Any:
    return intrinsics.random(_STREAM)


@implements(random.seed, each=is_integer)
def seed(a: Any) -> None:
    call_runtime("mulga_random_seed", None, _STREAM, cast(magnitude(a), int64))


@implements(random.uniform, each=is_real)
def uniform(a: Any, b: Any) -> Any:
    return a + (b - a) * intrinsics.random(_STREAM)
