"""The library: builtins and NumPy, written in the subset of Python that Mulga compiles."""
