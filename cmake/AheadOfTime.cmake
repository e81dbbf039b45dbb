# mulga/_template.<abi>.so: the extension that mulga.pycc copies and attaches compiled code to.

mulga_sources(sources aot)
# It takes the object files of _core as they are. The linker drops the compiler from them.
nanobind_add_module(_template NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS
  ${sources} $<TARGET_OBJECTS:_core>)
target_link_libraries(_template PRIVATE mulga_compiler Python::NumPy)
mulga_add_to_package(_template)

# One exported symbol in the old kind of hash table, which is simple to rename.
set(exports "${CMAKE_CURRENT_LIST_DIR}/template.map")
set_target_properties(_template PROPERTIES LINK_DEPENDS "${exports}")
target_link_options(_template PRIVATE "LINKER:--version-script=${exports}" LINKER:--hash-style=sysv)
