#include "measure/fork_server.hpp"

#include "support/errors.hpp"

namespace perfrepro {

class ForkServer::ForkedWorker final : public WorkerProcess {
 public:
  explicit ForkedWorker(std::shared_ptr<ForkServer> server)
      : WorkerProcess(server->process_.child()),
        request_(server->requests_++),
        server_(std::move(server)) {}

  protocol::Event next_event(double timeout_seconds) override {
    if (!std::exchange(is_adopted_, true))
      child().adopt(server_->pid_of(request_, timeout_seconds));
    return WorkerProcess::next_event(timeout_seconds);
  }
  [[nodiscard]] int parent() const override { return server_->number_; }

 private:
  std::size_t request_;
  std::shared_ptr<ForkServer> server_;
  bool is_adopted_ = false;
};

ForkServer::ForkServer(const Command& command, std::shared_ptr<TemporaryFolder> folder)
    : folder_(std::move(folder)), process_(command) {}

std::unique_ptr<Worker> ForkServer::fork() {
  return std::make_unique<ForkedWorker>(shared_from_this());
}

pid_t ForkServer::pid_of(std::size_t request, double timeout_seconds) {
  try {
    while (pids_.size() <= request && !has_failed())
      pids_.push_back(std::stoi(process_.next_event_line(timeout_seconds)));
  } catch (const CannotMeasure& error) {
    failure_ = error.what();
  }
  if (pids_.size() <= request) throw CannotMeasure(failure_);
  return pids_[request];
}

}  // namespace perfrepro
