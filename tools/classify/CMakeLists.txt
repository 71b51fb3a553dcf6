# What classify shares with detect. The sources from src/ are plumbing that libinfer.so does not export.
file(GLOB sources CONFIGURE_DEPENDS common/*.cc)
add_library(classify_common STATIC ${sources}
  ../../src/core/errors.cc ../../src/format/text.cc ../../src/format/wrong_file.cc)
target_link_libraries(classify_common PUBLIC
  infer_cli infer::infer_vision fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
if(INFER_ICONV_LIBRARY)
  target_link_libraries(classify_common PRIVATE ${INFER_ICONV_LIBRARY})
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(classify ${sources})
target_link_libraries(classify PRIVATE classify_common)
install(TARGETS classify)
