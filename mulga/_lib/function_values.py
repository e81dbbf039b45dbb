"""What the compiler calls to store a function as a `FunctionType`."""

from mulga._function_values import number_of

__all__ = ["number_of"]
