add_executable(infer_hdf5_reader reader.cc)
# Debian's shared HDF5 brings curl, TLS and Kerberos along, for reading from S3. A static link
# leaves that part out, which is what a wheel wants.
option(INFER_STATIC_HDF5 "Link HDF5 and its compression libraries statically" OFF)
if(INFER_STATIC_HDF5)
  foreach(name hdf5 sz aec z)
    find_library(INFER_${name}_ARCHIVE lib${name}.a HINTS ${HDF5_LIBRARY_DIRS} REQUIRED)
    target_link_libraries(infer_hdf5_reader PRIVATE ${INFER_${name}_ARCHIVE})
  endforeach()
  target_link_libraries(infer_hdf5_reader PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  target_include_directories(infer_hdf5_reader SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS})
else()
  target_link_libraries(infer_hdf5_reader PRIVATE PkgConfig::HDF5)
endif()
set_target_properties(infer_hdf5_reader PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

add_library(infer_hdf5 MODULE module.cc ../os/child.cc)
target_link_libraries(infer_hdf5 PRIVATE ${CMAKE_DL_LIBS})
install(TARGETS infer_hdf5 infer_hdf5_reader
        LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR})
add_dependencies(infer_hdf5 infer_hdf5_reader)
add_dependencies(infer infer_hdf5)
add_dependencies(infer_static infer_hdf5)
