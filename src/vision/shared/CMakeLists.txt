# The part of libinfer_vision that needs no OpenCV. The Python module has it linked in as well.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(infer_vision_shared OBJECT ${sources})
target_compile_options(infer_vision_shared PRIVATE ${medium_optimization})
target_link_libraries(infer_vision_shared PRIVATE fmt::fmt)

# The files of presets/, as C++ literals.
file(GLOB presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/presets/*.prototxt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${presets})
set(literals "")
foreach(preset ${presets})
  cmake_path(GET preset STEM name)
  file(READ ${preset} text)
  string(APPEND literals "{\"${name}\", R\"preset(${text})preset\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/presets.inc CONTENT "${literals}" @ONLY)
