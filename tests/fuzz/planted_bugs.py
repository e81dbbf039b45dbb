"""Shows that the fuzzer finds miscompiles. `./dev planted-bugs` runs this.

Each bug is one edit to a copy of a source file, which is linked into a copy of the package.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MOST_SEEDS = 2000


@dataclass
class Bug:
    description: str
    generator: str
    file: str
    right: str
    wrong: str


BUGS = [
    Bug(
        "fusion moves a read past a write",
        "arrays",
        "src/passes/sweep_flow.cpp",
        "return has(fn[id].op, Writes) &&",
        "return has(fn[id].op, Writes) && false &&",
    ),
    Bug(
        "a result takes the buffer of an input that is still needed",
        "arrays",
        "src/passes/reuse_buffers.cpp",
        "usesAfter(output.owner) == Values{id_} && usesAfter(id_).empty()",
        "!usesAfter(output.owner).empty()",
    ),
    Bug(
        "a hoisted bounds test is off by one",
        "loops",
        "src/passes/checks.cpp",
        "prover.isAtMost(index, extent, 1)",
        "prover.isAtMost(index, extent, mayTest ? 0 : 1)",
    ),
    Bug(
        "a hoisted bounds test forgets negative indices",
        "loops",
        "src/passes/checks.cpp",
        "Action::UseIndex, notNegative & belowEnd",
        "Action::UseIndex, mayTest ? belowEnd : notNegative & belowEnd",
    ),
    Bug(
        "lanes store before a check that fails",
        "lanes",
        "src/passes/lanes.cpp",
        "&& checksAfterStoring(*loop)",
        "&& checksAfterStoring(*loop) && false",
    ),
    Bug(
        "lanes take arguments that overlap",
        "lanes",
        "src/passes/independence.cpp",
        "other != owner && buffers.mayAlias(owner, other)",
        "other != owner && false",
    ),
]


def with_output(command, output):
    words = shlex.split(command)
    words[words.index("-o") + 1] = str(output)
    return words


def compile_with(bug, build, folder):
    original = ROOT / bug.file
    text = original.read_text()
    if text.count(bug.right) != 1:
        sys.exit(f"{bug.file} must have this text once: {bug.right}")
    source, target = folder / "planted.cpp", folder / "planted.o"
    source.write_text(text.replace(bug.right, bug.wrong))
    entries = json.loads((build / "compile_commands.json").read_text())
    command = next(entry["command"] for entry in entries if entry["file"] == str(original))
    words = with_output(command.replace(str(original), str(source)), target)
    subprocess.run([*words, "-w"], cwd=build, check=True)
    return target


def link_with(planted, build, package):
    """The object comes ahead of the archive, so the linker never takes the right one from there."""
    listing = subprocess.check_output(["ninja", "-t", "commands", "_core"], cwd=build, text=True)
    command = listing.splitlines()[-1].split(" && ")[1]
    name = Path(command.partition(" -o ")[2].split()[0]).name
    compiler, *words = with_output(command, package / name)
    subprocess.run([compiler, planted, *words], cwd=build, check=True)


def first_failure(bug, folder):
    """The heading of the fuzzer's first report, or None."""
    fuzzer = [sys.executable, Path(__file__).with_name("fuzz.py"), "0", str(MOST_SEEDS)]
    options = ["--only", bug.generator, "--shrink", "0", "--first-failure"]
    environment = os.environ | {"PYTHONPATH": str(folder), "MULGA_CACHE_DIR": str(folder / "cache")}
    run = subprocess.run(fuzzer + options, env=environment, stdout=subprocess.PIPE, text=True)
    return run.stdout.partition("\n")[0] if run.returncode != 0 else None


def main():
    build = Path(sys.argv[1]).resolve()
    missed = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        package = shutil.copytree(ROOT / "mulga", folder / "mulga")
        for bug in BUGS:
            link_with(compile_with(bug, build, folder), build, package)
            failure = first_failure(bug, folder)
            missed += not failure
            print(f"{bug.description}: {failure or 'NOT FOUND'}", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
