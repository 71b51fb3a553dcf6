# A project of its own that uses an installed infer:
#
#   cmake --install build --prefix /tmp/infer
#   cmake -S examples/consumer -B /tmp/consumer -DCMAKE_PREFIX_PATH=/tmp/infer
#   cmake --build /tmp/consumer && ctest --test-dir /tmp/consumer
cmake_minimum_required(VERSION 3.22)
project(infer_consumer LANGUAGES C CXX)

find_package(infer REQUIRED OPTIONAL_COMPONENTS vision)

set(MODEL_DIR ${infer_EXAMPLE_MODEL_DIR} CACHE PATH "The embedded model's folder")
enable_testing()

# Builds SOURCE against infer::LIBRARY, and tests that it prints the ANSWER.
function(add_program source library answer)
  cmake_path(GET source STEM name)
  set(program ${name}_with_${library})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE infer::${library})
  add_test(NAME ${program}
           COMMAND ${program} ${MODEL_DIR}/deploy.prototxt ${MODEL_DIR}/weights.caffemodel ${ARGN})
  set_tests_properties(${program} PROPERTIES PASS_REGULAR_EXPRESSION "^${answer}\n$")
endfunction()

add_program(forward.cc infer "class 1")
add_program(from_c.c infer "class 1")
# The static library needs the development packages of infer's own dependencies.
if(Protobuf_FOUND AND glog_FOUND AND fmt_FOUND AND hwy_FOUND)
  set(static TRUE)
  add_program(forward.cc infer_static "class 1")
endif()

if(infer_vision_FOUND)
  add_program(best_label.cc infer_vision "Sneaker" ${MODEL_DIR}/pictures/sneaker.png)
endif()
if(infer_vision_FOUND AND static)
  add_program(best_label.cc infer_vision_static "Sneaker" ${MODEL_DIR}/pictures/sneaker.png)
endif()
