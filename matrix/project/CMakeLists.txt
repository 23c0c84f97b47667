# Builds repros against one LibTorch. Every stack goes through this project, `current` included;
# the perfrepro command configures it with:
#   PERFREPRO_LIBTORCH  the LibTorch's root folder
#   PERFREPRO_DRIVER    the library that is built once, for all stacks
# and puts a file for each repro into declarations/ of the build folder. For repros that link a
# user's own targets, InUsersProject.cmake makes it a part of that project.
cmake_minimum_required(VERSION 3.25...4.4)
project(perfrepro_stack LANGUAGES CXX)

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# CMake's own -Wl,-rpath, would split a stack's path at each comma.
foreach(kind EXECUTABLE SHARED_LIBRARY SHARED_MODULE)
  set(CMAKE_${kind}_RUNTIME_CXX_FLAG "-Xlinker -rpath -Xlinker ")
  set(CMAKE_${kind}_RPATH_LINK_CXX_FLAG "-Xlinker -rpath-link -Xlinker ")
endforeach()
cmake_path(SET resources NORMALIZE "${PROJECT_SOURCE_DIR}/../..")
include("${resources}/cmake/PerfreproJson.cmake")
include("${resources}/cmake/PerfreproLocateTorch.cmake")
include("${PROJECT_SOURCE_DIR}/LibTorchTarget.cmake")

cmake_path(APPEND resources common harness OUTPUT_VARIABLE harness)
set(harness_sources agreement compat random recorder settings test torch_backend)
list(TRANSFORM harness_sources REPLACE "(.+)" "${harness}/torch/\\1.cpp")
add_library(harness OBJECT ${harness_sources})
# Parsing ATen.h is most of the work, so it is done once.
set_target_properties(harness PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(harness PUBLIC "${harness}/include")
target_link_libraries(harness PUBLIC libtorch "${PERFREPRO_DRIVER}" ${CMAKE_DL_LIBS})
# Warnings are errors only in our own checks: a newer compiler must not stop a user's measurement.
target_compile_options(harness PUBLIC -O2 -Wall -Wextra "-idirafter${harness}/include/fallback")
if("$ENV{PERFREPRO_WARNINGS_AS_ERRORS}")
  target_compile_options(harness PUBLIC -Werror)
endif()

# What the driver loads into a Python workload to trace it.
add_library(recorder MODULE EXCLUDE_FROM_ALL "${harness}/torch/recorder.cpp")
target_include_directories(recorder PRIVATE "${harness}/include")
target_link_libraries(recorder PRIVATE libtorch)
target_compile_options(recorder PRIVATE -O1 -fvisibility=hidden)

# Precompiling ATen.h pays from about four repros on, and takes most of a gigabyte.
if(PERFREPRO_PRECOMPILE)
  target_precompile_headers(harness PRIVATE <perfrepro/repro.hpp>)
  set_property(SOURCE "${harness}/torch/main.cpp" PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endif()

# What this finds is for us to fix, so no repro depends on it. ci/lint.sh compiles it.
if(torch_cupti_include)
  add_library(nvidia_abi_check OBJECT EXCLUDE_FROM_ALL nvidia_abi_check.cpp)
  target_compile_features(nvidia_abi_check PRIVATE cxx_std_17)
  target_include_directories(nvidia_abi_check PRIVATE "${resources}/common")
  target_include_directories(nvidia_abi_check SYSTEM PRIVATE "${torch_cupti_include}" ${torch_cuda_includes})
endif()

set_property(SOURCE "${harness}/torch/main.cpp" PROPERTY COMPILE_DEFINITIONS
             "PERFREPRO_REPRO_NAME=\"$<TARGET_PROPERTY:OUTPUT_NAME>\"")

# A repro with something missing must fail alone, so nothing here is a configure error.
function(add_declared_repro file)
  cmake_path(GET file STEM target)
  file(READ "${file}" declaration)
  string(JSON name GET "${declaration}" name)
  foreach(key sources packages libraries)
    _perfrepro_json_list(${key} "${declaration}" ${key})
  endforeach()

  set(missing "")
  foreach(source IN LISTS sources)
    if(NOT EXISTS "${source}")
      file(REMOVE "${file}")
      return()
    endif()
  endforeach()
  foreach(package IN LISTS packages)
    find_package(${package} QUIET)
    if(NOT ${package}_FOUND)
      list(APPEND missing "the package ${package}")
    endif()
  endforeach()
  foreach(library IN LISTS libraries)
    # A user's project defines its own after this.
    if(PROJECT_IS_TOP_LEVEL AND NOT missing AND library MATCHES "::" AND NOT TARGET ${library})
      list(APPEND missing "the target ${library}")
    endif()
  endforeach()
  if(missing)
    list(JOIN missing ", " missing)
    add_custom_target(${target} COMMAND "${CMAKE_COMMAND}" -E echo "error: CMake cannot find ${missing}"
                      COMMAND "${CMAKE_COMMAND}" -E false VERBATIM)
    return()
  endif()

  add_executable(${target} ${sources} "${harness}/torch/main.cpp")
  target_link_libraries(${target} PRIVATE harness ${libraries})
  if(PERFREPRO_PRECOMPILE)
    # A library's own flags may make it unusable, which costs time and is no error.
    target_precompile_headers(${target} REUSE_FROM harness)
    target_compile_options(${target} PRIVATE -Wno-error=invalid-pch)
  endif()
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME "${name}" RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/repros/${target}")
endfunction()

file(GLOB declarations "${CMAKE_BINARY_DIR}/declarations/*.json")
foreach(declaration IN LISTS declarations)
  add_declared_repro("${declaration}")
endforeach()
