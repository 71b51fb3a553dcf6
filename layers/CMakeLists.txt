# Every NAME.cc here defines infer::layers::NAME::Register. The generated list calls each of them,
# which static constructors could not promise: a static link drops what nothing refers to.
file(GLOB sources CONFIGURE_DEPENDS *.cc forks/*.cc)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  string(APPEND declarations "namespace ${name} { void Register(Registry& registry); }\n")
  string(APPEND calls "  ${name}::Register(registry);\n")
endforeach()
configure_file(register_all.cc.in register_all.cc @ONLY)

file(GLOB helpers CONFIGURE_DEPENDS common/*.cc)
target_sources(infer_objects PRIVATE ${sources} ${helpers} ${CMAKE_CURRENT_BINARY_DIR}/register_all.cc)
set_source_files_properties(${sources} ${helpers} TARGET_DIRECTORY infer_objects
  PROPERTIES UNITY_GROUP layers COMPILE_OPTIONS "${medium_optimization}")
