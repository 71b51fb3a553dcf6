# <infer/dnn.hpp>, compiled as C++11. Its tests compare it with OpenCV 4's own Caffe importer.
find_package(OpenCV QUIET COMPONENTS core imgproc imgcodecs dnn)
if(NOT OpenCV_FOUND)
  return()
endif()

add_library(opencv_program OBJECT ${PROJECT_SOURCE_DIR}/examples/opencv_program/best_class.cc)
set_target_properties(opencv_program PROPERTIES CXX_STANDARD 11)
target_compile_options(opencv_program PRIVATE -O0)
target_link_libraries(opencv_program PRIVATE infer_dnn opencv_dnn)

add_test(NAME Install.ServesAProgramForOpenCv COMMAND ${CMAKE_COMMAND}
  -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR} -DLIBDIR=${CMAKE_INSTALL_LIBDIR}
  -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/install_test -DCXX=${CMAKE_CXX_COMPILER}
  -DOpenCV_DIR=${OpenCV_DIR} -DOPENCV=opencv${OpenCV_VERSION_MAJOR}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/install_test.cmake)

if(OpenCV_VERSION_MAJOR EQUAL 4)
  add_executable(dnn_test net_test.cc custom_layer_test.cc model_test.cc)
  set_target_properties(dnn_test PROPERTIES CXX_STANDARD 11)
  target_compile_options(dnn_test PRIVATE -O0)
  target_compile_definitions(dnn_test PRIVATE INFER_FASHION="${PROJECT_SOURCE_DIR}/models/fashion"
                                              INFER_STAND_IN="$<TARGET_FILE:infer_stand_in>")
  target_link_libraries(dnn_test PRIVATE infer_dnn ${OpenCV_LIBS} GTest::gmock GTest::gtest_main)
  add_dependencies(dnn_test infer_stand_in)
  # One process, since OpenCV's codecs are slow to load.
  add_test(NAME OpenCvInterface COMMAND dnn_test)
endif()
