# The unity build: the sources that a target has in one folder, such as src/net with its subfolders,
# are compiled as one file. Most of a source's time goes into the same headers and templates as its
# neighbours', and this does that work once. In return, a name in an anonymous namespace
# has to be unique in its folder.
#
# A source with a UNITY_GROUP joins that group instead. Only sources with the same COMPILE_OPTIONS
# are joined. One with COMPILE_DEFINITIONS or SKIP_UNITY_BUILD_INCLUSION is compiled alone.
#
# CMake's own unity files hold absolute paths, so ccache could not serve a second checkout.

# Sets `result` to the group of `source` in `target`, or to nothing if it is compiled alone.
function(infer_unity_group result target source)
  foreach(property SKIP_UNITY_BUILD_INCLUSION COMPILE_DEFINITIONS COMPILE_OPTIONS UNITY_GROUP GENERATED)
    get_property(${property} SOURCE ${source} TARGET_DIRECTORY ${target} PROPERTY ${property})
  endforeach()
  cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${source} is_configured)
  set(group "")
  if(NOT (SKIP_UNITY_BUILD_INCLUSION OR COMPILE_DEFINITIONS OR GENERATED OR is_configured))
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    if(UNITY_GROUP)
      set(group ${UNITY_GROUP}${COMPILE_OPTIONS})
    elseif(folder MATCHES "^[a-z]+(/[^/]+)?")
      set(group ${CMAKE_MATCH_0}${COMPILE_OPTIONS})
    endif()
  endif()
  string(MAKE_C_IDENTIFIER "${group}" group)
  set(${result} "${group}" PARENT_SCOPE)
endfunction()

function(infer_join_sources target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(base ${target} SOURCE_DIR)
  set(candidates ${sources})
  list(FILTER candidates INCLUDE REGEX "^[^$].*\\.cc$")
  set(groups)
  foreach(source ${candidates})
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base} NORMALIZE OUTPUT_VARIABLE path)
    infer_unity_group(group ${target} ${path})
    if(group)
      get_property(options_of_${group} SOURCE ${path} TARGET_DIRECTORY ${target} PROPERTY COMPILE_OPTIONS)
      cmake_path(RELATIVE_PATH path BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      list(APPEND groups ${group})
      list(APPEND members_of_${group} ${source})
      string(APPEND text_of_${group} "#include \"${path}\"\n")
    endif()
  endforeach()

  list(REMOVE_DUPLICATES groups)
  foreach(group ${groups})
    list(LENGTH members_of_${group} count)
    if(count GREATER 1)
      set(file ${PROJECT_BINARY_DIR}/unity/${target}/${group}.cc)
      file(CONFIGURE OUTPUT ${file} CONTENT "${text_of_${group}}" @ONLY)
      set_property(SOURCE ${file} TARGET_DIRECTORY ${target} PROPERTY COMPILE_OPTIONS ${options_of_${group}})
      list(REMOVE_ITEM sources ${members_of_${group}})
      list(APPEND sources ${file})
      set_target_properties(${target} PROPERTIES SOURCES "${sources}")
    endif()
  endforeach()
endfunction()

# Joins the sources of every target in `folder` and its subdirectories.
function(infer_use_unity_build folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    infer_join_sources(${target})
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child ${folders})
    infer_use_unity_build(${child})
  endforeach()
endfunction()
