#pragma once

#include <memory>

#include "workloads/command/figure_units.hpp"
#include "workloads/command/spec.hpp"

namespace perfrepro {

struct FigureValue {
  double number = 0;
  std::optional<FigureUnit> unit = {};
};

/// One `--figure`: a number in what a command prints, or in a JSON file that it writes.
class Figure {
 public:
  /// `source` is a regular expression, or `{scratch}/FILE#POINTER`. Throws BadInput.
  Figure(std::string name, std::string source);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] bool is_in_file() const { return !compiled_; }

  /// The first group of each match, or without a group the first number in it. Both throw
  /// CannotMeasure if that is not a number above zero.
  [[nodiscard]] std::vector<FigureValue> values_in(const std::string& line) const;
  [[nodiscard]] FigureValue value_in_file(const fs::path& scratch) const;

 private:
  std::string name_;
  std::string source_;
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

/// Several, and those of a server, are written NAME=SOURCE. Throws BadInput.
std::vector<Figure> figures_of(const CommandSpec& spec);

}  // namespace perfrepro
