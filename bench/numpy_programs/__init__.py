"""Whole-array programs, as people write them for NumPy, with no concession to any compiler.

Where Numba refuses one, `NAME_for_numba` beside it is what a user of Numba would write instead.
"""

from bench.numpy_programs import data, learning, linear_algebra, particles, signals, stencils

NUMPY_PROGRAMS = {
    program.name: program
    for module in (stencils, particles, learning, linear_algebra, data, signals)
    for program in module.PROGRAMS
}
