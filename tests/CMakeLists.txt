include(GoogleTest)

function(_perfrepro_test_program name)
  file(GLOB sources CONFIGURE_DEPENDS "${name}/*.cpp")
  add_executable(${name}_tests ${sources})
  _perfrepro_set_up_target(${name}_tests)
  target_compile_definitions(${name}_tests PRIVATE
    "PERFREPRO_SOURCE=\"${PROJECT_SOURCE_DIR}\"" "PERFREPRO_PROGRAM=\"$<TARGET_FILE:perfrepro>\"")
  # Optimising the assertions would take longer than running them.
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE perfrepro_runner perfrepro_report GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 900 ${ARGN})
endfunction()

# Of the code that is built once, with no LibTorch.
_perfrepro_test_program(unit LABELS self-test)

# Of the command, with real repros on `current`.
_perfrepro_test_program(command LABELS self-test FIXTURES_REQUIRED test_repros)
add_dependencies(command_tests perfrepro)
add_test(NAME build_test_repros
         COMMAND perfrepro build "${CMAKE_CURRENT_SOURCE_DIR}/repros/faults" "${CMAKE_CURRENT_SOURCE_DIR}/repros/probe")
set_tests_properties(build_test_repros PROPERTIES LABELS self-test FIXTURES_SETUP test_repros RUN_SERIAL TRUE)
