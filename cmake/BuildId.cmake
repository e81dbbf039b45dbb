# Generates the source that defines mulga::jit::buildId().

set(MULGA_BUILD_ID_SOURCE "${PROJECT_BINARY_DIR}/generated/build_id.cpp")
set(manifest "${PROJECT_BINARY_DIR}/generated/build_id_inputs.cmake")

file(GLOB_RECURSE inputs CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" src/*)
# Rewritten only when its text changes, which is how a deleted file or a new LLVM gets noticed.
file(CONFIGURE OUTPUT "${manifest}" CONTENT [[
set(root "@PROJECT_SOURCE_DIR@")
set(inputs "@inputs@")
set(versions "LLVM @MULGA_LLVM_VERSION@ SLEEF @MULGA_SLEEF_VERSION@")
]] @ONLY)

add_custom_command(OUTPUT "${MULGA_BUILD_ID_SOURCE}"
  COMMAND "${CMAKE_COMMAND}" "-Dmanifest=${manifest}" "-Doutput=${MULGA_BUILD_ID_SOURCE}"
    -P "${CMAKE_CURRENT_LIST_DIR}/WriteBuildId.cmake"
  DEPENDS ${inputs} "${manifest}" "${CMAKE_CURRENT_LIST_DIR}/WriteBuildId.cmake"
  COMMENT "Hashing the sources"
  VERBATIM)
