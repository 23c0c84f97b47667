# Sends PART of the parcel that is the working directory. Only outbox.cmake runs this.
cmake_minimum_required(VERSION 3.25...4.4)
include("${CMAKE_CURRENT_LIST_DIR}/address.cmake")

file(REAL_PATH . parcel)
file(READ "${parcel}/parcel.json" json)
string(JSON CTEST_SITE GET "${json}" site)
string(JSON CTEST_BUILD_NAME GET "${json}" name)
set(CTEST_SOURCE_DIRECTORY "${parcel}")
set(CTEST_BINARY_DIRECTORY "${parcel}")
set(CTEST_SUBMIT_INACTIVITY_TIMEOUT 120)

set(parts ${PART})
if(PART STREQUAL "Notes")
  # Relative, because a note is named by its path. Done.xml needs the id that this part brings.
  set(CTEST_NOTES_FILES environment.md)
  list(APPEND parts Done)
endif()

parcel_destination(destination "${parcel}")
is_on_named_server(is_named "${destination}")
set(authorization "")
if(is_named)
  # The server as CDASH_URL gives it, which may be with a password, and the parcel's own project.
  server_of(server "${CTEST_SUBMIT_URL}")
  string(REGEX MATCH "/submit\\.php\\?.*" page "${destination}")
  set(destination "${server}${page}")
  string(STRIP "$ENV{CDASH_TOKEN}" token)
  if(NOT token STREQUAL "")
    set(authorization HTTPHEADER "Authorization: Bearer ${token}")
  endif()
endif()

ctest_start(APPEND QUIET)
ctest_submit(PARTS ${parts} SUBMIT_URL "${destination}" ${authorization}
             RETURN_VALUE failed BUILD_ID build_id CAPTURE_CMAKE_ERROR ignored)
if(NOT failed AND build_id)
  message(NOTICE "accepted as build ${build_id}")
elseif(NOT failed)
  message(NOTICE "no build id came back")
endif()
