# What find_package(perfrepro) reads, once this folder is installed as share/perfrepro/cmake.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH _perfrepro_share)
if(NOT TARGET perfrepro::perfrepro)
  cmake_path(SET _perfrepro_program NORMALIZE "${_perfrepro_share}/../../bin/perfrepro")
  add_executable(perfrepro::perfrepro IMPORTED GLOBAL)
  set_target_properties(perfrepro::perfrepro PROPERTIES IMPORTED_LOCATION "${_perfrepro_program}")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/PerfreproProject.cmake")
