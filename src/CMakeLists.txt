infer_add_libraries(infer)

file(GLOB sources CONFIGURE_DEPENDS os/*.cc core/*.cc format/*.cc plan/*.cc cpu/*.cc cpu/int8/*.cc gpu/*.cc gpu/methods/*.cc onnx/*.cc net/*.cc
  net/weights/*.cc net/graph/*.cc net/run/*.cc dnn/*.cc)

# General helpers for text, files and modules. libinfer.so does not export them, so libinfer_vision
# and the programs link a copy in.
set(plumbing core/errors.cc core/joined.cc core/printable.cc core/shape.cc format/text.cc
  format/text_file.cc format/wrong_file.cc os/draft_file.cc os/library.cc)
list(TRANSFORM plumbing PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_library(infer_plumbing OBJECT ${plumbing})
set_source_files_properties(${plumbing} PROPERTIES UNITY_GROUP plumbing)
target_compile_options(infer_plumbing PRIVATE ${medium_optimization})
target_compile_definitions(infer_plumbing PRIVATE INFER_BIN_TO_LIB="${bin_to_lib}")
target_link_libraries(infer_plumbing PUBLIC fmt::fmt ${CMAKE_DL_LIBS} ${iconv_library})

list(REMOVE_ITEM sources ${plumbing})
target_sources(infer_objects PRIVATE ${sources})
target_sources(infer PRIVATE $<TARGET_OBJECTS:infer_plumbing>)
target_sources(infer_static PRIVATE $<TARGET_OBJECTS:infer_plumbing>)

# Gives the sources of `folders`, a regular expression, these options and one unity file.
function(compile_together folders options)
  list(FILTER sources INCLUDE REGEX "/src/(${folders})/")
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folders} COMPILE_OPTIONS "${options}")
endfunction()
compile_together("core|os" "${medium_optimization}")
foreach(folders format "gpu|onnx|plan" "dnn|net")
  compile_together(${folders} "${light_optimization}")
endforeach()

# Highway includes these again for each instruction set.
set_source_files_properties(cpu/kernels.cc cpu/int8/kernels.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(gpu/module.cc PROPERTIES COMPILE_DEFINITIONS INFER_BUILT_WITH_CUDA=$<BOOL:${INFER_HAS_CUDA}>)

# With every check written out, the unrolled kernels take many times as long to compile.
if(CMAKE_CXX_FLAGS MATCHES "sanitize=address" AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set_property(SOURCE cpu/kernels.cc cpu/int8/kernels.cc PROPERTY COMPILE_OPTIONS
    -fno-sanitize=undefined,fuzzer-no-link -fsanitize=signed-integer-overflow,integer-divide-by-zero,shift,bounds,float-cast-overflow
    -fno-sanitize-recover=all -fsanitize-address-outline-instrumentation -fno-sanitize-address-use-after-scope)
endif()

# It is all in headers, so what links the library does not need it.
target_link_libraries(infer_objects PRIVATE nlohmann_json::nlohmann_json)

foreach(target infer_objects infer infer_static)
  target_link_libraries(${target} PRIVATE
    protobuf::libprotobuf glog::glog fmt::fmt hwy::hwy Threads::Threads ${CMAKE_DL_LIBS} ${iconv_library})
endforeach()

# For <infer/dnn.hpp>: libinfer.so without the need for C++20. A program brings its own OpenCV.
add_library(infer_dnn INTERFACE)
add_library(infer::infer_dnn ALIAS infer_dnn)
target_link_libraries(infer_dnn INTERFACE $<LINK_ONLY:infer::infer>)
target_include_directories(infer_dnn INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
install(TARGETS infer_dnn EXPORT infer_targets)
