# mulga/_sleef.so: a copy of SLEEF's shared library, which the extension opens by its path.

file(REAL_PATH "${MULGA_SLEEF_LIBRARY}" original)
set(copy "${MULGA_PACKAGE_DIR}/_sleef.so")

# A rename, because overwriting the file would crash any process that has it mapped.
add_custom_command(OUTPUT "${copy}"
  COMMAND "${CMAKE_COMMAND}" -E copy "${original}" "${copy}.new"
  COMMAND "${CMAKE_COMMAND}" -E rename "${copy}.new" "${copy}"
  DEPENDS "${original}"
  COMMENT "Copying SLEEF"
  VERBATIM)
add_custom_target(_sleef ALL DEPENDS "${copy}")
install(PROGRAMS "${copy}" DESTINATION mulga)

# See src/jit/sleef_stand_ins.h.
set_source_files_properties(src/jit/sleef_avx2.cpp PROPERTIES
  COMPILE_OPTIONS -mavx2 SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(src/jit/sleef_avx512.cpp PROPERTIES
  COMPILE_OPTIONS -mavx512f SKIP_PRECOMPILE_HEADERS ON)
