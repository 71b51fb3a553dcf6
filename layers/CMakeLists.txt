# Every NAME.cc here defines infer::layers::NAME::Register. The generated list calls each of them,
# which static constructors could not promise: a static link drops what nothing refers to.
file(GLOB sources CONFIGURE_DEPENDS *.cc forks/*.cc)
set(joined 0)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  string(APPEND declarations "namespace ${name} { void Register(Registry& registry); }\n")
  string(APPEND calls "  ${name}::Register(registry);\n")
  math(EXPR joined "${joined} + 1")
  math(EXPR group "${joined} / 12")
  set_source_files_properties(${source} TARGET_DIRECTORY infer_objects PROPERTIES UNITY_GROUP layers${group})
endforeach()
set_target_properties(infer_objects PROPERTIES UNITY_BUILD ${INFER_JOIN_LAYERS} UNITY_BUILD_MODE GROUP)
configure_file(register_all.cc.in register_all.cc @ONLY)

file(GLOB helpers CONFIGURE_DEPENDS common/*.cc)
target_sources(infer_objects PRIVATE ${sources} ${helpers} ${CMAKE_CURRENT_BINARY_DIR}/register_all.cc)
