add_executable(infer_hdf5_reader reader.cc)
target_link_libraries(infer_hdf5_reader PRIVATE PkgConfig::HDF5)
set_target_properties(infer_hdf5_reader PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

add_library(infer_hdf5 MODULE module.cc ../os/child.cc)
target_link_libraries(infer_hdf5 PRIVATE ${CMAKE_DL_LIBS})
install(TARGETS infer_hdf5 infer_hdf5_reader
        LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR})
add_dependencies(infer_hdf5 infer_hdf5_reader)
add_dependencies(infer infer_hdf5)
add_dependencies(infer_static infer_hdf5)
