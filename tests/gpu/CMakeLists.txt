# The stand-in needs nothing of CUDA's, so all but the last part of this is in every build.
find_package(Boost REQUIRED COMPONENTS context)
add_library(fibers STATIC fibers/fibers.cc fibers/run_kernel.cc)
# In a unity file, GCC would take this source for a header, and warn of its local types.
set_source_files_properties(fibers/fibers.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(fibers PRIVATE Boost::context)
# CUDA code reads several values at once through a cast.
target_compile_options(fibers PRIVATE -fno-strict-aliasing)

file(GLOB sources CONFIGURE_DEPENDS stand_in/*.cc)
add_library(infer_stand_in SHARED ${sources})
target_link_libraries(infer_stand_in PRIVATE fibers)
target_compile_options(infer_stand_in PRIVATE -fopenmp-simd)

# The kernels alone, on ordinary memory, which the sanitizers can watch.
file(GLOB sources CONFIGURE_DEPENDS kernels/*.cc)
add_executable(gpu_kernel_test ${sources} operations.cc)
target_link_libraries(gpu_kernel_test PRIVATE fibers test_support)
gtest_discover_tests(gpu_kernel_test DISCOVERY_MODE PRE_TEST PROPERTIES LABELS fibers)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(gpu_test ${sources})
target_link_libraries(gpu_test PRIVATE any_device_tests infer_stand_in)
add_dependencies(gpu_test infer_tool)
gtest_discover_tests(gpu_test TEST_PREFIX "StandIn." DISCOVERY_MODE PRE_TEST)

if(INFER_VISION)
  set(model ${PROJECT_SOURCE_DIR}/models/fashion)
  set(files ${model}/deploy.prototxt ${model}/weights.caffemodel
            ${model}/pictures/sneaker.png ${model}/pictures/bag.png ${model}/pictures/trouser.png)
  set(ran "ran 17 of 17 layers on GPU 0")
  set(copies "copies: 1 to the GPU \\(3136 bytes\\), 1 back \\(40 bytes\\)")
  add_test(NAME StandIn.WrappedInput COMMAND wrapped_input ${files})
  add_test(NAME StandIn.Classify COMMAND classify ${files} -gpu 0 -top 1 -batch 1)
  set_tests_properties(StandIn.WrappedInput PROPERTIES PASS_REGULAR_EXPRESSION
    "class 7.*${ran}.*${copies}.*class 8.*${copies}.*class 1.*${copies}")
  set_tests_properties(StandIn.Classify PROPERTIES PASS_REGULAR_EXPRESSION
    "Sneaker.*Bag.*Trouser.*${ran}")
  set_tests_properties(StandIn.WrappedInput StandIn.Classify PROPERTIES
    ENVIRONMENT "INFER_CUDA_MODULE=$<TARGET_FILE:infer_stand_in>;INFER_TUNING_CACHE=")
endif()

if(INFER_HAS_CUDA)
  add_executable(cudnn_test cudnn/plans_test.cc)
  target_link_libraries(cudnn_test PRIVATE infer_plans test_support)
  add_dependencies(cudnn_test infer_stand_in)
  add_test(NAME CudnnPlans COMMAND cudnn_test)
endif()
