#pragma once

#include <string>

#include "matrix/install/requirements.hpp"
#include "model/stack_text.hpp"

namespace perfrepro {

/// What a requirements file, an environment.yml, a pyproject.toml, or the output of `pip list`,
/// `conda list` or `collect_env` describes.
struct EnvironmentFile {
  /// As the keys of a stack take them; empty where the file names none.
  std::string torch;
  std::string cuda;
  std::string python;
  /// Why the file's line for torch is not available, if so. A `torch` key then cures that.
  std::string torch_fault;
  Requirements packages;
  Strings notes;
};

/// Any file but an interpreter.
bool is_environment_file(const fs::path& path);

/// Tells the kinds apart by their content. Throws BadInput with the line at fault.
EnvironmentFile read_environment_file(const fs::path& file);

/// Makes the stack begin with the file. Its own keys win over what that says. Throws BadInput.
void start_from_file(const fs::path& file, StackSpec& spec);

}  // namespace perfrepro
