# mulga/_core.<abi>.so: the Python extension.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
# pip checks the version, but can be told not to. Each Python changes what some opcodes mean.
if(Python_VERSION VERSION_GREATER_EQUAL 3.15)
  message(FATAL_ERROR "Mulga needs CPython 3.11 to 3.14. It cannot read the bytecode of "
    "Python ${Python_VERSION}.")
endif()
if(Python_SOABI MATCHES "^cpython-[0-9]+t")
  message(FATAL_ERROR "Mulga needs the GIL. Use a Python that is not a free-threaded build.")
endif()
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

mulga_sources(sources python)
if(sources)
  # Not the stable ABI: the call path reads CPython's objects directly. NOSTRIP keeps names for
  # profilers and debuggers; a wheel is stripped as it is installed.
  nanobind_add_module(_core NB_STATIC NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${sources})
  target_link_libraries(_core PRIVATE mulga_compiler Python::NumPy)
  mulga_add_to_package(_core)
endif()
