include(GoogleTest)

# A copy of every library, since the driver is loaded into programs that have no sanitizer. As one
# file, it parses the same headers only once.
function(_perfrepro_sanitized_library name)
  get_property(sources GLOBAL PROPERTY PERFREPRO_LIBRARY_SOURCES)
  add_library(${name} STATIC ${sources})
  _perfrepro_set_up_target(${name})
  # ASan catches null pointers too, and checking each one twice is slow to compile.
  set(checks -fsanitize=address,undefined,float-cast-overflow -fno-sanitize=null,vptr -fno-sanitize-recover=all)
  target_compile_options(${name} PUBLIC -O0 ${checks}
    $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
  target_compile_definitions(${name} PUBLIC _GLIBCXX_ASSERTIONS)
  target_link_options(${name} PUBLIC ${checks})
  target_link_libraries(${name} PUBLIC Boost::headers Threads::Threads ZLIB::ZLIB perfrepro_yaml)
endfunction()

# Further arguments are properties of its tests.
function(_perfrepro_test_program name libraries)
  file(GLOB sources CONFIGURE_DEPENDS "${name}/*.cpp")
  add_executable(${name}_tests ${sources})
  _perfrepro_set_up_target(${name}_tests)
  target_compile_definitions(${name}_tests PRIVATE
    "PERFREPRO_SOURCE=\"${PROJECT_SOURCE_DIR}\"" "PERFREPRO_PROGRAM=\"$<TARGET_FILE:perfrepro>\"")
  # Optimising the assertions would take longer than running them.
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE ${libraries} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "-*.Long*"
                       PROPERTIES LABELS self-test TIMEOUT 900 ${ARGN})
  # Tests named Long... build or compute too much for every change.
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "*.Long*"
                       PROPERTIES LABELS long-test TIMEOUT 1800 ${ARGN})
endfunction()

set(plain_libraries perfrepro_report perfrepro_sampling)

# Of the code that is built once, with no LibTorch.
if(PERFREPRO_SANITIZE)
  _perfrepro_sanitized_library(perfrepro_sanitized)
  _perfrepro_test_program(unit perfrepro_sanitized)
else()
  _perfrepro_test_program(unit "${plain_libraries}")
endif()
find_package(JPEG REQUIRED)
set(input_sources corpus jpeg tfrecord)
list(TRANSFORM input_sources REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/repros/input_pipeline/\\1.cpp")
target_sources(unit_tests PRIVATE ${input_sources})
target_link_libraries(unit_tests PRIVATE JPEG::JPEG)

# Of the rule's error rates, which need it optimised.
_perfrepro_test_program(simulation "${plain_libraries}" COST 20)
# The linker keeps the first copy of a template, and the workers' protocol needs optimised ones.
target_link_options(simulation_tests PRIVATE
  "$<TARGET_OBJECTS:perfrepro_support>" "$<TARGET_OBJECTS:perfrepro_model>")

# Of the command, with real repros on `current`.
_perfrepro_test_program(command "${plain_libraries}" FIXTURES_REQUIRED test_repros)
add_dependencies(command_tests perfrepro)
find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp REQUIRED)
target_include_directories(command_tests SYSTEM PRIVATE "${VALIJSON_INCLUDE_DIR}")
add_test(NAME build_test_repros
         COMMAND perfrepro build "${CMAKE_CURRENT_SOURCE_DIR}/repros/faults" "${CMAKE_CURRENT_SOURCE_DIR}/repros/probe")
set_tests_properties(build_test_repros PROPERTIES LABELS self-test FIXTURES_SETUP test_repros RUN_SERIAL TRUE)

# Stand-ins for NVIDIA's libraries, on which the command's tests take the GPU path without a GPU.
set(fake_nvidia_folder "${CMAKE_CURRENT_BINARY_DIR}/fake_nvidia")
foreach(name cuda cupti nvidia-ml)
  add_library(fake_${name} SHARED fakes/nvidia/${name}.cpp)
  target_link_libraries(fake_${name} PRIVATE perfrepro_options)
  target_compile_options(fake_${name} PRIVATE -O0)
  target_compile_definitions(fake_${name} PRIVATE "FAKE_NVIDIA_CARD=\"${CMAKE_CURRENT_SOURCE_DIR}/fakes/nvidia/h100\"")
  set_target_properties(fake_${name} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${fake_nvidia_folder}")
  add_dependencies(command_tests fake_${name})
endforeach()
set_target_properties(fake_cuda fake_nvidia-ml PROPERTIES SOVERSION 1)
target_link_libraries(fake_cupti PRIVATE fake_cuda)
# For every program, since the linter reads all tests with the flags of one.
add_compile_definitions("PERFREPRO_FAKE_NVIDIA=\"${fake_nvidia_folder}\"")

# Of the CPack archive, the CMake package and the dashboard. They share one build of a consumer, so
# they run one at a time, and their cost starts them first.
set(package_folder "${CMAKE_CURRENT_BINARY_DIR}/package")
_perfrepro_test_program(package "${plain_libraries}"
                        FIXTURES_REQUIRED unpacked_archive RESOURCE_LOCK package_folder COST 10)
target_compile_definitions(package_tests PRIVATE
  "PERFREPRO_PACKAGE_FOLDER=\"${package_folder}\"" "PERFREPRO_LIBTORCH=\"${PERFREPRO_FOUND_LIBTORCH}\""
  "PERFREPRO_CMAKE=\"${CMAKE_COMMAND}\"" "PERFREPRO_CTEST=\"${CMAKE_CTEST_COMMAND}\"")
add_test(NAME unpack_archive
         COMMAND "${CMAKE_COMMAND}" "-DCPACK=${CMAKE_CPACK_COMMAND}" "-DBUILD=${PROJECT_BINARY_DIR}"
                 "-DFOLDER=${package_folder}" -P "${CMAKE_CURRENT_SOURCE_DIR}/package/unpack.cmake")
set_tests_properties(unpack_archive PROPERTIES LABELS self-test FIXTURES_SETUP unpacked_archive COST 10)
