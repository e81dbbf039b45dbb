"""The programs: loops as people write them for Numba, with no concession to either engine."""

from bench.programs import grids, integers, linear_algebra, simulation

PROGRAMS = {
    program.name: program
    for module in (simulation, grids, linear_algebra, integers)
    for program in module.PROGRAMS
}
