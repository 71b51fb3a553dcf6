add_compile_options(${least_optimization})

# What classify, detect, segment and transform share.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(infer_pictures STATIC ${sources})
target_link_libraries(infer_pictures PUBLIC
  infer_cli infer::infer_vision opencv_imgproc fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE opencv_imgcodecs)

# FFmpeg and GStreamer take long to load, so only a program that is given a video loads this.
if(TARGET opencv_videoio)
  add_library(infer_video MODULE video/module.cc)
  target_link_libraries(infer_video PRIVATE opencv_videoio)
  add_dependencies(infer_pictures infer_video)
  install(TARGETS infer_video LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

foreach(program classify detect segment transform)
  file(GLOB sources CONFIGURE_DEPENDS ../${program}/*.cc)
  add_executable(${program} ${sources})
  target_link_libraries(${program} PRIVATE infer_pictures)
  install(TARGETS ${program})
endforeach()
