cmake_minimum_required(VERSION 3.25...4.4)
project(perfrepro VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Reproducible PyTorch performance regressions, as CTest tests")

option(PERFREPRO_BUILD_TESTS "Build the project's own tests" OFF)
option(PERFREPRO_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" $ENV{PERFREPRO_WARNINGS_AS_ERRORS})

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  enable_testing()
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(benchmark 1.7 REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(GTest 1.12 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

include(cmake/PerfreproLibrary.cmake)
add_subdirectory(common)
add_subdirectory(matrix)

set(perfrepro_resources "${PROJECT_SOURCE_DIR}")
include(cmake/PerfreproProject.cmake)

if(PROJECT_IS_TOP_LEVEL)
  file(GLOB repro_lists CONFIGURE_DEPENDS repros/*/CMakeLists.txt)
  foreach(repro_list IN LISTS repro_lists)
    cmake_path(GET repro_list PARENT_PATH repro_folder)
    add_subdirectory("${repro_folder}")
  endforeach()
endif()

if(PERFREPRO_BUILD_TESTS)
  add_subdirectory(tests)
endif()
