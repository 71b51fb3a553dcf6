# The examples of the release that is unpacked in RELEASE, built against an installed infer.
# tools/test_released.sh runs this.
cmake_minimum_required(VERSION 3.22)
project(released LANGUAGES CXX)

find_package(infer REQUIRED COMPONENTS vision)
find_package(OpenCV REQUIRED COMPONENTS core imgproc imgcodecs)
foreach(package CLI11 fmt glog nlohmann_json Threads)
  find_package(${package} REQUIRED)
endforeach()
enable_testing()

# These are projects of their own, and the first two have tests.
foreach(example consumer plugin caffe_program)
  add_subdirectory(${RELEASE}/examples/${example} ${example})
endforeach()

# These were built in the release's tree, with its flags and its output code, but not its headers.
set(CMAKE_CXX_STANDARD 20)
include_directories(${RELEASE})
file(GLOB sources ${RELEASE}/tools/common/*.cc)
add_library(infer_cli STATIC ${sources} ${RELEASE}/src/core/printable.cc ${RELEASE}/src/format/draft_file.cc)
target_link_libraries(infer_cli PUBLIC infer::infer CLI11::CLI11 glog::glog)
foreach(example classify detect wrapped_input)
  add_subdirectory(${RELEASE}/examples/${example} ${example})
endforeach()

set(fashion ${RELEASE}/models/fashion)
set(sneaker ${fashion}/deploy.prototxt ${fashion}/weights.caffemodel ${fashion}/pictures/sneaker.png)
function(expect name output)
  add_test(NAME ${name} COMMAND ${name} ${ARGN})
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION ${output})
endfunction()
expect(classify "1.0000 - \"Sneaker\"" ${sneaker})
expect(predict "^class 7 1.0000" -mean 73 -scale 0.0111 ${sneaker})
expect(detect "-threshold" -help)
