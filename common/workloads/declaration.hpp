#pragma once

#include <optional>
#include <string>
#include <vector>

#include "matrix/installation.hpp"
#include "support/text.hpp"
#include "workloads/command/spec.hpp"

namespace perfrepro {

/// What one call of perfrepro_add_repro said.
struct Declaration {
  std::string name;
  fs::path folder;
  Strings sources;
  Strings labels;
  std::string summary;
  std::string min_torch;
  /// "cpu" for a report about CPUs, "cuda" for one that needs a GPU, or empty.
  std::string device;
  /// The declaration's file, which the stack's CMake project reads too.
  std::string json;
  /// The CPU threads that it was reported with; 0 for LibTorch's default.
  int threads = 0;
  /// For a Python file: packages as `--with` takes them, and requirements files.
  Strings python_packages = {};
  Strings requirements = {};
  /// It is run in `folder`.
  std::optional<CommandSpec> command = {};
  /// For a comparison: the name of each case, and its WORKLOAD[@STACK].
  std::vector<std::pair<std::string, std::string>> compared = {};
  /// Why it is expected to be slower than on its base, if it is.
  std::string known = {};
  /// If it links targets of the user's project: that project's source folder, and a script that
  /// sets its options. The project is then built for each stack.
  fs::path project = {};
  fs::path project_options = {};

  /// A Python file and a replay have one source, and a command and a comparison have none.
  enum class Kind { repro, python, replay, command, comparison };
  [[nodiscard]] Kind kind() const {
    return command ? Kind::command : compared.empty() ? kind_of(sources.at(0)) : Kind::comparison;
  }
  [[nodiscard]] bool takes_packages() const {
    return kind() != Kind::repro && kind() != Kind::replay;
  }
  static Kind kind_of(const fs::path& source);
};

/// The repros of a CMakeLists.txt in each of these folders.
std::vector<Declaration> declarations_in(const Installation& installation,
                                         const std::vector<fs::path>& folders);

/// The repros that come with perfrepro and those of the project, by name.
std::vector<Declaration> catalogue(const Installation& installation);

}  // namespace perfrepro
