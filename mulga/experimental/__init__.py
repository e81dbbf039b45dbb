"""Compiled classes, under the name that Numba gives them."""

from mulga.experimental._jitclass import jitclass

__all__ = ["jitclass"]
