# CTest reads this as it starts, with `cmake`, `results` and `slow_tests` set. It offers no variable
# for its own options, so they are read from its command line.
file(STRINGS /proc/self/cmdline words)
set(words ";${words};")

# `ctest -T Test` writes Test.xml too, but unlike -D and -M does not tell the tests so.
if(words MATCHES ";(-T|--test-action)")
  set(ENV{DASHBOARD_TEST_FROM_CTEST} "${CMAKE_VERSION}")
endif()

set(left_out 0)
if(NOT words MATCHES ";(-[LRINS];|-[LRS][^EP;]|--label-regex|--tests-(regex|information|from-file)|--rerun-failed|--show-only|--preset|--script|--print-labels)")
  list(APPEND CTEST_CUSTOM_TESTS_IGNORE ${slow_tests})
  list(LENGTH slow_tests left_out)
endif()

# CTest splits these commands itself, and starts no shell.
set(program "\"${cmake}\" \"-DRESULTS=${results}\"")
set(script "-P \"${CMAKE_CURRENT_LIST_DIR}/tests_without_verdict.cmake\"")
set(CTEST_CUSTOM_PRE_TEST "${program} -DBEFORE=ON ${script}")
set(CTEST_CUSTOM_POST_TEST "${program} -DLEFT_OUT=${left_out} ${script}")
