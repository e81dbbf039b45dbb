# native_tests: GoogleTest cases for the code that needs neither Python nor LLVM.

find_package(GTest)
if(NOT GTest_FOUND)
  message(FATAL_ERROR
    "The native tests need GoogleTest: libgtest-dev from apt, or gtest from conda-forge.")
endif()

file(GLOB sources CONFIGURE_DEPENDS tests/native/*_test.cpp)
if(sources)
  add_executable(native_tests ${sources})
  target_link_libraries(native_tests PRIVATE mulga_compiler GTest::gtest GTest::gtest_main)
endif()

# The part of them that ThreadSanitizer runs, which needs only the runtime built.
add_executable(thread_tests EXCLUDE_FROM_ALL
  tests/native/interrupt_test.cpp tests/native/memory_test.cpp tests/native/parallel_test.cpp)
target_link_libraries(thread_tests PRIVATE mulga_runtime GTest::gtest GTest::gtest_main)

# An object file for the loader's tests. It goes without mulga_options and without a distribution's
# stack protector, so that it looks like what the back end emits.
file(GLOB sample CONFIGURE_DEPENDS tests/native/fixtures/loader_sample.cpp)
if(sources AND sample)
  add_library(loader_sample OBJECT ${sample})
  target_compile_options(loader_sample PRIVATE -O2 -fPIC -fno-stack-protector)
  target_compile_definitions(native_tests PRIVATE
    "MULGA_LOADER_SAMPLE=\"$<TARGET_OBJECTS:loader_sample>\"")
  add_dependencies(native_tests loader_sample)
endif()
