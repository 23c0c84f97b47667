#pragma once

#include <optional>
#include <string>
#include <variant>

#include "support/text.hpp"

namespace perfrepro {

/// The command line. Options that a command does not take keep their defaults.
struct Arguments {
  std::string program;
  /// Everything after the program, as typed.
  Strings all;
  std::string command;
  Strings operands;

  std::string project;
  std::string matrix;
  std::string json;
  std::string output;
  std::string snippet;
  std::string thresholds;
  std::string stack = "current";
  Strings labels;
  Strings with;
  Strings requirements;
  Strings only;

  std::string device;
  int threads = 0;
  std::optional<double> budget;
  std::optional<double> tolerance_percent;
  std::optional<double> timeout;
  std::string metric;
  int processes = 0;
  bool strict = false;
  bool no_history = false;

  std::string from;
  std::string reason;
  std::string relative_to;
  std::optional<double> fixed_below;
  bool local = false;
  bool exception = false;

  bool force = false;
  bool restart = false;
  std::string link_into;
};

/// The arguments, or the exit status if help, the version or a complaint was printed instead.
std::variant<Arguments, int> parse_arguments(int argc, char** argv);

}  // namespace perfrepro
