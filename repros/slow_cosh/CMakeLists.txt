if(NOT COMMAND perfrepro_add_repro)
  cmake_minimum_required(VERSION 3.25)
  project(slow_cosh CXX)
  enable_testing()
  find_package(perfrepro REQUIRED)
  add_subdirectory(slow_sinh)
endif()

perfrepro_add_repro(slow_cosh SOURCES repro.cpp LABELS reduced DEVICE cpu THREADS 1
                    SUMMARY "cosh on 16384x1 with its backward pass"
                    BASE "torch=2.10.0,cuda=none,source=pip"
                    KNOWN "PyTorch has not fixed it")
