if(NOT COMMAND perfrepro_add_repro)
  cmake_minimum_required(VERSION 3.25)
  project(slow_conv_transpose1d CXX)
  enable_testing()
  find_package(perfrepro REQUIRED)
endif()

perfrepro_add_repro(slow_conv_transpose1d SOURCES repro.cpp LABELS reduced DEVICE cpu THREADS 1
                    SUMMARY "conv_transpose1d on 1x128x1382, 128x1x16 (lengths from 846 to 1382)"
                    BASE "torch=2.1.2,cuda=none,source=conda"
                    KNOWN "PyTorch has not fixed it in every release")
