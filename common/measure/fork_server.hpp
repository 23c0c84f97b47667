#pragma once

#include <memory>
#include <vector>

#include "measure/worker_process.hpp"
#include "support/files.hpp"

namespace perfrepro {

/// A process that does a workload's imports once, and then forks its workers.
/// harness/python/perfrepro_worker/parent.py is the other side.
class ForkServer : public std::enable_shared_from_this<ForkServer> {
 public:
  /// `folder` lasts as long as the server and its workers do.
  ForkServer(const Command& command, std::shared_ptr<TemporaryFolder> folder);

  std::unique_ptr<Worker> fork();
  [[nodiscard]] bool has_failed() const { return !failure_.empty(); }

 private:
  class ForkedWorker;

  /// Of the worker that was asked for as this one in order. Throws CannotMeasure.
  pid_t pid_of(std::size_t request, double timeout_seconds);

  static inline int started_ = 0;
  int number_ = ++started_;
  std::shared_ptr<TemporaryFolder> folder_;
  EventSource process_;
  std::size_t requests_ = 0;
  std::vector<pid_t> pids_;
  std::string failure_;
};

}  // namespace perfrepro
