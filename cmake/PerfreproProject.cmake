# Sets a build tree up for repros, and defines perfrepro_add_repro. It is the same for perfrepro's
# own tree and for a project that uses it. Needs the target perfrepro::perfrepro.
include_guard(GLOBAL)
cmake_policy(VERSION 3.25...4.4)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH _perfrepro_resources)
include("${CMAKE_CURRENT_LIST_DIR}/PerfreproDeclare.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/PerfreproLocateTorch.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/PerfreproMatrix.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/PerfreproSweep.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/PerfreproWithhold.cmake")

set(PERFREPRO_STACKS current CACHE STRING "The stacks or tiers that every repro is tested on")
set(PERFREPRO_BASE_STACK "" CACHE STRING "A stack that each other stack is also compared against")
set(PERFREPRO_DEVICE auto CACHE STRING "auto, cpu or cuda")
set(PERFREPRO_TEST_OPTIONS "" CACHE STRING "Further options for each test's command, such as --strict")
set(PERFREPRO_SHARE "$ENV{PERFREPRO_SHARE}" CACHE STRING
    "What tests may publish besides, as for --share: output, arguments, env.NAME")
set(PERFREPRO_THRESHOLDS "${CMAKE_SOURCE_DIR}/thresholds" CACHE PATH "The folder of stored thresholds")
set(PERFREPRO_MATRIX "${_perfrepro_resources}/matrix/stacks.json" CACHE FILEPATH "The named stacks")

function(_perfrepro_set_up_project)
  if(NOT PERFREPRO_DEVICE MATCHES "^(auto|cpu|cuda(:[0-9]+)?)$")
    message(FATAL_ERROR "PERFREPRO_DEVICE is auto, cpu or cuda, not '${PERFREPRO_DEVICE}'")
  endif()

  _perfrepro_named_torch_root(libtorch)
  if(NOT libtorch)
    _perfrepro_active_torch_root(libtorch)
  endif()
  # Running CMake again outside the Python environment must not change what `current` means.
  if(NOT libtorch AND EXISTS "${PERFREPRO_FOUND_LIBTORCH}")
    set(libtorch "${PERFREPRO_FOUND_LIBTORCH}")
  endif()
  set(PERFREPRO_FOUND_LIBTORCH "${libtorch}" CACHE INTERNAL "")
  if(libtorch)
    _perfrepro_locate_torch(torch "${libtorch}")
    message(STATUS "perfrepro: `current` is torch ${torch_version} in ${libtorch}")
  else()
    message(STATUS "perfrepro: no LibTorch is in Torch_DIR, CMAKE_PREFIX_PATH or the active Python, "
                   "so `current` is one that suits this machine, installed into perfrepro's cache")
  endif()

  set(cmake "${CMAKE_COMMAND}")
  set(compiler "${CMAKE_CXX_COMPILER}")
  set(thresholds "${PERFREPRO_THRESHOLDS}")
  set(matrix "${PERFREPRO_MATRIX}")
  _perfrepro_json_object(json TEXTS cmake compiler libtorch thresholds matrix)
  file(WRITE "${CMAKE_BINARY_DIR}/perfrepro/project.json" "${json}")
  file(REMOVE_RECURSE "${CMAKE_BINARY_DIR}/perfrepro/declarations")

  file(GENERATE OUTPUT "${CMAKE_BINARY_DIR}/perfrepro/command.txt" CONTENT "$<TARGET_FILE:perfrepro::perfrepro>")

  _perfrepro_name_tests_without_verdict()
  _perfrepro_count_gpus(gpus)
  _perfrepro_describe_gpus(${gpus})
  set_property(GLOBAL PROPERTY perfrepro_gpus ${gpus})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PERFREPRO_MATRIX}")
  _perfrepro_expand_stacks(stacks "${PERFREPRO_MATRIX}" "${PERFREPRO_STACKS}")
  _perfrepro_forget_withheld_values()
  set(shown "")
  foreach(stack IN LISTS stacks)
    _perfrepro_withhold(stack "${stack}" "${PERFREPRO_SHARE}")
    string(REPLACE ";" "\\;" stack "${stack}")
    list(APPEND shown "${stack}")
  endforeach()
  _perfrepro_withhold(base "${PERFREPRO_BASE_STACK}" "${PERFREPRO_SHARE}")
  set_property(GLOBAL PROPERTY perfrepro_stacks "${shown}")
  set_property(GLOBAL PROPERTY perfrepro_base_stack "${base}")
endfunction()

