"""How long the compiled programs take on one thread, with each engine's default checks."""

from bench.report import Report
from bench.settings import Settings
from bench.timing import race


def measure(settings: Settings, report: Report) -> None:
    report.table("Run time", *settings.engines)
    for program in settings.programs:
        with report.attempt(program.name):
            functions = [program.decorate(engine) for engine in settings.engines]
            reference, subject = race(program, functions, settings.rounds(14))
            report.row(program.name, reference, subject, program.target)
