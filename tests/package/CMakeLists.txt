# Tests that need a process of their own kind.

# ThreadSanitizer does not let a program replace the allocator.
if(NOT CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
  add_executable(allocation_test allocation_test.cc)
  target_link_libraries(allocation_test PRIVATE test_support)
  gtest_discover_tests(allocation_test DISCOVERY_MODE PRE_TEST PROPERTIES LABELS allocation)
endif()

add_executable(soak_test soak_test.cc)
target_link_libraries(soak_test PRIVATE test_support)
gtest_discover_tests(soak_test DISCOVERY_MODE PRE_TEST)

foreach(library infer infer_caffe infer_vision)
  if(TARGET ${library})
    add_test(NAME Exports.${library}
             COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:${library}>
                     -DLIST=${CMAKE_CURRENT_SOURCE_DIR}/exports/${library}.txt
                     -P ${CMAKE_CURRENT_SOURCE_DIR}/exports_test.cmake)
  endif()
endforeach()

add_test(NAME Install.IsNotNeededByASubproject COMMAND ${CMAKE_COMMAND}
  -DSOURCE=${PROJECT_SOURCE_DIR} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/subproject -DCXX=${CMAKE_CXX_COMPILER}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/subproject_test.cmake)

add_test(NAME Install.BuildsTheManualsLayers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual_test.sh
  ${PROJECT_SOURCE_DIR}/docs/plugins.md ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR})

if(TARGET protobuf::protoc)
  add_library(own_caffe_proto STATIC caffe.proto)
  protobuf_generate(TARGET own_caffe_proto)
  target_include_directories(own_caffe_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(own_caffe_proto PUBLIC protobuf::libprotobuf)
  add_library(own_proto_test OBJECT own_proto_test.cc)
  target_link_libraries(own_proto_test PUBLIC own_caffe_proto GTest::gmock GTest::gtest_main)
  foreach(library infer infer_static)
    add_executable(own_proto_with_${library})
    target_link_libraries(own_proto_with_${library} PRIVATE own_proto_test ${library})
    add_test(NAME OwnCaffeProtoBeside.${library} COMMAND own_proto_with_${library})
  endforeach()
endif()

add_library(old_plugin MODULE old_plugin.cc)
add_dependencies(infer_test old_plugin)

if(INFER_HAS_CUDA)
  set(cuda "-DCROP_CENTER_CUDA=ON\;-DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER}")
endif()
add_test(NAME Install.ServesThePluginExample COMMAND ${CMAKE_COMMAND}
  -DBUILD=${PROJECT_BINARY_DIR} -DEXAMPLE=${PROJECT_SOURCE_DIR}/examples/plugin
  -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/plugin -DOPTIONS=${cuda} -P ${CMAKE_CURRENT_SOURCE_DIR}/plugin_test.cmake)
