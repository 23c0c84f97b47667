#pragma once

#include <vector>

#include "support/text.hpp"

namespace perfrepro {

/// The variables that a command's words were parsed into, by what they name.
struct BoundWords {
  Strings* operands = nullptr;
  std::string* stack = nullptr;
  /// The words after `--`.
  Strings* command = nullptr;
  std::vector<const std::string*> inputs;
  std::vector<const Strings*> input_lists;
  std::vector<const std::string*> outputs;

  /// Throws BadInput if an output is a file that another word names, or cannot be written.
  void require_separate_outputs() const;
  /// Puts placeholders into the stacks, and into the arguments that they came from.
  void withhold_values(Strings& arguments) const;
};

}  // namespace perfrepro
