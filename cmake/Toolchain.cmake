# Compiler and linker settings. Our own targets take them by linking mulga_options.

include(CheckCXXSourceRuns)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Wheels and development builds share these flags, so tests and timings are of what ships.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(MULGA_CCACHE ccache)
if(MULGA_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  # Without these settings it caches nothing that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros "${MULGA_CCACHE}")
endif()

add_library(mulga_options INTERFACE)
target_include_directories(mulga_options INTERFACE "${PROJECT_SOURCE_DIR}/src")
target_compile_options(mulga_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers
  -ffp-contract=off # a fused multiply-add would round differently from CPython
  -fvisibility=hidden -fvisibility-inlines-hidden
  -ffunction-sections -fdata-sections)
target_link_options(mulga_options INTERFACE LINKER:--gc-sections LINKER:--as-needed)

if(MULGA_SANITIZERS)
  # Optimising would double the build's time.
  target_compile_options(mulga_options INTERFACE
    -O0 -gline-tables-only -fsanitize=${MULGA_SANITIZERS} -fno-sanitize-recover=all
    -fno-sanitize=function) # it reads a mark ahead of the callee, which generated code lacks
  target_compile_definitions(mulga_options INTERFACE _GLIBCXX_ASSERTIONS)
  target_link_options(mulga_options INTERFACE -fsanitize=${MULGA_SANITIZERS})
endif()

# Parsing these takes a third of a build. Only for Clang, since clang-tidy must read the result.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  target_precompile_headers(mulga_options INTERFACE
    <algorithm> <array> <atomic> <bit> <cmath> <cstring> <functional> <map> <memory> <optional>
    <ranges> <set> <span> <stdexcept> <string> <unordered_map> <vector>)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_compile_options(mulga_options INTERFACE "SHELL:-Xclang -fno-pch-timestamp")
  endif()
endif()

# Adds linker flags if a program linked with them runs. Linking alone proves too little: a linker
# will write packed relocations that the C library is too old to read.
function(mulga_try_link_options works)
  get_target_property(CMAKE_REQUIRED_LINK_OPTIONS mulga_options INTERFACE_LINK_OPTIONS)
  list(APPEND CMAKE_REQUIRED_LINK_OPTIONS -pie LINKER:--fatal-warnings ${ARGN})
  set(CMAKE_REQUIRED_FLAGS -fPIE)
  check_cxx_source_runs("int a; int* volatile p = &a; int main() { return p != &a; }" ${works})
  if(${works})
    target_link_options(mulga_options INTERFACE ${ARGN})
  endif()
endfunction()

mulga_try_link_options(MULGA_HAS_LLD -fuse-ld=lld)
mulga_try_link_options(MULGA_HAS_PACKED_RELOCATIONS LINKER:-z,pack-relative-relocs)
