infer_add_libraries(infer_vision)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
target_sources(infer_vision_objects PRIVATE ${sources})
target_compile_options(infer_vision_objects PRIVATE ${medium_optimization})

foreach(target infer_vision_objects infer_vision infer_vision_static)
  target_link_libraries(${target} PUBLIC opencv_core
                                  PRIVATE opencv_imgproc opencv_imgcodecs fmt::fmt ${INFER_EXIF_LIBRARY} ${iconv_library})
endforeach()
target_sources(infer_vision PRIVATE $<TARGET_OBJECTS:infer_vision_shared> $<TARGET_OBJECTS:infer_plumbing>)
target_sources(infer_vision_static PRIVATE $<TARGET_OBJECTS:infer_vision_shared>)
target_link_libraries(infer_vision PUBLIC infer)
target_link_libraries(infer_vision_static PUBLIC infer_static)
