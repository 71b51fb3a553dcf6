# Packs the build, unpacks the tarball under SCRATCH and uses it from outside: the programs, then
# examples/consumer through CMake, then one of its programs through pkg-config. The .deb must hold
# the same files.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/../support/run.cmake)

set(prefix ${SCRATCH}/prefix)
set(consumer ${SCRATCH}/sources/consumer)
set(fashion ${prefix}/share/infer/fashion)
set(sneaker ${fashion}/deploy.prototxt ${fashion}/weights.caffemodel
            ${fashion}/pictures/sneaker.png)

file(REMOVE_RECURSE ${SCRATCH})
file(COPY ${SOURCE}/examples/consumer DESTINATION ${SCRATCH}/sources)
find_program(shlibdeps dpkg-shlibdeps)
foreach(generator TGZ DEB)
  if(shlibdeps OR generator STREQUAL "TGZ")
    run(${CMAKE_CPACK_COMMAND} --config ${BUILD}/CPackConfig.cmake -C "${CONFIG}" -G ${generator} -B ${SCRATCH})
  endif()
endforeach()
file(GLOB tarball ${SCRATCH}/infer-${VERSION}-*.tar.gz)
file(ARCHIVE_EXTRACT INPUT ${tarball} DESTINATION ${SCRATCH})
file(RENAME ${SCRATCH}/infer-${VERSION} ${prefix})
file(GLOB_RECURSE files RELATIVE ${prefix} ${prefix}/*)
if(files MATCHES "cuda")
  message(FATAL_ERROR "the main package has the CUDA module")
endif()

if(shlibdeps)
  file(GLOB deb ${SCRATCH}/infer_*.deb)
  run(dpkg-deb --extract ${deb} ${SCRATCH}/deb)
  run(diff --recursive ${prefix} ${SCRATCH}/deb/usr)
  run(dpkg-deb --field ${deb} Depends)
  expect_output("libprotobuf")
  if(output MATCHES "cuda|cudnn|cublas|nvidia")
    message(FATAL_ERROR "the main package depends on ${output}")
  endif()
endif()

run(${prefix}/${BINDIR}/classify ${sneaker})
expect_output("^[0-9.]+ - \"Sneaker\"\n")
run(${prefix}/${BINDIR}/detect -help)
expect_output("-threshold")

run(${CMAKE_COMMAND} -S ${consumer} -B ${SCRATCH}/consumer -DCMAKE_PREFIX_PATH=${prefix}
    -DCMAKE_CXX_COMPILER=${CXX} -DCMAKE_CXX_FLAGS=${CXX_FLAGS} -DCMAKE_C_FLAGS=${CXX_FLAGS} -DOpenCV_DIR=${OpenCV_DIR})
run(${CMAKE_COMMAND} --build ${SCRATCH}/consumer)
run(${CMAKE_CTEST_COMMAND} --test-dir ${SCRATCH}/consumer --output-on-failure)
expect_output("0 tests failed out of 5")

# libinfer.so needs the headers of none of its dependencies.
foreach(package OpenCV Protobuf glog fmt hwy)
  list(APPEND without -DCMAKE_DISABLE_FIND_PACKAGE_${package}=ON)
endforeach()
run(${CMAKE_COMMAND} -S ${consumer} -B ${SCRATCH}/alone -DCMAKE_PREFIX_PATH=${prefix}
    -DCMAKE_CXX_COMPILER=${CXX} ${without})

execute_process(COMMAND ${CXX} -std=c++17 -fsyntax-only -I${prefix}/include ${prefix}/include/infer/infer.hpp
                ERROR_VARIABLE output)
expect_output("needs C..20 .*c_api.h")
run(${CXX} -std=c++98 -fsyntax-only -x c++ ${prefix}/include/infer/c_api.h)

find_program(pkg_config NAMES pkg-config pkgconf REQUIRED)
set(ENV{PKG_CONFIG_PATH} "${prefix}/${LIBDIR}/pkgconfig:$ENV{PKG_CONFIG_PATH}")
run(${pkg_config} --cflags --libs infer_vision)
separate_arguments(flags UNIX_COMMAND "${CXX_FLAGS} ${output}")
run(${CXX} -std=c++20 ${consumer}/best_label.cc ${flags} -Wl,-rpath,${prefix}/${LIBDIR}
    -o ${SCRATCH}/best_label)
run(${SCRATCH}/best_label ${sneaker})
expect_output("^Sneaker\n$")

file(REMOVE_RECURSE ${SCRATCH})
