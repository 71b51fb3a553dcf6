# How every target of this project is compiled, and where it is put.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  find_program(INFER_CCACHE ccache)
  if(INFER_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${INFER_CCACHE})
    set(CMAKE_CUDA_COMPILER_LAUNCHER ${INFER_CCACHE})
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
# One run path serves the build tree and the installed one. Otherwise CMake pads the first with
# empty entries, which make the loader look in the working directory.
set(CMAKE_INSTALL_RPATH "$ORIGIN" "$ORIGIN/../lib" "$ORIGIN/${bin_to_lib}")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  list(APPEND warnings -Wno-restrict)  # GCC 12 warns falsely on "text" + std::string.
endif()
if(INFER_WERROR)
  list(APPEND warnings -Werror)
  add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")

# Lower levels than -O3, for code whose speed matters less than the time that it takes to compile.
if(CMAKE_BUILD_TYPE STREQUAL "Release")
  # Loops over data outside the kernels: the plain layers, and the work on pictures and results.
  set(medium_optimization -O2 -ftree-vectorize)
  # Loading and compiling models, and dispatching work. Loops over weights are still vectorized.
  set(light_optimization -O1 -ftree-vectorize)
  # Command lines and reports, which are mostly templates of CLI11 and nlohmann-json.
  set(least_optimization -Og)
endif()

# Public headers are "infer/net.hpp"; all others go by their path, as "src/plan/graph.hpp".
configure_file(cmake/version.hpp.in include/infer/version.hpp)
include_directories(${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include ${PROJECT_SOURCE_DIR})
