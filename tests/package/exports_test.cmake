# Holds what LIBRARY exports against LIST, which has one mangled symbol a line; c++filt spells them
# out. Released programs need every line, so the list may only grow.

cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/../support/run.cmake)

run(${NM} --dynamic --defined-only ${LIBRARY})
file(STRINGS ${LIST} promised)
foreach(symbol IN LISTS promised)
  if(NOT output MATCHES " ${symbol}\n")
    message(SEND_ERROR "no longer exported: ${symbol}")
  endif()
endforeach()

string(REGEX MATCHALL "[A-Za-z] [^ \n]+\n" lines "${output}")
foreach(line IN LISTS lines)
  string(REGEX MATCH "(.) (.+)\n" line "${line}")
  set(kind ${CMAKE_MATCH_1})
  set(symbol ${CMAKE_MATCH_2})
  # Some depend on the compiler: weak ones, which are copies of inline code, and the constructor
  # for a whole object (C1) of an abstract class, for which that of a base (C2) stands.
  string(REPLACE C1E C2E symbol ${symbol})
  if(NOT symbol MATCHES "^(infer_|_Z(T[ISV])?NK?5infer)" OR symbol MATCHES "^_Z(T[ISV])?NK?5infer(8internal|6format|4plan|3[cg]pu|6layers)")
    message(SEND_ERROR "exported, but not public: ${symbol}")
  elseif(kind STREQUAL "T" AND NOT symbol IN_LIST promised)
    message(SEND_ERROR "newly exported; if that is meant to be public, add it to ${LIST}: ${symbol}")
  endif()
endforeach()
