#pragma once

#include "measure/pool.hpp"

namespace perfrepro {

/// Gathers the samples of one subject, a fresh process a round. It judges nothing, and
/// measure/loop.hpp drives it.
class Measurer {
 public:
  Measurer(const Side& side, const MeasureOptions& options);

  /// Adds a case that was not asked for, if the workload has it on this device.
  void add_case(const std::string& name);

  [[nodiscard]] const Subject& subject() const { return subject_; }
  [[nodiscard]] const std::vector<Measurement>& measurements() const { return measurements_; }
  [[nodiscard]] const Environment& environment() const { return pool_.environment(); }
  [[nodiscard]] const Strings& notes() const { return notes_; }
  [[nodiscard]] bool has_only_faults() const;

  [[nodiscard]] Pool& pool() { return pool_; }
  /// Waits for the workers that were started. If none can start, every case gets the fault.
  void wait_until_idle();

  /// The round's cases are timed once more, and checked if they have not been. A case that fails
  /// gets its fault, and the rest go on in a new process.
  void begin_round(const Round& round, protocol::Company company);
  [[nodiscard]] bool is_in_round() const { return job_.has_value(); }
  /// How far the round has got.
  [[nodiscard]] const protocol::Waiting& place() const { return place_; }
  /// Whether any of its processes has had any.
  [[nodiscard]] bool has_background_work(const std::string& case_name) const {
    return contains(with_background_work_, case_name);
  }
  /// Lets a waiting process begin its next turn, and does not wait for it.
  void give_turn(const protocol::Turn& turn);
  /// Lets the round go on until its process waits again, or ends.
  void take_turn(const protocol::Turn& turn = {});

  /// After an interruption: keeps the cases that the last process had timed, and ends it.
  void break_off();

 private:
  /// What is known of the process that has the job.
  struct Attempt {
    std::unique_ptr<Worker> worker;
    bool is_waiting = false;
    /// The case that began last, which a failure is blamed on.
    std::optional<protocol::Began> running;
    std::vector<protocol::Sampled> incomplete;
  };

  void prepare_job();
  bool follow_job();
  void blame(const std::string& cause, Fault::Ending ending);
  void take_in(const protocol::Event& event);
  void take_sample(const protocol::Sampled& sampled);
  void fault_all(const std::optional<Fault>& fault);
  [[nodiscard]] bool has_sample_of_round(const Measurement& measurement) const;
  [[nodiscard]] bool lacks_check(const Measurement& measurement) const {
    return subject_.needs_checks && !measurement.check;
  }
  Measurement& measurement_of(const std::string& name);

  Subject subject_;
  double timeout_seconds_;
  Pool pool_;
  Strings round_cases_;
  std::optional<protocol::TimingJob> job_;
  Attempt attempt_;
  bool has_lost_a_worker_ = false;
  protocol::Waiting place_;
  Strings with_background_work_;
  int rounds_done_ = 0;
  std::vector<Measurement> measurements_;
  Strings notes_;
};

}  // namespace perfrepro
