# A project that builds infer as a part of itself:
#
#   cmake -S examples/subproject -B /tmp/subproject -DCMAKE_BUILD_TYPE=Release
#   cmake --build /tmp/subproject
#   /tmp/subproject/forward models/fashion/deploy.prototxt models/fashion/weights.caffemodel
cmake_minimum_required(VERSION 3.22)
project(infer_subproject LANGUAGES CXX)

# This ends in add_subdirectory, which works as well. Give GIT_REPOSITORY and GIT_TAG in place of
# SOURCE_DIR to download infer.
include(FetchContent)
FetchContent_Declare(infer SOURCE_DIR ${PROJECT_SOURCE_DIR}/../..)
FetchContent_MakeAvailable(infer)

add_executable(forward ../consumer/forward.cc)
target_link_libraries(forward PRIVATE infer::infer)
