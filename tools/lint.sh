# Part of ./dev: the linters and formatters.

# Sets CPP_FILES and PYTHON_FILES to the sources under the paths, by default all of them.
find_sources() {
  (($#)) || set -- src tests mulga bench examples tools
  local path
  for path; do
    [[ -e $path ]] || die "$path does not exist in $ROOT"
  done
  mapfile -t CPP_FILES < <(find "$@" -name '*.cpp' -o -name '*.h')
  mapfile -t PYTHON_FILES < <(find "$@" -name '*.py' -o -name '*.pyi')
}

# on_cpp COMMAND... and on_python COMMAND... do nothing without files: the tools would read stdin.
on_cpp() { ((${#CPP_FILES[@]} == 0)) || "$@" "${CPP_FILES[@]}"; }
on_python() { ((${#PYTHON_FILES[@]} == 0)) || "$@" "${PYTHON_FILES[@]}"; }

# Headers are checked through the files that include them. The largest files go first, so that no
# core is left with a slow one at the end.
tidy() {
  ls -S "$@" | sed -n '/\.cpp$/p' |
    xargs -r -d '\n' -n 1 -P "$JOBS" "$CLANG_TIDY" -p "$BUILD" --quiet \
      --extra-arg=-Wno-unknown-warning-option --extra-arg=-fno-caret-diagnostics
}

# clang-tidy reads them, with the commands in compile_commands.json.
build_precompiled_headers() {
  build --quiet build.ninja
  local headers
  mapfile -t headers < <(ninja -C "$BUILD" -t targets all | sed -n 's/\(.*\.pch\): .*/\1/p')
  ((${#headers[@]} == 0)) || build --quiet "${headers[@]}"
}

# Runs every check even if one fails, so that one run shows all that is wrong.
check() {
  say "$1"
  "${@:2}" || FAILED_CHECKS+=("$1")
}

run_lint() {
  find_sources "$@"
  exclusively set_up
  exclusively ensure_lint_tools
  exclusively ensure_cuda_tools # the mock driver includes cuda.h
  build_precompiled_headers
  FAILED_CHECKS=()
  check clang-format on_cpp "$CLANG_FORMAT" --dry-run --Werror
  check "ruff check" on_python ruff check --quiet
  check "ruff format" on_python ruff format --quiet --diff
  if [[ ${PYTHON_FILES[*]} == *mulga/* ]]; then
    check mypy mypy
  fi
  check clang-tidy on_cpp tidy
  ((${#FAILED_CHECKS[@]} == 0)) || die "failed:$(printf ' [%s]' "${FAILED_CHECKS[@]}")"
}

run_format() {
  find_sources "$@"
  exclusively set_up
  exclusively ensure_lint_tools
  on_cpp "$CLANG_FORMAT" -i
  on_python ruff check --quiet --select I --fix
  on_python ruff format --quiet
}
