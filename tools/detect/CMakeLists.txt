file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(detect ${sources})
target_link_libraries(detect PRIVATE classify_common opencv_imgproc opencv_imgcodecs)
install(TARGETS detect)
