#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/metric.hpp"
#include "model/outputs.hpp"
#include "model/verdict.hpp"
#include "support/statistics.hpp"

namespace perfrepro {

struct Phase {
  std::string name;
  double ms = 0;
};
using Phases = std::vector<Phase>;

void add_to_phase(Phases& phases, const std::string& name, double ms);
Phases median_phases(const std::vector<Phases>& repeats);

/// What one process measured of one case. Times are medians over its calls.
struct Sample {
  /// Samples of different cases in one round were taken together.
  int round = 0;
  int calls = 0;
  std::map<Metric, double> figures;
  std::optional<double> launches;
  /// On a GPU, the part of a call in which the host was not waiting for the harness to synchronise.
  std::optional<double> launching_ms;
  /// If it took turns with a process of another stack, the median wall time in each turn.
  Numbers turns_ms;
  Phases phases;
  Strings disturbances;
};

struct Check {
  /// What the output was compared with. If empty, `reason` says why there is nothing.
  std::string reference;
  double error = 0;
  double allowed_error = 0;
  bool passed = true;
  std::string reason = {};
};

/// Why a case has no figures to judge: `skipped`, `error` or `wrong`.
struct Fault {
  Verdict verdict = Verdict::error;
  std::string reason;
};

/// Another case of the same repro that does this one's work in a better way.
struct KnownCure {
  std::string case_name;
  /// The line of Python that makes the change, and what it does to the values.
  std::string python;
  std::string effect;
};

/// An op's part in the sum of a replay.
struct Summand {
  double count = 1;
  /// A fraction.
  double traced_share = 0;
};

/// What a case says of itself.
struct CaseNotes {
  /// What it set for itself, on top of the stack's settings.
  StringMap settings;
  /// How many things one call handles; `items_name` is empty if it did not say.
  double items = 0;
  std::string items_name;
  std::string remark;
  /// Its first call runs torch.compile.
  bool compiles = false;
  std::optional<KnownCure> cure = {};
};

/// Everything measured of one case on one stack. It holds no judgement of speed.
struct Measurement {
  std::string name;
  std::vector<Sample> samples = {};
  std::optional<Check> check = {};
  std::optional<Fault> fault = {};
  CaseNotes notes = {};
  std::optional<Summand> summand = {};
  bool is_sum = false;
  /// Of the first two processes.
  std::vector<Outputs> outputs = {};

  /// One value for each process that measured the metric, none under its resolution.
  [[nodiscard]] Numbers values(Metric metric) const;
  /// The median over processes.
  [[nodiscard]] std::optional<double> figure(Metric metric) const;
  [[nodiscard]] std::optional<double> launches() const;
  [[nodiscard]] std::optional<double> launching_ms() const;
  [[nodiscard]] std::optional<double> items_per_second() const;
  [[nodiscard]] Phases phases() const;
  [[nodiscard]] Strings disturbances() const;

  [[nodiscard]] bool launch_bound() const;
};

/// The GPU waits for the host much of the time, so the wall time is the host's.
bool is_launch_bound(double launches, double device_ms, double wall_ms);

/// In logarithms, so that swapping the sides inverts their median. Empty if they took no turns.
Numbers log_ratios_by_turn(const Sample& over, const Sample& under);

/// This case over another, round by round. Wall times of processes that took turns are set against
/// each other turn by turn.
Numbers ratios_by_round(const Measurement& over, const Measurement& under, Metric metric);

const Measurement* find_measurement(const std::vector<Measurement>& all, const std::string& name);

/// "conv2d" of "conv2d/forward".
std::string workload_of(const std::string& case_name);

}  // namespace perfrepro
