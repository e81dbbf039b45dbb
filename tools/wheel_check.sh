# Part of ./dev: checks that a wheel, built from the source distribution, stands on its own.

# All that the wheel's shared objects may need. NumPy's wheels need the same.
SYSTEM_LIBRARIES='^(linux-vdso|.*/ld-linux-x86-64|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+))\.so'

check_shared_objects() {
  local package=$1 object needed exported
  for object in "$package"/_{core,template}.*.so "$package/_backend.so" "$package/_sleef.so"; do
    [[ -f $object ]] || die "the wheel lacks ${object##*/}"
    needed=$(ldd "$object" | awk '{ print $1 }' | { grep -vE "$SYSTEM_LIBRARIES" || true; })
    [[ -z $needed ]] || die "${object##*/} needs ${needed//$'\n'/, }"
  done
  exported=$(nm --dynamic --defined-only "$package/_backend.so" | awk '{ print $3 }')
  [[ $exported == mulga_backend ]] || die "_backend.so must export mulga_backend and nothing else"
}

run_wheel_check() {
  exclusively set_up
  SCRATCH=$(mktemp -d)
  trap 'rm -rf "$SCRATCH"' EXIT

  say "Building the wheel"
  CMAKE_BUILD_PARALLEL_LEVEL=$JOBS python -m build --outdir "$SCRATCH/dist" .

  say "Installing it in a fresh environment"
  cd "$SCRATCH"
  python -m venv venv
  venv/bin/python -m pip install --quiet --disable-pip-version-check dist/*.whl
  check_shared_objects venv/lib/python3.*/site-packages/mulga
  MULGA_CACHE_DIR=$SCRATCH/cache venv/bin/python -I "$ROOT/tools/smoke_test.py"

  mkdir -p "$ROOT/dist"
  cp dist/* "$ROOT/dist"
  say "The wheel works without LLVM: $(echo dist/*.whl)"
}
