# inputs/ holds each fuzzer's seeds, and as fault_* the inputs that once broke it. With INFER_FUZZ
# the programs are libFuzzer's; otherwise they only replay those inputs, as tests.

add_library(fuzz_target OBJECT target.cc)
target_link_libraries(fuzz_target PUBLIC infer_static fmt::fmt)
add_library(fuzz_replay OBJECT replay.cc)
add_custom_target(fuzzers)

function(add_fuzzer name inputs)
  add_executable(${name}_fuzzer ${name}_fuzzer.cc ${ARGN})
  target_link_libraries(${name}_fuzzer PRIVATE fuzz_target)
  add_dependencies(fuzzers ${name}_fuzzer)
  if(INFER_FUZZ)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(${name}_fuzzer PRIVATE fuzz_replay)
    add_test(NAME Replay.${name} COMMAND ${name}_fuzzer ${CMAKE_CURRENT_SOURCE_DIR}/inputs/${inputs})
    set_tests_properties(Replay.${name} PROPERTIES LABELS replay)
  endif()
endfunction()

add_fuzzer(array array)
add_fuzzer(caffemodel caffemodel)
add_fuzzer(calibration calibration)
add_fuzzer(net net $<$<BOOL:${INFER_FUZZ}>:net_mutator.cc>)
add_fuzzer(prototxt net)
if(INFER_VISION)
  add_fuzzer(lines lines ${PROJECT_SOURCE_DIR}/tools/classify/picture_list.cc
             ${PROJECT_SOURCE_DIR}/tools/classify/common/text_file.cc)
  target_link_libraries(lines_fuzzer PRIVATE opencv_core)
  add_fuzzer(picture picture $<TARGET_OBJECTS:infer_vision_shared>)
  target_link_libraries(picture_fuzzer PRIVATE ${INFER_EXIF_LIBRARY})
endif()
