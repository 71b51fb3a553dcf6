add_executable(caffe_test blob_test.cc net_test.cc)
target_link_libraries(caffe_test PRIVATE infer_caffe_objects test_support)
target_compile_options(caffe_test PRIVATE -O0)
add_dependencies(caffe_test infer_stand_in)
gtest_discover_tests(caffe_test DISCOVERY_MODE PRE_TEST)

add_test(NAME CaffeAdapter.NamesWhatIsLeftOut COMMAND ${CMAKE_COMMAND} -DCXX=${CMAKE_CXX_COMPILER}
  -DINCLUDE=${PROJECT_SOURCE_DIR}/include -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/left_out_test.cmake)

if(NOT INFER_VISION)
  return()
endif()
target_sources(caffe_test PRIVATE memory_data_test.cc)
set_source_files_properties(memory_data_test.cc PROPERTIES COMPILE_DEFINITIONS USE_OPENCV)
target_link_libraries(caffe_test PRIVATE opencv_core)

# The example is compiled here with this project's warnings and without Boost, and by the test as a
# user would compile it.
add_library(caffe_program OBJECT ${PROJECT_SOURCE_DIR}/examples/caffe_program/predict.cc)
set_target_properties(caffe_program PROPERTIES CXX_STANDARD 11)
target_compile_definitions(caffe_program PRIVATE USE_OPENCV INFER_CAFFE_WITHOUT_BOOST)
target_link_libraries(caffe_program PRIVATE infer_caffe opencv_core)

add_test(NAME Install.ServesAProgramForCaffe COMMAND ${CMAKE_COMMAND}
  -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR} -DLIBDIR=${CMAKE_INSTALL_LIBDIR}
  -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/install_test -DCXX=${CMAKE_CXX_COMPILER}
  -DOpenCV_DIR=${OpenCV_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/install_test.cmake)
