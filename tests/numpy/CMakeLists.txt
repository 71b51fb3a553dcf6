# Layers that have no stored answer from Caffe are compared with NumPy versions of them.

cmake_path(CONVERT "$ENV{PATH}" TO_CMAKE_PATH_LIST folders)
foreach(folder ${folders})
  execute_process(COMMAND ${folder}/python3 -c "import numpy"
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(status EQUAL 0)
    add_test(NAME ForksMatchNumPy
             COMMAND ${CMAKE_COMMAND} -E env INFER=$<TARGET_FILE:infer_tool>
                     ${folder}/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_forks.py)
    return()
  endif()
endforeach()
message(STATUS "No python3 on the PATH can import NumPy, so ForksMatchNumPy is left out.")
