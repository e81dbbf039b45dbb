# Finds LLVM, SLEEF and the libraries that LLVM needs, or says how to install them.

set(MULGA_LLVM_MAJOR 22)

function(mulga_missing what)
  # CMake leaves indented lines unwrapped, so the commands can be copied.
  message(FATAL_ERROR
    "Mulga cannot be built without ${what}.\n"
    "On Debian or Ubuntu:\n"
    "  sudo apt-get install g++ llvm-22-dev libsleef-dev libzstd-dev zlib1g-dev\n"
    "Without root, or where apt has no LLVM 22, build in a conda-forge environment:\n"
    "  conda create -n mulga -c conda-forge python=3.13 pip llvmdev=22 cxx-compiler binutils "
    "cmake ninja sleef zlib zstd-static\n"
    "  conda activate mulga\n"
    "For an LLVM 22 installed elsewhere, put its llvm-config on PATH.")
endfunction()

if(DEFINED ENV{CONDA_PREFIX})
  list(APPEND CMAKE_PREFIX_PATH "$ENV{CONDA_PREFIX}")
endif()

find_package(Threads REQUIRED)

# LLVM is found through llvm-config. Its CMake package would tie the back end to z3, libxml2 and a
# shared zstd, none of which a user's machine need have.
function(mulga_check_llvm_version accepted program)
  execute_process(COMMAND "${program}" --version OUTPUT_VARIABLE version ERROR_QUIET)
  if(NOT version MATCHES "^${MULGA_LLVM_MAJOR}\\.")
    set(${accepted} FALSE PARENT_SCOPE)
  endif()
endfunction()

function(mulga_ask_llvm answer)
  execute_process(COMMAND "${MULGA_LLVM_CONFIG}" --link-static ${ARGN}
    OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    mulga_missing("the static libraries of LLVM ${MULGA_LLVM_MAJOR}, for X86 and NVPTX")
  endif()
  set(${answer} "${output}" PARENT_SCOPE)
endfunction()

find_program(MULGA_LLVM_CONFIG NAMES llvm-config-${MULGA_LLVM_MAJOR} llvm-config NAMES_PER_DIR
  VALIDATOR mulga_check_llvm_version)
if(NOT MULGA_LLVM_CONFIG)
  mulga_missing("LLVM ${MULGA_LLVM_MAJOR}")
endif()
mulga_ask_llvm(MULGA_LLVM_VERSION --version)
mulga_ask_llvm(llvm_headers --includedir)
mulga_ask_llvm(llvm_folder --libdir)
mulga_ask_llvm(llvm_archives --libnames
  x86codegen nvptxcodegen passes ipo linker bitreader irreader vectorize)
separate_arguments(llvm_archives UNIX_COMMAND "${llvm_archives}")
list(TRANSFORM llvm_archives PREPEND "${llvm_folder}/")

# Archives first, so that the wheel needs neither library where it runs.
find_library(MULGA_ZLIB NAMES libz.a z)
find_library(MULGA_ZSTD NAMES libzstd.a zstd)
if(NOT MULGA_ZLIB OR NOT MULGA_ZSTD)
  mulga_missing("zlib and zstd, which LLVM needs")
endif()

add_library(mulga_llvm INTERFACE)
target_include_directories(mulga_llvm SYSTEM INTERFACE "${llvm_headers}")
target_link_libraries(mulga_llvm INTERFACE
  ${llvm_archives} "${MULGA_ZLIB}" "${MULGA_ZSTD}" Threads::Threads ${CMAKE_DL_LIBS} rt)

find_library(MULGA_SLEEF_LIBRARY NAMES libsleef.so)
find_file(MULGA_SLEEF_HEADER sleef.h)
if(NOT MULGA_SLEEF_LIBRARY OR NOT MULGA_SLEEF_HEADER)
  mulga_missing("SLEEF, as a shared library")
endif()
file(STRINGS "${MULGA_SLEEF_HEADER}" sleef_defines REGEX "^#define SLEEF_VERSION_")
string(REGEX MATCHALL "[0-9]+" sleef_numbers "${sleef_defines}")
list(JOIN sleef_numbers "." MULGA_SLEEF_VERSION)

message(STATUS "Using LLVM ${MULGA_LLVM_VERSION} and SLEEF ${MULGA_SLEEF_VERSION}")
