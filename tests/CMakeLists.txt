find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB support CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC infer_static fmt::fmt GTest::gmock GTest::gtest_main)

# These hold on any device. infer_test runs them on the CPU, and gpu_test in GPU mode.
file(GLOB sources CONFIGURE_DEPENDS layers/*.cc any_device/*.cc)
add_library(any_device_tests OBJECT ${sources})
target_link_libraries(any_device_tests PUBLIC test_support nlohmann_json::nlohmann_json)
# Found from the test program's own place, so that it can be taken to a machine with a GPU.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/inputs/net ${PROJECT_BINARY_DIR}/share/test_nets SYMBOLIC)
# The tests' own speed does not matter, and they compile faster so.
target_compile_options(any_device_tests PUBLIC -O0)

file(GLOB sources CONFIGURE_DEPENDS os/*.cc core/*.cc format/*.cc plan/*.cc cpu/*.cc net/*.cc tools/*.cc)
add_executable(infer_test ${sources})
target_link_libraries(infer_test PRIVATE any_device_tests)
set_source_files_properties(net/manual_test.cc PROPERTIES COMPILE_DEFINITIONS INFER_DOCS="${PROJECT_SOURCE_DIR}/docs")
add_dependencies(infer_test infer_tool)
if(HDF5_FOUND)
  target_sources(infer_test PRIVATE hdf5/hdf5_test.cc)
  target_link_libraries(infer_test PRIVATE PkgConfig::HDF5)
endif()
gtest_discover_tests(infer_test DISCOVERY_MODE PRE_TEST PROPERTIES LABELS engine)

# Only what exercises the kernels, for a slow emulator.
add_executable(kernel_test EXCLUDE_FROM_ALL any_device/fast_paths_test.cc any_device/masks_test.cc
  any_device/recurrent_plan_test.cc cpu/int8_kernels_test.cc cpu/isa_test.cc cpu/kernels_test.cc
  cpu/pipeline_test.cc cpu/sparse_test.cc)
target_link_libraries(kernel_test PRIVATE test_support)
set_target_properties(kernel_test PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_custom_target(test_kernels kernel_test USES_TERMINAL)

if(INFER_CAFFE)
  add_subdirectory(caffe)
endif()
add_subdirectory(fuzz)
add_subdirectory(gpu)
add_subdirectory(numpy)
add_subdirectory(package)
if(INFER_VISION)
  add_subdirectory(dnn)
  add_subdirectory(vision)
endif()
