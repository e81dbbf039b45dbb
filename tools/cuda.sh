# Part of ./dev: NVIDIA's tools, and the tests of the driver device.

# Prints the folder of an installed toolkit that has all that the tests need.
find_toolkit() {
  local folder ptxas
  ptxas=$(type -P ptxas) && ptxas=$(readlink -f "$ptxas")
  for folder in "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${ptxas%/bin/ptxas}" /usr/local/cuda; do
    if [[ -x $folder/bin/ptxas && -f $folder/include/cuda.h && -e $folder/lib64/libnvrtc.so ]]; then
      echo "$folder"
      return
    fi
  done
  return 1
}

# The CUDA tests need ptxas on PATH, libdevice and NVRTC, and the mock driver needs cuda.h.
ensure_cuda_tools() {
  local toolkit headers
  if toolkit=$(find_toolkit); then
    export PATH=$PATH:$toolkit/bin
    headers=$toolkit/include
  else
    headers=$(site_packages)/nvidia/cuda_runtime/include
    if [[ ! -f $headers/cuda.h || ! -x $VENV/bin/ptxas ]]; then
      say "Installing ptxas, libdevice, NVRTC and cuda.h from NVIDIA's wheels"
      pip_install_group cuda
      ln -sf "$(site_packages)/nvidia/cuda_nvcc/bin/ptxas" "$VENV/bin/ptxas"
    fi
  fi
  mkdir -p "$BUILD"
  ln -sfn "$headers" "$BUILD/cuda-include"
}

run_driver_tests() {
  exclusively set_up
  exclusively ensure_cuda_tools
  build all mock_cuda
  (($#)) || set -- -n "$JOBS" tests/cuda
  say "The driver device, over the mock libcuda"
  MULGA_CUDA_DEVICE=gpu NUMBA_CUDA_DRIVER=$BUILD/mock/libcuda.so.1 python -m pytest "$@"
}

# numba-cuda has an environment of its own: it replaces numba.cuda, and fails with NumPy 2.5.
ensure_numba_cuda() {
  local venv=$BUILD/numba-cuda
  export NUMBA_CUDA_PYTHON=$venv/bin/python
  [[ ! -e $venv/installed ]] || return 0
  say "Installing numba-cuda, for the benchmark"
  python -m venv "$venv"
  "$NUMBA_CUDA_PYTHON" -m pip install --quiet --disable-pip-version-check \
    'numba-cuda[cu12]' 'numpy<2.5'
  touch "$venv/installed"
}

run_gpu_check() {
  build
  python tools/gpu_check.py --find
  exclusively ensure_cuda_tools
  exclusively ensure_numba_cuda
  python tools/gpu_check.py "$@"
}
