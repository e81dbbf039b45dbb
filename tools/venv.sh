# Part of ./dev: chooses a Python, and keeps a virtual environment with the development packages.

# Prints a tag such as cp313 if Mulga can be built for this Python.
python_tag() { "$1" "$ROOT/tools/python_tag.py" 2>/dev/null; }

python_candidates() {
  # conda-forge's LLVM needs its own libstdc++, which only its own Python is sure to load.
  if in_conda; then
    echo "$CONDA_PREFIX/bin/python"
    return
  fi
  type -aP python3.{14,13,12,11} python3 || true
  compgen -G "${PYENV_ROOT:-${HOME:-}/.pyenv}/versions/3.1[1-4]*/bin/python" | sort -rV || true
}

newest_python() {
  local candidate tag best="" best_tag=""
  while read -r candidate; do
    if tag=$(python_tag "$candidate") && [[ $tag > $best_tag ]]; then
      best=$candidate best_tag=$tag
    fi
  done < <(python_candidates)
  [[ -n $best ]] && echo "$best"
}

create_venv() {
  local python=${PYTHON:-}
  if [[ -z $python ]]; then
    python=$(newest_python) || { apt_install "${APT_PYTHON[@]}" && python=$(newest_python); } ||
      explain_missing "CPython 3.11 to 3.14, with its headers and the venv module"
  fi
  say "Making $VENV with $("$python" --version)"
  "$python" -m venv "$VENV"
  # The cache would point at the headers of the environment that was here before.
  rm -f "build/$(python_tag "$python")/CMakeCache.txt"
}

choose_venv() {
  VENV=$ROOT/.venv
  [[ -n ${PYTHON:-} ]] || return 0
  local tag
  tag=$(python_tag "$PYTHON") ||
    die "PYTHON=$PYTHON is not CPython 3.11 to 3.14 with its headers and the venv module"
  if [[ -e $VENV && $tag != "$(python_tag "$VENV/bin/python")" ]]; then
    VENV=$ROOT/build/$tag/venv
  fi
}

pip_install_group() {
  python tools/requirements.py "$1" >"$VENV/requirements-$1.txt"
  python -m pip install --quiet --disable-pip-version-check -r "$VENV/requirements-$1.txt"
}

site_packages() { python -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }

install_development_packages() {
  local stamp=$VENV/installed-for-pyproject.toml
  cmp -s pyproject.toml "$stamp" && return
  say "Installing the development packages"
  pip_install_group dev
  echo "$ROOT" >"$(site_packages)/mulga-checkout.pth"
  cp pyproject.toml "$stamp"
}

# Sets VENV and BUILD, and puts the environment first on PATH.
ensure_venv() {
  choose_venv
  [[ -e $VENV ]] || create_venv
  local tag
  tag=$(python_tag "$VENV/bin/python") ||
    die "$VENV is not a working CPython 3.11 to 3.14 with headers. Remove it, and run ./dev again."
  BUILD=$ROOT/build/$tag
  export PATH=$VENV/bin:$PATH
  install_development_packages
}
