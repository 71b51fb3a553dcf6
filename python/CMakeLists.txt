find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "INFER_PYTHON needs nanobind, which ${Python_EXECUTABLE} lacks. Install it with "
                      "pip, or choose another interpreter with -DPython_EXECUTABLE=PATH.")
endif()
find_package(nanobind CONFIG REQUIRED)

# All of libinfer is linked in and exported. Under that library's name, the module also satisfies
# the plug-ins that were linked to it.
file(GLOB sources CONFIGURE_DEPENDS binding/*.cc)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS ${sources} $<TARGET_OBJECTS:infer_objects>
                    $<TARGET_OBJECTS:infer_plumbing> $<TARGET_OBJECTS:infer_vision_shared>)
get_target_property(nanobind_library _core LINK_LIBRARIES)  # Its name depends on the Python.
target_compile_options(${nanobind_library} PRIVATE -w)
set_target_properties(${nanobind_library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(_core PRIVATE infer_static fmt::fmt ${INFER_EXIF_LIBRARY})
target_link_options(_core PRIVATE
  LINKER:-soname,libinfer.so.${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# In a wheel, the module also holds the `infer` program, which so needs no second copy of the engine.
if(SKBUILD)
  target_sources(_core PRIVATE command/entry.cc)
  target_link_libraries(_core PRIVATE infer_commands)
  install(FILES command/_infer_command.py DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
endif()

set(modules)
foreach(module infer_cuda infer_hdf5 infer_hdf5_reader)
  if(TARGET ${module})
    list(APPEND modules ${module})
    add_dependencies(_core ${module})
  endif()
endforeach()
install(TARGETS _core ${modules} LIBRARY DESTINATION infer COMPONENT python EXCLUDE_FROM_ALL
                                 RUNTIME DESTINATION infer COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY ../models/fashion DESTINATION infer COMPONENT python EXCLUDE_FROM_ALL
        PATTERN pictures EXCLUDE)

# The same package in the build folder, made of links, for PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/infer)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB parts CONFIGURE_DEPENDS infer/*)
list(TRANSFORM modules REPLACE "^infer_(cuda|hdf5)$" lib\\0.so)
list(TRANSFORM modules PREPEND ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/)
foreach(part ${parts} ${modules} ${PROJECT_SOURCE_DIR}/models/fashion)
  cmake_path(GET part FILENAME name)
  file(CREATE_LINK ${part} ${package}/${name} SYMBOLIC)
endforeach()
