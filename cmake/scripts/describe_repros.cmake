# Writes into the folder ANSWERS a declaration of each repro that the CMakeLists.txt of FOLDERS add.
cmake_minimum_required(VERSION 3.25...4.4)
include("${CMAKE_CURRENT_LIST_DIR}/../PerfreproDeclare.cmake")

function(perfrepro_add_repro name)
  set(answers "${ANSWERS}")
  _perfrepro_declare_as_called(${ARGC})
endfunction()

foreach(CMAKE_CURRENT_SOURCE_DIR IN LISTS FOLDERS)
  include("${CMAKE_CURRENT_SOURCE_DIR}/CMakeLists.txt")
endforeach()
