#pragma once

#include "workloads/command/figure_runs.hpp"

namespace perfrepro {

/// Tells from a load tool's report whether requests failed, which most of them count as answers.
bool reports_failed_requests(const std::string& line);

/// A fresh server, with the user's load tool run against it once.
class ServerRun {
 public:
  /// Returns when the load has ended. Throws CannotMeasure.
  ServerRun(const CommandLaunch& launch, const protocol::Setup& setup, const RunPlan& plan);

  [[nodiscard]] CommandRun& server() { return *server_; }
  [[nodiscard]] const FigureReadings& figures() const { return figures_; }

 private:
  void await_readiness(const protocol::Setup& setup, const RunPlan& plan);
  void apply_load(const protocol::Setup& setup);
  void require_running(const char* when) const;

  std::string port_;
  CommandLaunch of_server_;
  CommandLaunch of_load_;
  std::optional<CommandRun> server_;
  FigureReadings figures_;
};

}  // namespace perfrepro
