# mock_cuda: the libcuda.so.1 that the tests of the driver device run on. It is built only when
# asked for, since it needs NVIDIA's cuda.h: ./dev links that folder to cuda-include.

set(folder "${PROJECT_SOURCE_DIR}/tests/mock_cuda")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp")
add_library(mock_cuda SHARED EXCLUDE_FROM_ALL ${sources})
target_include_directories(mock_cuda PRIVATE "${folder}")
target_include_directories(mock_cuda SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/cuda-include")
target_link_libraries(mock_cuda PRIVATE mulga_options Threads::Threads)
target_link_options(mock_cuda PRIVATE "LINKER:--version-script=${folder}/exports.map")
set_target_properties(mock_cuda PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/mock")
