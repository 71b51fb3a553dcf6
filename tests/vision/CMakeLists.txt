find_package(ZLIB REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
if(NOT TARGET infer_video)
  list(FILTER sources EXCLUDE REGEX video_test)
endif()
add_executable(vision_tests ${sources} ../../tools/pictures/interruption.cc)
target_compile_options(vision_tests PRIVATE -O0)
target_link_libraries(vision_tests PRIVATE
  infer_vision opencv_imgproc opencv_imgcodecs fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB
  Threads::Threads GTest::gmock GTest::gtest_main)
target_compile_definitions(vision_tests PRIVATE
  CLASSIFY_PROGRAM="$<TARGET_FILE:classify>"
  DETECT_PROGRAM="$<TARGET_FILE:detect>"
  SEGMENT_PROGRAM="$<TARGET_FILE:segment>"
  TRANSFORM_PROGRAM="$<TARGET_FILE:transform>"
  STAND_IN="$<TARGET_FILE:infer_stand_in>"
  FASHION_FOLDER="${PROJECT_SOURCE_DIR}/models/fashion")
add_dependencies(vision_tests classify detect segment transform infer_stand_in)
gtest_discover_tests(vision_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

add_test(NAME Install.ServesCMakeAndPkgConfig COMMAND ${CMAKE_COMMAND}
  -DSOURCE=${PROJECT_SOURCE_DIR}
  -DBUILD=${PROJECT_BINARY_DIR}
  -DVERSION=${PROJECT_VERSION}
  -DCONFIG=$<CONFIG>
  -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/install_test
  -DBINDIR=${CMAKE_INSTALL_BINDIR}
  -DLIBDIR=${CMAKE_INSTALL_LIBDIR}
  -DCXX=${CMAKE_CXX_COMPILER}
  -DCXX_FLAGS=${CMAKE_CXX_FLAGS}
  -DOpenCV_DIR=${OpenCV_DIR}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/install_test.cmake)
