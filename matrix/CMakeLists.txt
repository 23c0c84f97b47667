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

# Its headers alone, for the same reason.
find_path(PERFREPRO_TOML_INCLUDE toml++/toml.h)
add_library(perfrepro_toml INTERFACE)
if(PERFREPRO_TOML_INCLUDE)
  target_include_directories(perfrepro_toml SYSTEM INTERFACE "${PERFREPRO_TOML_INCLUDE}")
else()
  message(WARNING "Without toml++ a lock file cannot be a stack; on Debian and Ubuntu install libtomlplusplus-dev")
  target_compile_definitions(perfrepro_toml INTERFACE PERFREPRO_LACKS_TOML)
endif()

_perfrepro_library(matrix . perfrepro_model perfrepro_yaml perfrepro_toml)
# It only starts programs and waits for them.
target_compile_options(perfrepro_matrix PRIVATE -O0)
