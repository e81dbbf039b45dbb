# Functions that declare our libraries and place the shared objects in the package.

if(MULGA_SANITIZERS)
  set(MULGA_PACKAGE_DIR "${PROJECT_BINARY_DIR}/../mulga") # see tools/sanitize.sh
elseif(MULGA_DEVELOPMENT)
  set(MULGA_PACKAGE_DIR "${PROJECT_SOURCE_DIR}/mulga")
else()
  set(MULGA_PACKAGE_DIR "${PROJECT_BINARY_DIR}/mulga")
endif()

# mulga_sources(<variable> <folder of src>...)
function(mulga_sources variable)
  list(TRANSFORM ARGN REPLACE "^.+$" "${PROJECT_SOURCE_DIR}/src/\\0/*.cpp")
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# mulga_library(<name> <source>... [OPTIONS <flag>...] [LINK <library>...])
function(mulga_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OPTIONS;LINK")
  if(NOT arg_UNPARSED_ARGUMENTS)
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE mulga_options ${arg_LINK})
    return()
  endif()
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_compile_options(${name} PRIVATE ${arg_OPTIONS})
  target_link_libraries(${name} PUBLIC mulga_options ${arg_LINK})
endfunction()

function(mulga_add_to_package target)
  set_target_properties(${target} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${MULGA_PACKAGE_DIR}")
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)
  install(TARGETS ${target} LIBRARY DESTINATION mulga)
endfunction()