# Has CTest end with the tests that could not tell. A project's own CTestCustom.cmake stays.
function(_perfrepro_name_tests_without_verdict)
  set(file "${CMAKE_BINARY_DIR}/CTestCustom.cmake")
  set(mark "# Written by perfrepro.")
  if(EXISTS "${file}")
    file(STRINGS "${file}" first_line LIMIT_COUNT 1)
    if(NOT first_line STREQUAL mark)
      return()
    endif()
  endif()
  # CTest splits these commands itself, and starts no shell.
  set(program "\"${CMAKE_COMMAND}\" \"-DRESULTS=${CMAKE_BINARY_DIR}/results\"")
  set(script "-P \"${CMAKE_CURRENT_FUNCTION_LIST_DIR}/scripts/tests_without_verdict.cmake\"")
  file(WRITE "${file}" "${mark}\n"
       "set(CTEST_CUSTOM_PRE_TEST [==[${program} -DBEFORE=ON ${script}]==])\n"
       "set(CTEST_CUSTOM_POST_TEST [==[${program} ${script}]==])\n")
endfunction()

# With several GPUs, CTest gives each test one of its own. A project's own resource file stays.
function(_perfrepro_describe_gpus count)
  set(file "${CMAKE_BINARY_DIR}/perfrepro/resources.json")
  if(CTEST_RESOURCE_SPEC_FILE STREQUAL file)
    unset(CTEST_RESOURCE_SPEC_FILE CACHE)
  endif()
  if(count LESS 2 OR CTEST_RESOURCE_SPEC_FILE)
    return()
  endif()
  math(EXPR last "${count} - 1")
  set(gpus "")
  foreach(index RANGE ${last})
    list(APPEND gpus "{\"id\": \"${index}\"}")
  endforeach()
  list(JOIN gpus ", " gpus)
  file(WRITE "${file}" "{\"version\": {\"major\": 1, \"minor\": 0}, \"local\": [{\"gpus\": [${gpus}]}]}\n")
  set(CTEST_RESOURCE_SPEC_FILE "${file}" CACHE FILEPATH "The GPUs that CTest hands out to tests")
endfunction()

# The command, with the option that leads it to this build tree if it would not find it alone.
function(_perfrepro_command result)
  get_target_property(imported perfrepro::perfrepro IMPORTED)
  if(imported)
    list(APPEND ARGN --project "${CMAKE_BINARY_DIR}")
  endif()
  set(${result} "$<TARGET_FILE:perfrepro::perfrepro>" ${ARGN} PARENT_SCOPE)
endfunction()

function(_perfrepro_add_build_target target in_all repros)
  _perfrepro_command(command build "${repros}" --link-into "${CMAKE_BINARY_DIR}/bin")
  add_custom_target(${target} ${in_all} COMMAND ${command} COMMAND_EXPAND_LISTS USES_TERMINAL VERBATIM)
  add_dependencies(${target} perfrepro::perfrepro)
endfunction()

