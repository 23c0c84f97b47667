cmake_minimum_required(VERSION 3.25...4.4)
project(perfrepro VERSION 0.3.0 LANGUAGES CXX
        DESCRIPTION "Reproducible PyTorch performance regressions, as CTest tests")

option(PERFREPRO_BUILD_TESTS "Build the project's own tests" OFF)
option(PERFREPRO_SANITIZE "Build the unit tests, and the code that they test, with ASan and UBSan" OFF)
option(PERFREPRO_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" $ENV{PERFREPRO_WARNINGS_AS_ERRORS})

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  include(CTest)
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(benchmark 1.7 REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(GTest 1.12 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

include(cmake/PerfreproLibrary.cmake)
add_subdirectory(common)
add_subdirectory(matrix)

include(cmake/PerfreproProject.cmake)

if(PROJECT_IS_TOP_LEVEL)
  perfrepro_add_shipped_repros()
  include(cmake/PerfreproInstall.cmake)
endif()

if(PERFREPRO_BUILD_TESTS)
  add_subdirectory(benchmarks)
  add_subdirectory(tests)
endif()
