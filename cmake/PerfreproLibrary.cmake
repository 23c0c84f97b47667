# What all the code that is built once has in common.

add_library(perfrepro_options INTERFACE)
target_compile_features(perfrepro_options INTERFACE cxx_std_17)
target_include_directories(perfrepro_options INTERFACE
  "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/common" "${PROJECT_BINARY_DIR}/generated")
target_compile_definitions(perfrepro_options INTERFACE "PERFREPRO_VERSION=\"${PROJECT_VERSION}\"")
target_compile_options(perfrepro_options INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${PERFREPRO_WARNINGS_AS_ERRORS}>:-Werror>)
# Header-only, so that a conda environment's fmt cannot stand in for the one we built with.
target_link_libraries(perfrepro_options INTERFACE
  fmt::fmt-header-only nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

# Parsing the libraries' headers is most of compiling and of linting, so each target does it once.
function(_perfrepro_set_up_target target)
  target_link_libraries(${target} PUBLIC perfrepro_options)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 POSITION_INDEPENDENT_CODE ON CXX_EXTENSIONS OFF)
endfunction()

# One folder, one job, one static library named perfrepro_<name>, of all its sources.
function(_perfrepro_library name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/project/[^/]*$")  # built for each stack, by its own project
  add_library(perfrepro_${name} STATIC ${sources})
  set_property(GLOBAL APPEND PROPERTY PERFREPRO_LIBRARY_SOURCES ${sources})
  _perfrepro_set_up_target(perfrepro_${name})
  target_link_libraries(perfrepro_${name} PUBLIC ${ARGN})
  # Or Make would compile the libraries one after another.
  set_target_properties(perfrepro_${name} PROPERTIES OPTIMIZE_DEPENDENCIES ON)
endfunction()
