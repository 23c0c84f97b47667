#pragma once

#include <optional>
#include <string>

#include "support/json.hpp"
#include "support/process.hpp"

namespace perfrepro {

/// A running worker, from the command's side of model/protocol.hpp.
class WorkerProcess {
 public:
  WorkerProcess(const Command& command, const Json& first_request, double timeout_seconds);
  ~WorkerProcess() { --alive_; }
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;

  void send(const Json& request) const;
  void set_timeout(double seconds) { timeout_seconds_ = seconds; }

  /// For a worker that waits for its turn: its threads would go on spinning for a while.
  void hold();
  /// Gives it its turn, if it is held.
  void go_on();

  /// Throws CannotMeasure with the cause if the worker fails, dies or hangs first.
  JsonNode next_event();

  /// Waits until it is gone, so that its end cannot disturb the next one.
  void wait_for_exit();

  /// How many workers this command has, measuring or waiting.
  static int alive() { return alive_; }

 private:
  [[nodiscard]] std::string cause_of_end() const;

  static inline int alive_ = 0;
  Child child_;
  double timeout_seconds_;
  long kills_at_start_;
  std::string printed_;
  bool is_held_ = false;
};

/// The `cases` event of a worker.
JsonNode list_cases(const Command& command);

}  // namespace perfrepro
