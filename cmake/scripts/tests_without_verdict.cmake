# CTest knows only passed and failed, so a test that could not tell looks like one that is fine.
# CTest runs this before its tests with -DBEFORE=ON, and again after them to name such tests.
#   RESULTS  the folder of the tests' result files
cmake_minimum_required(VERSION 3.25...4.4)

set(stamp "${RESULTS}/.started")
if(BEFORE)
  # Not file(TOUCH), which would stop CTest from listing the tests of a read-only folder.
  execute_process(COMMAND "${CMAKE_COMMAND}" -E make_directory "${RESULTS}" ERROR_QUIET)
  execute_process(COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}" ERROR_QUIET)
  return()
endif()

set(lines "")
set(has_run FALSE)
set(has_measured FALSE)
string(REGEX REPLACE "[][*?]" "[\\0]" pattern "${RESULTS}")
file(GLOB files RELATIVE "${RESULTS}" "${pattern}/*.json")
foreach(file IN LISTS files)
  if("${stamp}" IS_NEWER_THAN "${RESULTS}/${file}")
    continue()
  endif()
  file(READ "${RESULTS}/${file}" result)
  string(JSON summary ERROR_VARIABLE unreadable GET "${result}" summary)
  if(unreadable)
    continue()
  endif()
  set(has_run TRUE)
  if(NOT summary MATCHES "^nothing was measured")
    set(has_measured TRUE)
  endif()
  string(JSON undecided ERROR_VARIABLE absent GET "${result}" cases_without_verdict)
  if(undecided GREATER 0)
    string(APPEND lines "\n  ${summary}")
  endif()
endforeach()

if(has_run AND NOT has_measured)
  message(NOTICE "\nperfrepro: nothing was measured, so nothing was checked: `ctest -V` says why.")
elseif(NOT lines STREQUAL "")
  message(NOTICE "\nperfrepro: these tests have cases with no verdict, which pass unless "
                 "PERFREPRO_TEST_OPTIONS has --strict:${lines}")
endif()
