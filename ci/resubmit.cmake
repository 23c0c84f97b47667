# Sends every build that CDash has not yet accepted, oldest first:
#   CDASH_URL=... CDASH_TOKEN=... ctest -S ci/resubmit.cmake
cmake_minimum_required(VERSION 3.25...4.4)
include("${CMAKE_CURRENT_LIST_DIR}/cdash/outbox.cmake")
# Or CTest 3 would go on to run a dashboard of its own, since this script starts none.
set(CTEST_RUN_CURRENT_SCRIPT OFF)

outbox_folder(outbox)
file(GLOB records "${outbox}/2*/parcel.json")
list(LENGTH records waiting)
if(waiting EQUAL 0)
  message(NOTICE "No build is waiting in ${outbox}.")
elseif("$ENV{CDASH_URL}" STREQUAL "")
  message(FATAL_ERROR "CDASH_URL is not set, so nothing was sent. Builds waiting in ${outbox}: ${waiting}")
endif()

foreach(record IN LISTS records)
  cmake_path(GET record PARENT_PATH parcel)
  send_parcel(accepted "${parcel}")
  if(accepted)
    math(EXPR waiting "${waiting} - 1")
  endif()
endforeach()
if(waiting GREATER 0)
  message(FATAL_ERROR "Builds that CDash did not accept, still kept in ${outbox}: ${waiting}")
endif()
