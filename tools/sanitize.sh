# Part of ./dev: runs the tests on builds of their own, under Clang's sanitizers.

# Sets SANITIZING_CLANG and ASAN_RUNTIME.
find_sanitizers() {
  SANITIZING_CLANG=$(llvm_tool clang++) &&
    ASAN_RUNTIME=$("$SANITIZING_CLANG" -print-file-name=libclang_rt.asan-x86_64.so) &&
    [[ -f $ASAN_RUNTIME ]]
}

ensure_sanitizers() {
  find_sanitizers || { apt_install libclang-rt-22-dev && find_sanitizers; } ||
    die "the sanitizers are missing: libclang-rt-22-dev from apt, or compiler-rt=22 from conda-forge"
}

# build_sanitized FOLDER SANITIZERS TARGET...
build_sanitized() {
  if [[ ! -f $1/build.ninja ]]; then
    cmake -S . -B "$1" -G Ninja -DMULGA_DEVELOPMENT=ON -DMULGA_SANITIZERS="$2" \
      -DCMAKE_CXX_COMPILER="$SANITIZING_CLANG" -DPython_EXECUTABLE="$VENV/bin/python"
  fi
  ninja -C "$1" -j "$JOBS" "${@:3}"
}

# Makes the folder look like the checkout, around its own extension. LLVM and SLEEF are the plain
# build's.
mirror_checkout() {
  find "$1/mulga" -name '*.py' -delete
  find mulga \( -name '*.py' -o -name _backend.so -o -name _sleef.so \) -print0 |
    xargs -0 cp -p --parents -t "$1"
  ln -sfn -t "$1" "$ROOT"/{tests,pyproject.toml,bench,docs,examples,README.md}
  python -m compileall -q "$1/mulga"
}

# Python leaves memory behind at exit, so leaks are left to the tests' own count of buffers.
# Generated code has no checks, so freed memory is overwritten for its sake.
export_sanitizer_options() {
  export ASAN_OPTIONS="detect_leaks=0:allocator_may_return_null=1:max_free_fill_size=65536\
:handle_abort=1:detect_stack_use_after_return=0:malloc_context_size=12:${ASAN_OPTIONS:-}"
  export UBSAN_OPTIONS="print_stacktrace=1:${UBSAN_OPTIONS:-}"
  export TSAN_OPTIONS="halt_on_error=1:allocator_may_return_null=1:die_after_fork=0\
:${TSAN_OPTIONS:-}"
}

# The sanitizer catches C++ exceptions on their way only if libstdc++ is loaded from the start.
# Capturing at the level of sys lets a report out before the process ends.
run_sanitized_pytest() (
  cd "$1"
  ulimit -S -s $((64 << 10)) # frames are many times larger
  LD_PRELOAD="$ASAN_RUNTIME $("$SANITIZING_CLANG" -print-file-name=libstdc++.so.6)" \
    PYTHONMALLOC=malloc PYTHONPATH=$1${PYTHONPATH:+:$PYTHONPATH} \
    python -m pytest --capture=sys "${@:2}"
)

run_sanitized_tests() {
  build
  ensure_sanitizers
  export_sanitizer_options
  local memory=$BUILD/sanitize-memory threads=$BUILD/sanitize-threads
  exclusively build_sanitized "$memory/build" address,undefined _core _template native_tests
  exclusively build_sanitized "$threads" thread thread_tests
  "$memory/build/native_tests" --gtest_brief=1
  "$threads/thread_tests" --gtest_brief=1
  mirror_checkout "$memory"
  (($#)) || set -- -n "$JOBS"
  run_sanitized_pytest "$memory" "$@"
}
