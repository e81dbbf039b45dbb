# Builds the four shared objects of the package:
#   _core     the Python extension, with the whole compiler but its last step
#   _backend  LLVM, which _core loads when it first has to generate code
#   _sleef    vector maths for compiled code
#   _template the extension that mulga.pycc copies
# pip drives this file through scikit-build-core. ./dev drives it with MULGA_DEVELOPMENT on.
cmake_minimum_required(VERSION 3.25)

if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(MULGA_CLANG clang++-22)
  if(MULGA_CLANG)
    set(CMAKE_CXX_COMPILER "${MULGA_CLANG}")
  endif()
endif()
set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build")

project(mulga LANGUAGES CXX)

option(MULGA_DEVELOPMENT "Build into the checkout's mulga/, and build the native tests" OFF)
set(MULGA_SANITIZERS "" CACHE STRING "What to pass to -fsanitize=, for ./dev sanitize")

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "Mulga runs on Linux x86-64 only. On Windows, use WSL.")
endif()

include(cmake/Dependencies.cmake)
include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)
include(cmake/BuildId.cmake)

mulga_sources(sources ir)
mulga_library(mulga_ir ${sources})

mulga_sources(sources runtime)
mulga_library(mulga_runtime ${sources} OPTIONS -O3 LINK Threads::Threads ${CMAKE_DL_LIBS})

mulga_sources(sources frontend infer passes jit cuda)
mulga_library(mulga_compiler ${sources} "${MULGA_BUILD_ID_SOURCE}" LINK mulga_ir mulga_runtime)

include(cmake/Extension.cmake)
include(cmake/AheadOfTime.cmake)
include(cmake/Backend.cmake)
include(cmake/Sleef.cmake)

if(MULGA_DEVELOPMENT)
  include(cmake/NativeTests.cmake)
  include(cmake/MockCuda.cmake)
endif()
