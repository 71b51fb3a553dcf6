# Installs the headers, the embedded model, and what find_package(infer) and pkg-config look for.

include(CMakePackageConfigHelpers)

install(DIRECTORY include/infer ${PROJECT_BINARY_DIR}/include/infer TYPE INCLUDE)
install(DIRECTORY models/fashion DESTINATION ${CMAKE_INSTALL_DATADIR}/infer)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/infer RENAME copyright)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/infer)

file(RELATIVE_PATH config_to_model ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/infer ${CMAKE_INSTALL_FULL_DATADIR}/infer/fashion)
configure_file(cmake/infer-config.cmake.in infer-config.cmake @ONLY)
# A program that builds with one release builds with every later one.
write_basic_package_version_file(infer-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/infer-config.cmake ${PROJECT_BINARY_DIR}/infer-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/infer)

# The .pc files find the prefix from their own place, so that an installed copy can be moved.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(packages infer)
if(INFER_VISION)
  list(APPEND packages infer_vision)
endif()
foreach(package ${packages})
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
