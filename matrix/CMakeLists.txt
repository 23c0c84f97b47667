# Static where it can be, so that the command needs no further library wherever it is copied to.
find_path(PERFREPRO_YAML_INCLUDE yaml.h)
find_library(PERFREPRO_YAML_LIBRARY NAMES libyaml.a yaml)
if(NOT PERFREPRO_YAML_INCLUDE OR NOT PERFREPRO_YAML_LIBRARY)
  message(FATAL_ERROR "LibYAML was not found; on Debian and Ubuntu install libyaml-dev")
endif()
add_library(perfrepro_yaml INTERFACE)
target_include_directories(perfrepro_yaml SYSTEM INTERFACE "${PERFREPRO_YAML_INCLUDE}")
target_link_libraries(perfrepro_yaml INTERFACE "${PERFREPRO_YAML_LIBRARY}")

_perfrepro_library(matrix . perfrepro_model perfrepro_yaml)
# It only starts programs and waits for them.
target_compile_options(perfrepro_matrix PRIVATE -O0)
