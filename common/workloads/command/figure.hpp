#pragma once

#include <memory>
#include <string>

#include "support/statistics.hpp"

namespace perfrepro {

/// Finds the number of `--figure` in what a command prints.
class FigurePattern {
 public:
  /// Throws BadInput.
  explicit FigurePattern(const std::string& expression);

  /// The first group of each match, or without a group the first number in it. Throws CannotMeasure
  /// if that is not a number above zero.
  [[nodiscard]] Numbers figures_in(const std::string& line) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace perfrepro
