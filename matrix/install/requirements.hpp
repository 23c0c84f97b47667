#pragma once

#include <string>

#include "matrix/requirement.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace perfrepro {

/// The packages that a Python workload needs beside the stack's torch.
struct Requirements {
  /// Lines of a requirements file.
  Strings lines;
  /// Packages that are compiled against torch, by name alone: the stack decides their version.
  Strings companions;
  /// What was asked for and is not followed.
  Strings notes;

  /// "freeze.txt:3" for each of `lines` and `conda` that came from a file.
  StringMap places = {};
  /// What an environment.yml asks of conda, such as "numpy=1.26".
  Strings conda = {};
  /// The lines for torch itself, which the stack's torch takes the place of.
  Strings torch = {};
  /// The pins of what comes with one particular torch, such as its cuDNN.
  Strings with_torch = {};

  [[nodiscard]] bool empty() const { return lines.empty() && companions.empty(); }
};

/// Reads packages as `--with` takes them, and requirements files. Throws BadInput.
Requirements read_requirements(const Strings& packages, const Strings& files);

/// Reads `text` as if it were the content of `file`. Throws BadInput.
Requirements read_requirements_text(const std::string& text, const fs::path& file);

/// torchvision and the others that are compiled against torch.
bool is_companion(const std::string& package);

/// What `pip freeze` lists because one particular torch needed it.
bool comes_with_torch(const std::string& package);
/// Those, and any other whose version is decided by a wheel of torch.
bool follows_torch(const std::string& package);

/// Lines of a constraints file that keep this torch, and keep what is added fit for it.
Strings constraints_for(const std::string& torch_version);

}  // namespace perfrepro
