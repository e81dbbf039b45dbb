# Part of ./dev: runs libraries that are built on Numba, in an environment of their own.

install_libraries() {
  local requirements=bench/libraries/requirements.txt
  cmp -s "$requirements" "$LIBRARIES/installed.txt" && return
  say "Installing the libraries in $LIBRARIES"
  python -m venv "$LIBRARIES"
  "$LIBRARIES/bin/python" -m pip install --quiet --disable-pip-version-check -r "$requirements"
  cp "$requirements" "$LIBRARIES/installed.txt"
}

run_libraries() {
  build
  LIBRARIES=$BUILD/libraries
  exclusively install_libraries
  python -m compileall -q mulga # as installing it would
  "$LIBRARIES/bin/python" -m bench.libraries "$@"
}
