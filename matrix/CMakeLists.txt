# Static where it can be, so that the command needs no further library wherever it is copied to.
find_path(PERFREPRO_YAML_INCLUDE yaml.h)
find_library(PERFREPRO_YAML_LIBRARY NAMES libyaml.a yaml)
add_library(perfrepro_yaml INTERFACE)
if(PERFREPRO_YAML_INCLUDE AND PERFREPRO_YAML_LIBRARY)
  target_include_directories(perfrepro_yaml SYSTEM INTERFACE "${PERFREPRO_YAML_INCLUDE}")
  target_link_libraries(perfrepro_yaml INTERFACE "${PERFREPRO_YAML_LIBRARY}")
else()
  message(WARNING "Without LibYAML an environment.yml cannot be a stack; on Debian and Ubuntu install libyaml-dev")
  target_compile_definitions(perfrepro_yaml INTERFACE PERFREPRO_LACKS_YAML)
endif()

_perfrepro_library(matrix . perfrepro_model perfrepro_yaml)
# It only starts programs and waits for them.
target_compile_options(perfrepro_matrix PRIVATE -O0)
