# mulga/_backend.so: code generation, with a private copy of LLVM and no Python.

mulga_sources(sources codegen)
if(sources)
  add_library(_backend MODULE ${sources})
  target_link_libraries(_backend PRIVATE mulga_ir mulga_llvm)
  mulga_add_to_package(_backend)

  # With one exported symbol, our LLVM can share a process with llvmlite's, Triton's or JAX's.
  set(exports "${CMAKE_CURRENT_LIST_DIR}/backend.map")
  set_target_properties(_backend PROPERTIES LINK_DEPENDS "${exports}")
  target_link_options(_backend PRIVATE "LINKER:--version-script=${exports}" LINKER:--no-undefined)
  target_link_options(_backend PRIVATE LINKER:--wrap=__cxa_atexit) # see backend.cpp
endif()
