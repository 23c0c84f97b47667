#pragma once

#include <deque>

#include "studies/measure_options.hpp"

namespace perfrepro {

/// What one more process is to measure.
struct Round {
  Strings cases;
  /// Those that also get the figures that cost extra calls.
  Strings detailed = {};
  /// The figure that decides, which gets most of the time.
  Metric metric = Metric::wall;
  /// Another stack is measured in this round too, so checks and exits wait until both are timed.
  bool has_partner = false;
  /// The two also take turns within each case.
  bool takes_turns = false;
  /// Sampling goes on this many times longer than usual.
  double stretch = 1;
};

/// With details only if the figure that decides may be one of them.
inline Round round_for(const Strings& cases, Metric metric) {
  return {cases, metric == Metric::device || metric == Metric::memory ? cases : Strings{}, metric};
}

/// How far a round has got.
struct Place {
  /// The first is the one being timed. With none, only checks are left.
  Strings cases_left;
  /// Turns taken in that case.
  int step = 0;
};

/// Measures one workload on one stack, a fresh process a round. It judges nothing.
class Measurer {
 public:
  Measurer(const Program& program, const Stack& stack, const MeasureOptions& options,
           std::vector<Measurement> blank);

  /// Adds a case that was not asked for, if the workload has it on this device.
  void add_case(const std::string& name);

  void compile_anew() { options_.compiles_anew = true; }

  /// Starts workers for later rounds, if none is waiting.
  void start_ahead(int count);
  /// Returns once every started worker sits idle, so that none loads while another measures.
  void wait_until_idle();

  /// Measures these cases once more, and checks those not yet checked. A case that fails gets its
  /// fault, and the rest go on in a new process.
  void measure_round(const Round& round);

  /// After an interruption: takes the samples of the cases that the last process had finished.
  void keep_early_samples();

  // The same in steps, for studies/turns.hpp.

  void begin_round(const Round& round);
  [[nodiscard]] bool is_in_round() const { return round_.has_value(); }
  [[nodiscard]] const Place& place() const { return place_; }
  /// Lets the round go on until its process waits again, or ends.
  void take_turn();
  /// Lets a waiting process begin its next turn at once. `take_turn` must still follow.
  void go_ahead();

  [[nodiscard]] const std::vector<Measurement>& measurements() const { return measurements_; }
  [[nodiscard]] const Environment& environment() const { return environment_; }
  [[nodiscard]] const Strings& notes() const { return notes_; }

 private:
  struct Job {
    Strings cases;
    /// The case that began last, which a failure is blamed on.
    std::string running;
    std::string stage;
    std::vector<JsonNode> early_samples;
  };

  void prepare_job();
  void send_job();
  /// Whether the worker waits for another turn.
  bool follow_job();
  void take_in(const JsonNode& event);
  void take_sample(Measurement& measurement, const JsonNode& event);
  void fault_all(const Fault& fault);
  [[nodiscard]] bool has_only_faults() const;
  [[nodiscard]] bool is_among(const Strings& names, const Measurement& measurement) const;
  [[nodiscard]] bool has_sample_of_round(const Measurement& measurement) const;
  Measurement& measurement_of(const std::string& name);

  const Program& program_;
  Stack stack_;
  MeasureOptions options_;
  std::deque<std::unique_ptr<WorkerProcess>> starting_;
  std::deque<std::unique_ptr<WorkerProcess>> idle_;
  std::unique_ptr<WorkerProcess> worker_;
  std::optional<Round> round_;
  Job job_;
  Place place_;
  int rounds_done_ = 0;
  std::vector<Measurement> measurements_;
  Environment environment_;
  Strings notes_;
};

}  // namespace perfrepro
