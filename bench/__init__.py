"""Measures Mulga beside the installed Numba. Run it with `./dev bench`."""
