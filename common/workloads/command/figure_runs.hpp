#pragma once

#include "workloads/command/figure.hpp"
#include "workloads/command/plain_runs.hpp"

/// A command that is measured by the figures that it prints or writes.
namespace perfrepro {

/// Gathers the figures of one run. Its functions throw CannotMeasure.
class FigureReadings {
 public:
  explicit FigureReadings(const CommandSpec& spec);

  /// Whether the line held any.
  bool add_line(const std::string& line);
  /// Reads its lines until it ends. Unless a figure is in a file, it returns sooner once it has
  /// enough: at least `asked` of each, over `least_seconds`.
  void follow(CommandRun& run, std::size_t asked, double least_seconds = 1);
  /// Once the run has ended or has given enough.
  void finish(const CommandRun& run);

  /// Of the figure that has come least often.
  [[nodiscard]] std::size_t fewest() const;
  /// How many it takes for the mean of each figure to come within `tolerance` of the mean of all.
  [[nodiscard]] std::size_t needed(double tolerance) const;
  [[nodiscard]] ProcessSamples samples() const;

 private:
  struct Series {
    Figure figure;
    Numbers milliseconds = {};
    bool is_rate = false;
    bool has_unit = false;

    /// Without the first of several.
    [[nodiscard]] Numbers steady() const;
  };

  void add(Series& series, const FigureValue& value) const;

  const CommandSpec& spec_;
  std::vector<Series> series_;
};

}  // namespace perfrepro
