# Writes into the folder ANSWERS a declaration of each repro that the CMakeLists.txt of FOLDERS add.
cmake_minimum_required(VERSION 3.25...4.4)
include("${CMAKE_CURRENT_LIST_DIR}/../PerfreproDeclare.cmake")

macro(perfrepro_add_repro)
  _perfrepro_declare("${ANSWERS}" ${ARGV})
endmacro()

foreach(CMAKE_CURRENT_SOURCE_DIR IN LISTS FOLDERS)
  include("${CMAKE_CURRENT_SOURCE_DIR}/CMakeLists.txt")
endforeach()
