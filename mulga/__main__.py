"""The command line: `python -m mulga run`, `info` and `cache clear`."""

import os
import sys

from mulga import _core

_USAGE = """\
usage: python -m mulga COMMAND

  run SCRIPT [ARGUMENTS]      run a script, with `import numba` resolving to Mulga
  run -m MODULE [ARGUMENTS]   the same for a module, such as pytest
  run -c CODE [ARGUMENTS]     the same for a line of code
  info                        report versions, the processor, threads, BLAS, GPUs and the cache
  cache clear                 empty the disk cache\
"""


def _interpreter_options() -> list[str]:
    """What stood before `-m mulga`, such as `-W error`."""
    before = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]
    module = before.pop()
    switch = before.pop() if module == "mulga" else module.removesuffix("mulga")
    # It may be the last of several, as in `-um`.
    return before if switch == "-m" else [*before, switch.removesuffix("m")]


def _run(arguments: list[str]) -> int:
    """Starts afresh, so that the program is the real `__main__`, with nothing imported before."""
    from mulga._as_numba import extend_to_children

    if sys.flags.ignore_environment or sys.flags.no_site:
        return _fail("`run` cannot work under -E, -I or -S: call mulga.install_as_numba() instead")
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-m", "-c")):
        return _fail(f"`run` needs a script, -m or -c\n{_USAGE}")
    extend_to_children()
    os.execv(sys.executable, [sys.executable, *_interpreter_options(), *arguments])


def _clear_cache() -> int:
    from mulga._info import cache_files, describe_files

    before = cache_files()
    _core.clear_cache()
    if left := before.keys() & cache_files().keys():
        return _fail(
            f"{len(left)} entries remain in {_core.cache_directory()}: "
            "the folder is read-only, or is ignored because other users can write to it"
        )
    print(f"Removed {describe_files(before)} from {_core.cache_directory() or 'the cache'}")
    return 0


def _fail(message: str) -> int:
    print(f"mulga: {message}", file=sys.stderr)
    return 2


def _main(arguments: list[str]) -> int:
    if arguments[:1] == ["run"]:
        return _run(arguments[1:])
    if arguments == ["cache", "clear"]:
        return _clear_cache()
    if arguments == ["info"]:
        from mulga._info import report

        print(report())
    elif arguments in ([], ["help"], ["-h"], ["--help"]):
        print(_USAGE)
    else:
        return _fail(f"there is no command {' '.join(arguments)!r}\n{_USAGE}")
    return 0


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1:]))
