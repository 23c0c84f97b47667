#pragma once

#include <string>

#include "support/files.hpp"
#include "support/text.hpp"

namespace perfrepro {

/// A command as a workload.
struct CommandSpec {
  Strings words;
  /// A regular expression for a number that it prints, which is then measured in place of a time.
  std::string figure = {};
  bool higher_is_better = false;
  /// What marks a step: one of `step_choices`. Empty is "auto".
  std::string steps = {};
  /// How long it may go without a step, a figure or its end.
  double timeout_seconds = 300;

  /// Throws BadInput for options that are wrong or do not go together.
  void check() const;
  /// The script or module that it runs, or else its program.
  [[nodiscard]] std::string script() const;
  /// Tells it from other commands for stored limits: the script's path in `folder`, and after '#' a
  /// digest of the arguments that follow it, since those change what it costs.
  [[nodiscard]] std::string identity(const fs::path& folder) const;
};

const Strings& step_choices();

}  // namespace perfrepro
