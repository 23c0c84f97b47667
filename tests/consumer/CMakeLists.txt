# A project with a repro of its own, as a user would write it.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
enable_testing()

if(FETCH_FROM)
  include(FetchContent)
  FetchContent_Declare(perfrepro GIT_REPOSITORY "${FETCH_FROM}" GIT_TAG main)
  FetchContent_MakeAvailable(perfrepro)
else()
  find_package(perfrepro 0.1 REQUIRED)
endif()

perfrepro_add_repro(own SOURCES own.cpp LABELS mine)
