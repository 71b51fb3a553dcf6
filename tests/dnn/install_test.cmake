# Installs the build under SCRATCH, and builds examples/opencv_program against it as C++11: with
# CMake, and with pkg-config.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/../support/run.cmake)

set(prefix ${SCRATCH}/prefix)
set(example ${SOURCE}/examples/opencv_program)
set(fashion ${SOURCE}/models/fashion)
set(bag ${fashion}/deploy.prototxt ${fashion}/weights.caffemodel ${fashion}/pictures/bag.png)

file(REMOVE_RECURSE ${SCRATCH})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${prefix})

run(${CMAKE_COMMAND} -S ${example} -B ${SCRATCH}/build -DCMAKE_PREFIX_PATH=${prefix}
    -DCMAKE_CXX_COMPILER=${CXX} -DOpenCV_DIR=${OpenCV_DIR})
run(${CMAKE_COMMAND} --build ${SCRATCH}/build --verbose)
expect_output("-std=gnu..11 ")
run(${SCRATCH}/build/best_class ${bag})
expect_output("^class 8 ")

find_program(pkg_config NAMES pkg-config pkgconf REQUIRED)
set(ENV{PKG_CONFIG_PATH} "${prefix}/${LIBDIR}/pkgconfig:$ENV{PKG_CONFIG_PATH}")
run(${pkg_config} --cflags --libs infer ${OPENCV})
separate_arguments(flags UNIX_COMMAND "${output}")
run(${CXX} -std=c++11 ${example}/best_class.cc -Wl,--as-needed ${flags} -Wl,-rpath,${prefix}/${LIBDIR}
    -o ${SCRATCH}/best_class)
run(${SCRATCH}/best_class ${bag})
expect_output("^class 8 ")

file(REMOVE_RECURSE ${SCRATCH})
