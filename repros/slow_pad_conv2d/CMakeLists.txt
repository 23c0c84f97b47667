if(NOT COMMAND perfrepro_add_repro)
  cmake_minimum_required(VERSION 3.25)
  project(slow_pad_conv2d CXX)
  enable_testing()
  find_package(perfrepro REQUIRED)
endif()

perfrepro_add_repro(slow_pad_conv2d SOURCES repro.cpp LABELS reduced DEVICE cpu THREADS 1
                    SUMMARY "pad, view, conv2d on 8x2x64x64, 2x1x1x2"
                    BASE "torch=2.1.2,cuda=none,source=conda"
                    KNOWN "PyTorch was slower here before 2.1")
