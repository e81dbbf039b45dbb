# Part of ./dev: installs the system's packages with apt, or says what to install.

APT_BUILD=(g++ clang-22 lld-22 llvm-22-dev cmake ninja-build ccache
  libsleef-dev libzstd-dev zlib1g-dev libgtest-dev)
APT_LINT=(clang-format-22 clang-tidy-22)
APT_PYTHON=(python3-dev python3-venv)
CONDA_PACKAGES=(python=3.13 pip llvmdev=22 cxx-compiler binutils cmake ninja ccache
  sleef zlib zstd-static gtest clang=22 clang-tools=22)

have() { command -v "$1" >/dev/null; }

# Prints the path of an LLVM program, if version 22 of it is installed.
llvm_tool() {
  local name
  for name in "$1-22" "$1"; do
    if have "$name" && [[ $("$name" --version) =~ (^|version\ )22\. ]]; then
      command -v "$name"
      return
    fi
  done
  return 1
}

in_conda() { [[ -n ${CONDA_PREFIX:-} && -x $CONDA_PREFIX/bin/llvm-config ]]; }

have_header() {
  local compiler=${CXX:-$(command -v clang++-22 || echo c++)}
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" |
    $compiler ${CONDA_PREFIX:+-I "$CONDA_PREFIX/include"} -E -x c++ - &>/dev/null
}

# Prints the name of each thing that the build needs and cannot find.
missing_build_tools() {
  local llvm_config name
  if ! llvm_config=$(llvm_tool llvm-config) || [[ ! -f $("$llvm_config" --libdir)/libLLVMCore.a ]]; then
    echo "LLVM 22"
  fi
  for name in cmake ninja; do
    have $name || echo $name
  done
  if ! have_header vector; then
    echo "a C++ compiler"
    return
  fi
  for name in sleef.h zstd.h zlib.h gtest/gtest.h; do
    have_header $name || echo $name
  done
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Fails, having installed nothing, without apt, without root, or if apt lacks one of the packages.
apt_install() {
  if in_conda || ! have apt-get || { ((EUID != 0)) && ! have sudo; }; then
    return 1
  fi
  say "Installing with apt: $*"
  as_root true || return
  # One unreachable source fails the update, though the others may have all that we need.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -q --no-install-recommends -o DPkg::Lock::Timeout=300 "$@"
}

explain_missing() {
  cat >&2 <<EOF
dev: missing, and could not be installed: $1

With apt and root:
  sudo apt-get install ${APT_BUILD[*]} ${APT_LINT[*]} ${APT_PYTHON[*]}

Without them, or where apt has no LLVM 22, use conda-forge (mamba and micromamba work too):
  conda create -n mulga -c conda-forge ${CONDA_PACKAGES[*]}
  conda activate mulga

Then run ./dev again.
EOF
  exit 1
}

ensure_build_tools() {
  [[ $(uname -sm) == "Linux x86_64" ]] || die "Mulga runs on Linux x86-64 only. On Windows, use WSL."
  local missing
  missing=$(missing_build_tools)
  if [[ -n $missing ]] && apt_install "${APT_BUILD[@]}"; then
    missing=$(missing_build_tools)
  fi
  [[ -z $missing ]] || explain_missing "${missing//$'\n'/, }"
}

find_lint_tools() { CLANG_FORMAT=$(llvm_tool clang-format) && CLANG_TIDY=$(llvm_tool clang-tidy); }

# Sets CLANG_FORMAT and CLANG_TIDY. Other versions format and warn differently.
ensure_lint_tools() {
  find_lint_tools || { apt_install "${APT_LINT[@]}" && find_lint_tools; } ||
    explain_missing "clang-format 22, clang-tidy 22"
}
