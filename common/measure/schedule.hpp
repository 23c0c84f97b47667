#pragma once

#include <functional>
#include <optional>

#include "judge/compare_rule.hpp"
#include "model/round.hpp"

/// What to measure next. From the verdicts so far, each function gives the next round, or nothing
/// to stop. The error rates do not depend on anything here.
namespace perfrepro {

struct Progress {
  std::size_t rounds = 0;
  /// Spent on the rounds, not counting waits for other commands.
  double seconds = 0;
  /// The latest round, and what it took.
  Round last = {};
  double last_seconds = 0;
};

/// What the user allows.
struct Effort {
  /// By default kDefaultBudgetSeconds, or what the rounds take that any change needs.
  std::optional<double> budget_seconds = {};
  /// The fewest calls that a process times; 0 for the usual.
  int calls = 0;
  ErrorRates rates = {};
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
  std::size_t fewest_processes = kFewestProcesses;
  /// Goes on measuring while a case is undecided.
  bool until_decided = true;
  std::size_t limits_tested = 1;
};

std::optional<Round> next_round(const std::vector<RunCase>& cases, const RunGoal& goal,
                                const Progress& progress);

}  // namespace perfrepro
