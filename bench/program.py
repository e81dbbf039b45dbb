"""Describes a benchmark program once, so that either engine can compile it."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

import numpy as np

Arguments = tuple[Any, ...]

# Stands in for the engine's `prange`, which `Program.decorate` puts in its place.
prange = range
# Likewise for Numba's `objmode`, which only a rewrite for Numba may use.
objmode: Any = None


@dataclass(frozen=True)
class Program:
    """A plain Python function and its inputs. It may call other functions of its module."""

    function: Callable[..., Any]
    inputs: Callable[[np.random.Generator, int], Arguments]
    size: int  # about 5 to 40 ms of work for Numba, or for NumPy if it is a NumPy program
    target: float = 0.9  # how many times as fast as Numba it should run
    tolerance: float = 1e-9  # relative; integers must be equal
    floor: float = 1e-12  # the error allowed in any element, as a share of the largest
    fastmath: bool = False
    parallel: bool = False  # compute-bound, with a `prange` loop: measured on threads too
    stencil: bool = False  # finite differences in slices, which have a target of their own
    rewrite: Callable[..., Any] | None = None  # what Numba gets, if it refuses the function

    @property
    def name(self) -> str:
        return self.function.__name__

    def arguments(self, size: int | None = None) -> Arguments:
        return self.inputs(np.random.default_rng(0), size or self.size)

    def written_for(self, engine: str) -> "Program":
        if engine == "numba" and self.rewrite:
            return replace(self, function=self.rewrite, rewrite=None)
        return self

    def decorate(self, engine: str, parallel: bool = False) -> Callable[..., Any]:
        """Applies `njit` to new copies of the function and its helpers, compiling nothing yet."""
        module = importlib.import_module(engine)
        scope = {**self.function.__globals__, "prange": module.prange}
        if engine == "numba":
            scope["objmode"] = module.objmode
        for helper in self.helpers:
            scope[helper.__name__] = module.njit(rebound(helper, scope))
        decorator = module.njit(parallel=parallel, fastmath=self.fastmath)
        scope[self.name] = decorator(rebound(self.function, scope))
        return scope[self.name]

    @property
    def helpers(self) -> list[FunctionType]:
        """The other functions of its module that the function calls, directly or not."""
        found = [self.function]
        for caller in found:
            for name in caller.__code__.co_names:
                callee = caller.__globals__.get(name)
                if isinstance(callee, FunctionType) and callee not in found:
                    found.append(callee)
        return found[1:]


def rebound(function: FunctionType, scope: dict[str, Any]) -> FunctionType:
    """A copy with other globals, and a code object that no engine has seen."""
    return FunctionType(function.__code__.replace(), scope, argdefs=function.__defaults__)
