#pragma once

#include <functional>
#include <optional>

#include "judge/compare_rule.hpp"
#include "model/round.hpp"

/// The stopping rules. From what is known so far, each gives the next round, or nothing to stop.
namespace perfrepro {

struct Progress {
  std::size_t rounds = 0;
  /// Spent on the rounds, not counting waits for other commands.
  double seconds = 0;
  /// The latest round, and what it took.
  Round last = {};
  double last_seconds = 0;
  /// Two subjects' processes took turns.
  bool took_turns = false;
};

/// What the user allows.
struct Effort {
  /// By default 120, extended if the fewest rounds that a verdict needs take longer. A value that
  /// the user set is never extended.
  std::optional<double> budget_seconds = {};
  /// The fewest calls that a process times; 0 for the usual.
  int calls = 0;
};

/// A round of these cases, with what `metric` needs.
Round round_for(const Strings& cases, Metric metric, const Effort& effort);

struct CompareGoal {
  CompareRule rule;
  Effort effort = {};
  /// When a case needs no more rounds. By default, once it has a verdict and a useful interval.
  std::function<bool(const ComparedCase&)> is_settled = {};
};

std::optional<Round> next_round(const std::vector<ComparedCase>& cases, const CompareGoal& goal,
                                const Progress& progress);

struct RunGoal {
  Effort effort = {};
  /// The figures that have limits, or that are to be recorded.
  std::vector<Metric> deciding = {Metric::wall};
  /// The cases that need the costly figures from every process, and not only from the first.
  Strings always_detailed = {};
  /// Processes for each case, even if fewer would decide it.
  std::size_t fewest_processes = 3;
  /// Goes on measuring while a case is undecided.
  bool until_decided = true;
};

std::optional<Round> next_round(const std::vector<RunCase>& cases, const RunGoal& goal,
                                const Progress& progress);

}  // namespace perfrepro
