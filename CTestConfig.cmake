# No server is named here: nothing is sent anywhere unless CDASH_URL is set. It is the server's
# address, its project page, or its whole submit URL.
set(CTEST_NIGHTLY_START_TIME "00:00:00 UTC")

if("$ENV{CDASH_URL}" MATCHES "[?&]project=")
  string(REPLACE "/index.php?" "/submit.php?" CTEST_SUBMIT_URL "$ENV{CDASH_URL}")
elseif(NOT "$ENV{CDASH_URL}" STREQUAL "")
  string(REGEX REPLACE "/(submit\\.php|index\\.php)?$" "" CTEST_SUBMIT_URL "$ENV{CDASH_URL}")
  string(APPEND CTEST_SUBMIT_URL "/submit.php?project=perfrepro")
endif()
