# Configures examples/subproject without the packages that only programs and tests need, and
# compiles its own source. Compiling the library a second time would show nothing new.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/../support/run.cmake)

foreach(package GTest CLI11 OpenCV)
  list(APPEND without -DCMAKE_DISABLE_FIND_PACKAGE_${package}=ON)
endforeach()
file(REMOVE_RECURSE ${SCRATCH})
set(ENV{CI} true)
run(${CMAKE_COMMAND} -S ${SOURCE}/examples/subproject -B ${SCRATCH} -G Ninja -DINFER_CUDA=OFF
    -DCMAKE_CXX_COMPILER=${CXX} ${without})
run(ninja -C ${SCRATCH} -t commands all)
expect_output("libinfer.so")
if(output MATCHES "_test|/tools/|-Werror")
  message(FATAL_ERROR "the project that includes infer gets its ${CMAKE_MATCH_0}")
endif()
run(ninja -C ${SCRATCH} ${SOURCE}/examples/consumer/forward.cc^)
file(REMOVE_RECURSE ${SCRATCH})
