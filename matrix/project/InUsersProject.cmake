# Runs after project() when a user's project is configured for one stack. It adds the repros, and
# makes find_package(Torch) find that stack, also where Torch's own package would not configure.
include_guard(GLOBAL)
add_subdirectory("${CMAKE_CURRENT_LIST_DIR}" "${CMAKE_BINARY_DIR}/perfrepro-stack" EXCLUDE_FROM_ALL)
foreach(variable torch_root torch_version torch_abi)
  get_directory_property(_perfrepro_${variable} DIRECTORY "${CMAKE_CURRENT_LIST_DIR}" DEFINITION ${variable})
endforeach()
# Also for a target that passes strings to one that links torch.
add_compile_definitions(_GLIBCXX_USE_CXX11_ABI=${_perfrepro_torch_abi})
foreach(library torch torch_cpu torch_cuda c10 c10_cuda)
  add_library(${library} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(${library} INTERFACE libtorch)
endforeach()
file(CONFIGURE OUTPUT "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/TorchConfig.cmake" @ONLY CONTENT [[
set(TORCH_FOUND TRUE)
set(TORCH_INSTALL_PREFIX [==[@_perfrepro_torch_root@]==])
set(TORCH_INCLUDE_DIRS "${TORCH_INSTALL_PREFIX}/include" "${TORCH_INSTALL_PREFIX}/include/torch/csrc/api/include")
set(TORCH_LIBRARIES torch)
set(TORCH_CXX_FLAGS "")
]])
include(CMakePackageConfigHelpers)
write_basic_package_version_file("${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/TorchConfigVersion.cmake"
                                 VERSION ${_perfrepro_torch_version} COMPATIBILITY AnyNewerVersion)
