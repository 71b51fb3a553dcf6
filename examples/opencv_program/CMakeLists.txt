# A program that was written for OpenCV's Caffe importer, built against an installed infer:
#
#   cmake -S examples/opencv_program -B /tmp/opencv_program -DCMAKE_PREFIX_PATH=/opt/infer
#   cmake --build /tmp/opencv_program
cmake_minimum_required(VERSION 3.22)
project(opencv_program LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 11 CACHE STRING "The C++ standard")

find_package(OpenCV REQUIRED COMPONENTS core imgcodecs dnn)
find_package(infer REQUIRED)

add_executable(best_class best_class.cc)
target_link_libraries(best_class PRIVATE ${OpenCV_LIBS} infer::infer_dnn)
