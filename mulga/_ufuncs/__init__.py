"""The objects that `vectorize`, `guvectorize` and `stencil` return."""
