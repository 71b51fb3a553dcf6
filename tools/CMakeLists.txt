add_subdirectory(bench)

# What the programs share. They reach a Net through the public API alone.
add_library(infer_cli STATIC common/command_line.cc common/gpu.cc common/help.cc common/output.cc)
target_compile_options(infer_cli PRIVATE ${least_optimization})
target_link_libraries(infer_cli PUBLIC CLI11::CLI11 PRIVATE infer_plumbing glog::glog fmt::fmt)

file(GLOB sources CONFIGURE_DEPENDS infer/*.cc)
add_library(infer_commands OBJECT ${sources})  # A wheel links these into its Python module.
target_compile_options(infer_commands PRIVATE ${light_optimization})
target_link_libraries(infer_commands PRIVATE infer_cli fmt::fmt nlohmann_json::nlohmann_json)
add_executable(infer_tool)
set_target_properties(infer_tool PROPERTIES OUTPUT_NAME infer)
target_link_libraries(infer_tool PRIVATE infer_commands infer::infer)
install(TARGETS infer_tool)
