# Defines the target `libtorch` directly. find_package(Torch) fails to configure or to link on
# several releases, needs a CUDA compiler for a CUDA build, and leaks the environment's packages.

_perfrepro_locate_torch(torch "${PERFREPRO_LIBTORCH}")
if(NOT torch_root)
  message(FATAL_ERROR "${PERFREPRO_LIBTORCH} holds no LibTorch")
endif()
cmake_path(GET torch_root PARENT_PATH torch_site)

# Only c10's own symbols tell its string ABI: old wheels also hold parts of a newer libstdc++.
file(STRINGS "${torch_root}/lib/libc10.so" new_strings
     REGEX "^_ZN3c105Error.*St7__cxx1112basic_string" LIMIT_COUNT 1)
if(new_strings)
  set(torch_abi 1)
else()
  set(torch_abi 0)
endif()

# Some releases ask for their standard in the CMake package, and some only in the header.
_perfrepro_find_in_files(torch_standard "CXX_STANDARD (2[0-9])" "${torch_root}/share/cmake/Torch/TorchConfig.cmake")
if(NOT torch_standard)
  _perfrepro_find_in_files(torch_standard "#error C\\+\\+(2[0-9])" "${torch_root}/include/ATen/ATen.h")
endif()
if(NOT torch_standard)
  set(torch_standard 17)
endif()

string(REGEX MATCH "^([0-9]+)\\.([0-9]+)" _ "${torch_version}")
math(EXPR torch_number "100 * ${CMAKE_MATCH_1} + ${CMAKE_MATCH_2}")

add_library(libtorch INTERFACE)
target_compile_features(libtorch INTERFACE cxx_std_${torch_standard})
target_include_directories(libtorch SYSTEM INTERFACE
  "${torch_root}/include" "${torch_root}/include/torch/csrc/api/include")
target_compile_definitions(libtorch INTERFACE
  NDEBUG
  _GLIBCXX_USE_CXX11_ABI=${torch_abi}
  PERFREPRO_TORCH_VERSION=${torch_number}
  "PERFREPRO_TORCH_RELEASE=\"${torch_version}\"")
# An RPATH, unlike a RUNPATH, beats LD_LIBRARY_PATH and brings in a conda environment's libstdc++.
# Nothing refers to the CUDA libraries by name, yet they must load to register their kernels.
target_link_options(libtorch INTERFACE
  LINKER:--disable-new-dtags LINKER:--no-as-needed LINKER:--allow-shlib-undefined)
# First, because wheels export their own copy of parts of it, whose std::filesystem crashes.
target_link_libraries(libtorch INTERFACE -lstdc++)
foreach(name torch torch_cpu c10 torch_cuda c10_cuda)
  if(EXISTS "${torch_root}/lib/lib${name}.so")
    target_link_libraries(libtorch INTERFACE "${torch_root}/lib/lib${name}.so")
  endif()
endforeach()

# The first of the folders that holds the header, or nothing.
function(_perfrepro_folder_with result header)
  set(${result} "" PARENT_SCOPE)
  foreach(folder IN LISTS ARGN)
    if(EXISTS "${folder}/${header}")
      set(${result} "${folder}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# CUDA's headers are optional. The stack's own come first; wheels lack crt/, which Triton's has.
if(EXISTS "${torch_root}/lib/libc10_cuda.so")
  file(GLOB own_includes "${torch_site}/nvidia/*/include" "${torch_site}/triton/backends/nvidia/include"
       "${torch_root}/targets/*/include")
  set(includes ${own_includes} "${torch_root}/include" "$ENV{CUDA_HOME}/include" /usr/local/cuda/include
      "/usr/include/${CMAKE_LIBRARY_ARCHITECTURE}" /usr/include)
  _perfrepro_folder_with(runtime_include cuda_runtime_api.h ${includes})
  _perfrepro_folder_with(crt_include crt/host_config.h ${includes})
  _perfrepro_folder_with(cudnn_include cudnn.h ${includes})
  # What c10d's NCCL header includes. nv/target is in no wheel, and from CUDA 13 on under cccl/.
  list(TRANSFORM includes APPEND /cccl OUTPUT_VARIABLE cccl_includes)
  set(nccl_includes "")
  foreach(header nccl.h cublas_v2.h cusparse.h cusolverDn.h nv/target)
    _perfrepro_folder_with(folder ${header} ${includes} ${cccl_includes})
    list(APPEND nccl_includes ${folder})
  endforeach()
  if(runtime_include AND crt_include)
    set(torch_cuda_includes "${runtime_include}" "${crt_include}")
    # nvcc generates code for the headers of its own toolkit, and fails on those of another.
    foreach(folder IN LISTS cudnn_include torch_cuda_includes nccl_includes)
      target_include_directories(libtorch SYSTEM INTERFACE "$<$<NOT:$<COMPILE_LANGUAGE:CUDA>>:${folder}>")
    endforeach()
    # CUPTI's headers fit only their own CUDA's, so both are the stack's or both in one folder.
    if(runtime_include IN_LIST own_includes)
      _perfrepro_folder_with(torch_cupti_include cupti.h ${own_includes})
    else()
      _perfrepro_folder_with(torch_cupti_include cupti.h "${runtime_include}")
    endif()
  endif()
endif()

# Headers that belong to another CUDA may not compile with this LibTorch, so each use is tried.
include(CheckIncludeFileCXX)
include(CheckIncludeFiles)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_REQUIRED_INCLUDES "${torch_root}/include" ${cudnn_include} ${torch_cuda_includes} ${nccl_includes})
set(CMAKE_REQUIRED_FLAGS "-std=c++${torch_standard} -include cstdint -include stdexcept")
if(torch_cuda_includes AND cudnn_include)
  check_include_file_cxx(cudnn.h cudnn_header_works)
endif()
if(torch_cuda_includes AND EXISTS "${torch_root}/include/torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp")
  check_include_files("nccl.h;cuda_fp16.h;cublas_v2.h;cusparse.h;cusolverDn.h" nccl_headers_work LANGUAGE CXX)
endif()
if(torch_cuda_includes AND torch_number GREATER_EQUAL 104 AND torch_number LESS 209)
  check_include_file_cxx(c10/cuda/CUDACachingAllocator.h allocator_header_works)
endif()
target_compile_definitions(libtorch INTERFACE
  PERFREPRO_HAS_NCCL=$<BOOL:${nccl_headers_work}>
  PERFREPRO_HAS_CUDNN=$<BOOL:${cudnn_header_works}>
  PERFREPRO_HAS_CUDA_ALLOCATOR=$<BOOL:${allocator_header_works}>)
