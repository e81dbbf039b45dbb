"""Runs libraries that are built on Numba, unedited, on Numba and on Mulga."""
