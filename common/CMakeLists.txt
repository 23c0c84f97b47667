include("${PROJECT_SOURCE_DIR}/cmake/PerfreproWithhold.cmake")
_perfrepro_value_patterns(harmless secret)
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/value_patterns.hpp" @ONLY CONTENT [[
#pragma once
constexpr const char* kHarmlessValuePattern = "@harmless@";
constexpr const char* kSecretNumberPattern = "@secret@";
]])

_perfrepro_library(support support Boost::headers)
_perfrepro_library(supervisor view/supervisor perfrepro_support)
_perfrepro_library(machine machine perfrepro_support)
_perfrepro_library(model model perfrepro_machine Threads::Threads)
_perfrepro_library(sampling harness/sampling perfrepro_model)
_perfrepro_library(judge judge perfrepro_model Boost::headers)
_perfrepro_library(measure measure perfrepro_judge)
_perfrepro_library(ops ops perfrepro_model ZLIB::ZLIB)
_perfrepro_library(workloads workloads perfrepro_measure perfrepro_ops perfrepro_matrix)
_perfrepro_library(studies studies perfrepro_workloads)
_perfrepro_library(report report perfrepro_studies)

# The simulations make millions of intervals and messages, also in a build that is not optimised.
foreach(library support model judge)
  target_compile_options(perfrepro_${library} PRIVATE $<$<CONFIG:None>:-O2>)
endforeach()
# A first result waits for this build, and only reading traces gains from more optimising.
foreach(library support machine model sampling judge report)
  target_compile_options(perfrepro_${library} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
# They only start programs and wait for them.
foreach(library measure workloads studies)
  target_compile_options(perfrepro_${library} PRIVATE -O0)
endforeach()

# What every repro links: sampling, Google Benchmark and GoogleTest, the same for every stack.
file(GLOB driver_sources CONFIGURE_DEPENDS harness/driver/*.cpp)
add_library(perfrepro_driver SHARED ${driver_sources})
_perfrepro_set_up_target(perfrepro_driver)
target_include_directories(perfrepro_driver PRIVATE harness/include)
target_compile_options(perfrepro_driver PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(perfrepro_driver PRIVATE
  perfrepro_sampling benchmark::benchmark GTest::gtest)
target_link_options(perfrepro_driver PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/harness/driver/exports.map"
  LINKER:--no-undefined LINKER:--disable-new-dtags)
set_target_properties(perfrepro_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")

# The private view of files: its launcher, and the library that is preloaded into its processes.
add_executable(perfrepro_view view/main.cpp)
_perfrepro_set_up_target(perfrepro_view)
target_link_libraries(perfrepro_view PRIVATE perfrepro_supervisor)
add_library(perfrepro_fast_reads MODULE view/fast_reads.cpp)
_perfrepro_set_up_target(perfrepro_fast_reads)
# It is in the path of every read, and must bring no C++ runtime into a program.
target_compile_options(perfrepro_fast_reads PRIVATE -O2 -fno-exceptions -U_GLIBCXX_ASSERTIONS)
target_link_options(perfrepro_fast_reads PRIVATE LINKER:--as-needed LINKER:--no-undefined)
set_target_properties(perfrepro_fast_reads PROPERTIES CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")
set_target_properties(perfrepro_view PROPERTIES OUTPUT_NAME perfrepro-view
                      RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")
add_dependencies(perfrepro_view perfrepro_fast_reads)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(perfrepro ${cli_sources})
add_executable(perfrepro::perfrepro ALIAS perfrepro)
_perfrepro_set_up_target(perfrepro)
target_link_libraries(perfrepro PRIVATE perfrepro_report CLI11::CLI11)
set_target_properties(perfrepro PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
# CLI11 is slow to optimise, and all of this runs once.
target_compile_options(perfrepro PRIVATE -O0)
# The linker keeps the first copy of a template, and the JSON parser's must be an optimised one.
target_link_options(perfrepro PRIVATE "$<TARGET_OBJECTS:perfrepro_support>")
add_dependencies(perfrepro perfrepro_driver perfrepro_view)

# How the command in the build tree finds its files; see matrix/installation.hpp.
include("${PROJECT_SOURCE_DIR}/cmake/PerfreproJson.cmake")
set(resources "${PROJECT_SOURCE_DIR}")
set(driver "../../lib/libperfrepro_driver.so")
set(project "${CMAKE_BINARY_DIR}")
set(checkout ${PROJECT_IS_TOP_LEVEL})
_perfrepro_json_object(home TEXTS resources driver project FLAGS checkout)
file(WRITE "${PROJECT_BINARY_DIR}/share/perfrepro/home.json" "${home}")
