# The installed tree repeats the checkout's layout under share/perfrepro, so the command and the
# stack's project find their files the same way in both.
include(CMakePackageConfigHelpers)
set(share share/perfrepro)
set(programs bin)
set(libraries lib/perfrepro)
set(licences share/doc/perfrepro/licenses)
# A wheel holds the same tree, which pip unpacks into the environment's prefix.
set(wheel ${SKBUILD})
if(wheel)
  set(programs "${SKBUILD_SCRIPTS_DIR}")
  set(libraries libexec/perfrepro)  # `pip install --target` would drop lib/
  set(licences "${SKBUILD_METADATA_DIR}/licenses")
endif()

install(TARGETS perfrepro RUNTIME DESTINATION "${programs}")
install(TARGETS perfrepro_driver perfrepro_fast_reads perfrepro_view
        LIBRARY DESTINATION ${libraries} RUNTIME DESTINATION ${libraries})
set_target_properties(perfrepro_driver PROPERTIES INSTALL_RPATH "$ORIGIN")
# Distributions ship Google Benchmark as a shared library, which the archive must not lack.
get_target_property(benchmark_type benchmark::benchmark TYPE)
if(benchmark_type STREQUAL "SHARED_LIBRARY")
  install(IMPORTED_RUNTIME_ARTIFACTS benchmark::benchmark LIBRARY DESTINATION ${libraries})
endif()

install(DIRECTORY cmake corpus repros thresholds DESTINATION ${share})
install(DIRECTORY ci/cdash ci/slurm DESTINATION ${share}/ci USE_SOURCE_PERMISSIONS PATTERN one_node.sh EXCLUDE)
install(FILES ci/dashboard.cmake ci/matrix_jobs.cmake ci/resubmit.cmake DESTINATION ${share}/ci)
install(DIRECTORY common/harness DESTINATION ${share}/common REGEX "/(driver|sampling|__pycache__)$" EXCLUDE)
install(FILES common/model/settings_table.hpp DESTINATION ${share}/common/model)
install(FILES common/machine/nvidia_abi.hpp DESTINATION ${share}/common/machine)
install(FILES common/ops/replay/plan.hpp DESTINATION ${share}/common/ops/replay)
install(FILES common/ops/trace/argument.hpp DESTINATION ${share}/common/ops/trace)
install(DIRECTORY common/report/page DESTINATION ${share}/common/report)
install(DIRECTORY matrix/project DESTINATION ${share}/matrix)
install(FILES matrix/probe.py matrix/releases.json matrix/stacks.json DESTINATION ${share}/matrix)
install(DIRECTORY matrix/install DESTINATION ${share}/matrix FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
install(FILES CTestConfig.cmake DESTINATION ${share})
install(FILES LICENSE README.md DESTINATION share/doc/perfrepro)
install(DIRECTORY docs DESTINATION share/doc/perfrepro)
include("${CMAKE_CURRENT_LIST_DIR}/PerfreproLicences.cmake")
_perfrepro_install_licences("${licences}")

# The shipped repros are described now, so that the installed command knows them without CMake.
set(declarations declarations)
file(REAL_PATH "${PROJECT_SOURCE_DIR}" checkout)
_perfrepro_json_text(start_of_paths "${checkout}/")
string(REGEX REPLACE "\"$" "" start_of_paths "${start_of_paths}")
file(GLOB described "${CMAKE_BINARY_DIR}/perfrepro/declarations/*.json")
foreach(file IN LISTS described)
  file(READ "${file}" json)
  string(REPLACE "${start_of_paths}" "\"" json "${json}")
  cmake_path(GET file FILENAME name)
  file(WRITE "${PROJECT_BINARY_DIR}/install/${declarations}/${name}" "${json}")
  install(FILES "${PROJECT_BINARY_DIR}/install/${declarations}/${name}" DESTINATION ${share}/${declarations})
endforeach()

set(resources .)
set(driver ../../${libraries}/libperfrepro_driver.so)
_perfrepro_json_object(home TEXTS resources driver declarations FLAGS wheel)
file(WRITE "${PROJECT_BINARY_DIR}/install/home.json" "${home}")
install(FILES "${PROJECT_BINARY_DIR}/install/home.json" DESTINATION ${share})

# Every release keeps what earlier ones offered.
write_basic_package_version_file("${PROJECT_BINARY_DIR}/perfreproConfigVersion.cmake"
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES "${PROJECT_BINARY_DIR}/perfreproConfigVersion.cmake" DESTINATION ${share}/cmake)

# The build tree is a package too, which find_package finds when its bin/ is on PATH.
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/perfreproConfig.cmake" CONTENT "\
set(_perfrepro_built_program [==[$<TARGET_FILE:perfrepro>]==])
include([==[${CMAKE_CURRENT_LIST_DIR}/perfreproConfig.cmake]==])
")

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME "perfrepro-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "${PROJECT_SOURCE_DIR}/build")
include(CPack)
