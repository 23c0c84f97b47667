#pragma once

#include <deque>

#include "measure/options.hpp"
#include "measure/sampler.hpp"

namespace perfrepro {

/// The workers of one subject that have been started, and wait for a job.
class Pool {
 public:
  /// For `profiles`, see protocol::Setup.
  Pool(const Side& side, const MeasureOptions& options, const std::string& profiles = {});

  /// Starts this many, unless one is already there. Does not wait.
  void start(int count);
  /// Returns once each sits idle, so that none loads while another measures. A spare that fails is
  /// dropped, and from then on workers start one at a time.
  void wait_until_idle();
  /// An idle worker, which is started first if need be. Null if the subject has a fault.
  std::unique_ptr<Worker> take();
  void clear();

  void note_peak(const Footprint& footprint);
  /// How many of its workers fit into memory. Until one has done a job, it allows only a pair.
  [[nodiscard]] int room() const;

  /// Takes in what a worker has loaded. A wrong library is a fault of the subject.
  void note_loaded(const Environment& loaded);
  [[nodiscard]] const Environment& environment() const { return environment_; }
  /// See Subject::finds_cases_by_running.
  [[nodiscard]] const Strings& cases_found() const { return cases_found_; }
  [[nodiscard]] protocol::Company allowed_company() const { return allowed_company_; }
  /// Set once it is known that no worker can start.
  [[nodiscard]] const std::optional<Fault>& fault() const { return fault_; }

 private:
  void wait_for(std::unique_ptr<Worker>& worker);

  std::shared_ptr<Sampler> sampler_;
  protocol::Setup setup_;
  double start_timeout_seconds_;
  std::deque<std::unique_ptr<Worker>> starting_;
  std::deque<std::unique_ptr<Worker>> idle_;
  std::optional<Footprint> idle_footprint_;
  std::optional<Footprint> peak_footprint_;
  bool has_lost_a_spare_ = false;
  Environment environment_;
  Strings cases_found_;
  protocol::Company allowed_company_ = protocol::Ready{}.allowed;
  std::optional<Fault> fault_;
};

}  // namespace perfrepro
