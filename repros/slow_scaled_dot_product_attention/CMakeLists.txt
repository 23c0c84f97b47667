if(NOT COMMAND perfrepro_add_repro)
  cmake_minimum_required(VERSION 3.25)
  project(slow_scaled_dot_product_attention CXX)
  enable_testing()
  find_package(perfrepro REQUIRED)
endif()

perfrepro_add_repro(slow_scaled_dot_product_attention SOURCES repro.cpp LABELS reduced DEVICE cpu THREADS 1
                    SUMMARY "scaled_dot_product_attention on 4x72x8, 4x72x8, 4x72x8, 1x72x72 with its backward pass"
                    BASE "torch=2.13.0,cuda=none,source=pip"
                    KNOWN "PyTorch has not fixed it")
