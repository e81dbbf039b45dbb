"""What the command line chose."""

from dataclasses import dataclass

from bench.program import Program

REFERENCE = "numba"


@dataclass(frozen=True)
class Settings:
    programs: list[Program]
    numpy_programs: list[Program]
    with_numba: bool  # only the NumPy programs can be measured without it
    subject: str  # the engine that is compared with REFERENCE
    effort: float

    @property
    def engines(self) -> tuple[str, str]:
        return REFERENCE, self.subject

    def rounds(self, usual: int) -> range:
        """Every figure is the best of several rounds, in which the engines take turns."""
        return range(max(1, round(usual * self.effort)))
