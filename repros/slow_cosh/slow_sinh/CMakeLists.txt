if(NOT COMMAND perfrepro_add_repro)
  cmake_minimum_required(VERSION 3.25)
  project(slow_sinh CXX)
  enable_testing()
  find_package(perfrepro REQUIRED)
endif()

perfrepro_add_repro(slow_sinh SOURCES repro.cpp LABELS reduced DEVICE cpu THREADS 1
                    SUMMARY "sinh on 16384x1 with its backward pass"
                    BASE "torch=2.10.0,cuda=none,source=pip"
                    KNOWN "PyTorch has not fixed it")
