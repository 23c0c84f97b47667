#pragma once

#include <memory>
#include <string>

#include "measure/sampler.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace perfrepro {

/// Counts the workers that this command has, measuring or waiting.
class WorkerCount {
 public:
  WorkerCount() { ++alive_; }
  ~WorkerCount() { --alive_; }
  WorkerCount(const WorkerCount&) = delete;
  WorkerCount& operator=(const WorkerCount&) = delete;

  static int alive() { return alive_; }

 private:
  static inline int alive_ = 0;
};

/// A worker that is a real process. It keeps its last words to say why it ended.
class WorkerProcess : public Worker {
 public:
  /// `folder` lasts as long as the process does.
  explicit WorkerProcess(Command command, std::shared_ptr<TemporaryFolder> folder = {});

  void send(const protocol::Request& request) override;
  protocol::Event next_event(double timeout_seconds) override;
  void hold() override;
  void wait_for_exit(double timeout_seconds) override;

 private:
  /// Throws WorkerEnded with the cause if the program dies or hangs first.
  std::string next_event_line(double timeout_seconds);
  [[nodiscard]] std::pair<Fault::Ending, std::string> cause_of_end(double timeout_seconds) const;

  std::shared_ptr<TemporaryFolder> folder_;
  WorkerCount count_;
  std::unique_ptr<Child> child_;
  long kills_at_start_;
  std::string printed_;
  bool is_held_ = false;
};

}  // namespace perfrepro