# Text for a place where CMake would evaluate generator expressions.
function(_perfrepro_literal result text)
  string(REPLACE "$<" "$<1:$><" text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# CTest copies what a test prints into JUnit and into CDash's XML.
function(_perfrepro_test_options result)
  set(options --shared-log)
  if(NOT PERFREPRO_SHARE STREQUAL "")
    list(APPEND options --share "${PERFREPRO_SHARE}")
  endif()
  _perfrepro_literal(options "${PERFREPRO_TEST_OPTIONS};${options}")
  set(${result} "${options}" PARENT_SCOPE)
endfunction()

# Runs a repro on a stack, or compares that with the base if there is one. Stacks are never put in
# a list with other words: a ';' would split one, and a '[' or a last '\' would join it to the next.
function(_perfrepro_add_test repro repro_device labels stack base)
  _perfrepro_test_options(options)
  _perfrepro_literal(stack_word "${stack}")
  if(base STREQUAL "")
    set(name "${repro}@${stack}")
    _perfrepro_device_of(device "${repro_device}" "${stack}" "${stack}")
    set(action run)
    set(before_stack --stack)
  else()
    set(name "${repro}@${stack}:vs:${base}")
    _perfrepro_device_of(device "${repro_device}" "${stack}" "${base}")
    set(action compare)
    _perfrepro_literal(before_stack "${base}")
    list(APPEND labels compare)
  endif()
  string(MAKE_C_IDENTIFIER "${name}" file)
  string(SHA1 hash "${name}")
  string(SUBSTRING "${file}" 0 80 file)
  string(SUBSTRING "${hash}" 0 6 hash)
  _perfrepro_command(last_options --json "${CMAKE_BINARY_DIR}/results/${file}-${hash}.json")
  list(POP_FRONT last_options program)
  add_test(NAME "${name}" COMMAND "${program}" ${action} ${repro} "${before_stack}" "${stack_word}"
                                  --device ${device} ${options} ${last_options})
  string(REGEX REPLACE ":.*" "" kind "${device}")
  list(APPEND labels ${kind})
  list(FILTER labels EXCLUDE REGEX "^$")
  get_property(gpus GLOBAL PROPERTY perfrepro_gpus)
  set(isolation RUN_SERIAL TRUE)
  if(device STREQUAL "cuda" AND gpus GREATER 1)
    set(isolation RESOURCE_GROUPS gpus:1)
  endif()
  if(device MATCHES "^cuda")
    list(REMOVE_ITEM labels slow)  # it means slow on a CPU
  endif()
  string(REPLACE ";" "\\;" stack_label "${stack}")
  _perfrepro_literal(labels "${labels};${stack_label}")
  set_tests_properties("${name}" PROPERTIES LABELS "${labels}" SKIP_RETURN_CODE 77 TIMEOUT 3600 ${isolation})
endfunction()

# perfrepro_add_repro(<name> SOURCES <file>... [LABELS <label>...] [SUMMARY <text>]
#                     [MIN_TORCH <version>] [DEVICE cpu|cuda] [THREADS <count>]
#                     [PACKAGES <package>...] [LIBRARIES <target>...]
#                     [WITH <package>...] [REQUIREMENTS <file>...] [BASE <stack> [KNOWN <reason>]])
#
# perfrepro_add_repro(<name> COMMAND <word>... [STEPS <kind>] [FIGURE <regex> [HIGHER_IS_BETTER]] ...)
#
# perfrepro_add_repro(<name> COMPARE <case> <workload>[@<stack>] <case> <workload>[@<stack>]... ...)
#
# SOURCES are C++ files, or one Python file or replay file. Adds the target <name>, and the test
# <name>@<stack> for each of PERFREPRO_STACKS. With a BASE, that test compares the two stacks.
function(perfrepro_add_repro name)
  set(answers "${CMAKE_BINARY_DIR}/perfrepro/declarations")
  _perfrepro_declare_as_called(${ARGC})
  _perfrepro_add_build_target(${name} "" ${name})
  # Its test installs a second stack, which nobody has asked for by adding the catalogue.
  if(_perfrepro_adds_shipped AND NOT repro_base STREQUAL "")
    list(APPEND repro_labels slow)
  endif()

  # Only `current` is built ahead. Other stacks are installed and built by their first test, so
  # that one which will not install fails its own tests and not the whole build.
  get_property(stacks GLOBAL PROPERTY perfrepro_stacks)
  if("current" IN_LIST stacks AND NOT "slow" IN_LIST repro_labels)
    if(NOT TARGET perfrepro_repros)
      _perfrepro_add_build_target(perfrepro_repros ALL "$<TARGET_PROPERTY:perfrepro_repros,REPROS>")
    endif()
    set_property(TARGET perfrepro_repros APPEND PROPERTY REPROS ${name})
  endif()

  get_property(base GLOBAL PROPERTY perfrepro_base_stack)
  foreach(stack IN LISTS stacks)
    _perfrepro_add_test(${name} "${repro_device}" "${repro_labels}" "${stack}" "${repro_base}")
    if(base AND NOT base STREQUAL stack AND NOT base STREQUAL repro_base)
      _perfrepro_add_test(${name} "${repro_device}" "${repro_labels}" "${stack}" "${base}")
    endif()
  endforeach()
endfunction()

# perfrepro_add_shipped_repros([<name>...]) adds those that come with perfrepro; by default, all.
function(perfrepro_add_shipped_repros)
  cmake_path(SET shipped NORMALIZE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../repros")
  if(NOT ARGN)
    file(GLOB ARGN RELATIVE "${shipped}" CONFIGURE_DEPENDS "${shipped}/*/CMakeLists.txt")
    list(TRANSFORM ARGN REPLACE "/.*" "")
    # CTest runs them in this order, and the founding reports come first.
    set(founding "")
    foreach(name IN LISTS ARGN)
      file(STRINGS "${shipped}/${name}/CMakeLists.txt" is_founding REGEX "LABELS founding")
      if(is_founding)
        list(APPEND founding ${name})
      endif()
    endforeach()
    list(PREPEND ARGN ${founding})
    list(REMOVE_DUPLICATES ARGN)
  endif()
  set(_perfrepro_adds_shipped TRUE)
  foreach(name IN LISTS ARGN)
    add_subdirectory("${shipped}/${name}" "${CMAKE_CURRENT_BINARY_DIR}/repros/${name}")
  endforeach()
endfunction()

_perfrepro_set_up_project()
_perfrepro_add_sweep_tests()
