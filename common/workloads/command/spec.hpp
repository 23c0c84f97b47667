#pragma once

#include <string>

#include "support/files.hpp"
#include "support/text.hpp"

namespace perfrepro {

/// A command as a workload.
struct CommandSpec {
  Strings words;
  /// Numbers that it prints or writes, which are then measured in place of a time; see figure.hpp.
  Strings figures = {};
  /// For the figures that have no unit.
  bool higher_is_better = false;
  bool lower_is_better = false;
  /// What marks a step: one of `step_choices`. Empty is "auto".
  std::string steps = {};
  /// The command line of a server, which `words` puts under load, and the URL that says it is up.
  std::string serve = {};
  std::string ready = {};
  /// It is compared with another command, and shares that one's name.
  bool has_rival = false;
  /// How long it may go without a step, a figure or its end.
  double timeout_seconds = 300;

  /// Throws BadInput for options that are wrong or do not go together.
  void check() const;
  /// Whether its steps, its timers and its suite are all left to be found.
  [[nodiscard]] bool is_automatic() const {
    return figures.empty() && (steps.empty() || steps == "auto");
  }
  /// The script or module that it runs, or else its program.
  [[nodiscard]] std::string script() const;
  /// Tells it from other commands for stored limits: the script's path in `folder`, and after '#' a
  /// digest of the arguments that follow it, since those change what it costs.
  [[nodiscard]] std::string identity(const fs::path& folder) const;
};

const Strings& step_choices();

}  // namespace perfrepro
