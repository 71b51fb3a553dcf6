# Leaves it to each program to link libinfer one way or the other.
add_library(infer_cli STATIC common/command_line.cc common/gpu.cc common/output.cc
  ../src/core/printable.cc ../src/os/draft_file.cc)
target_link_libraries(infer_cli PUBLIC CLI11::CLI11 PRIVATE glog::glog)

# Linked statically: `time` and `inspect` look inside the engine, which libinfer.so does not allow.
file(GLOB sources CONFIGURE_DEPENDS infer/*.cc)
add_executable(infer_tool ${sources})
set_target_properties(infer_tool PROPERTIES OUTPUT_NAME infer ENABLE_EXPORTS ON)
# All of the library is linked in and exported, for plug-ins to call.
target_sources(infer_tool PRIVATE $<TARGET_OBJECTS:infer_objects>)
target_link_libraries(infer_tool PRIVATE infer_cli infer_static fmt::fmt nlohmann_json::nlohmann_json)
install(TARGETS infer_tool)

add_subdirectory(bench)
