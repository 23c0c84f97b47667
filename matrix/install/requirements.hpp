#pragma once

#include <optional>
#include <string>

#include "support/files.hpp"
#include "support/text.hpp"

namespace perfrepro {

/// The packages that a Python workload needs beside the stack's torch.
struct Requirements {
  /// Lines of a requirements file, for pip.
  Strings lines;
  /// Packages that are compiled against torch, by name alone: the stack decides their version.
  Strings companions;
  /// What was asked for and is not followed.
  Strings notes;

  /// On a machine with no working pip or uv, what was asked for is kept here in place of the above,
  /// for the stack's own pip to parse.
  struct Unparsed {
    Strings packages;
    Strings files;
  };
  std::optional<Unparsed> unparsed = {};

  [[nodiscard]] bool empty() const { return lines.empty() && companions.empty() && !unparsed; }
};

/// Reads packages as `--with` takes them, and requirements files, with the pip of `python` or else
/// this machine's. With nothing to read it starts no program. Throws BadInput.
Requirements read_requirements(const Strings& packages, const Strings& files,
                               const fs::path& python = {});

/// Lines of a constraints file that keep this torch, and keep what is added fit for it.
Strings constraints_for(const std::string& torch_version);

}  // namespace perfrepro
