_perfrepro_library(support support)
_perfrepro_library(machine machine perfrepro_support)
_perfrepro_library(results results perfrepro_support Threads::Threads)
_perfrepro_library(verdict verdict perfrepro_matrix Boost::headers)
_perfrepro_library(trace trace perfrepro_support ZLIB::ZLIB)
_perfrepro_library(replay replay perfrepro_trace perfrepro_results)
_perfrepro_library(runner runner perfrepro_verdict perfrepro_replay)
_perfrepro_library(explain explain perfrepro_runner)
_perfrepro_library(report report perfrepro_verdict)

# The simulations of error rates make millions of intervals, also in a build that is not optimised.
target_compile_options(perfrepro_verdict PRIVATE $<$<CONFIG:None>:-O3>)
# A first result waits for this build, and only reading traces gains from more optimising.
foreach(library support machine results verdict replay explain report)
  target_compile_options(perfrepro_${library} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
# It only starts programs and waits for them.
target_compile_options(perfrepro_runner PRIVATE -O0)

# What every repro links: sampling, Google Benchmark and GoogleTest, the same for every stack.
file(GLOB driver_sources CONFIGURE_DEPENDS harness/driver/*.cpp)
add_library(perfrepro_driver SHARED ${driver_sources})
_perfrepro_set_up_target(perfrepro_driver)
target_include_directories(perfrepro_driver PRIVATE harness/include)
target_compile_options(perfrepro_driver PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(perfrepro_driver PRIVATE
  perfrepro_machine perfrepro_results benchmark::benchmark GTest::gtest)
target_link_options(perfrepro_driver PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/harness/driver/exports.map"
  LINKER:--no-undefined LINKER:--disable-new-dtags)
set_target_properties(perfrepro_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(perfrepro ${cli_sources})
add_executable(perfrepro::perfrepro ALIAS perfrepro)
_perfrepro_set_up_target(perfrepro)
target_link_libraries(perfrepro PRIVATE perfrepro_explain perfrepro_report CLI11::CLI11)
set_target_properties(perfrepro PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
# CLI11 is slow to optimise, and all of this runs once.
target_compile_options(perfrepro PRIVATE -O0)
# The linker keeps the first copy of a template, and the JSON parser's must be an optimised one.
target_link_options(perfrepro PRIVATE "$<TARGET_OBJECTS:perfrepro_support>")
add_dependencies(perfrepro perfrepro_driver)

# How the command in the build tree finds its files; see matrix/installation.hpp.
include("${PROJECT_SOURCE_DIR}/cmake/PerfreproJson.cmake")
set(resources "${PROJECT_SOURCE_DIR}")
set(driver "../../lib/libperfrepro_driver.so")
set(project "${CMAKE_BINARY_DIR}")
set(checkout ${PROJECT_IS_TOP_LEVEL})
_perfrepro_json_object(home TEXTS resources driver project FLAGS checkout)
file(WRITE "${PROJECT_BINARY_DIR}/share/perfrepro/home.json" "${home}")
