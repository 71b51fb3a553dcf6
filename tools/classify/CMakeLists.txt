# What classify shares with detect.
file(GLOB sources CONFIGURE_DEPENDS common/*.cc)
add_library(classify_common STATIC ${sources})
target_link_libraries(classify_common PUBLIC
  infer_cli infer::infer_vision fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(classify ${sources})
target_link_libraries(classify PRIVATE classify_common)
install(TARGETS classify)
