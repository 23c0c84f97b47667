#pragma once

#include "workloads/command/figure_runs.hpp"
#include "workloads/command/http_probe.hpp"

namespace perfrepro {

/// Tells from a load tool's report whether requests failed, which most of them count as answers.
bool reports_failed_requests(const std::string& line);

/// A fresh server, with the user's load tool run against it once.
///
/// Alone, it takes a single turn. Two start together, so that one load can follow the other at
/// once, while the machine still has the same speed. Each is stopped while it waits.
class ServerRun final : public RunInTurns {
 public:
  /// Starts the server. Throws CannotMeasure.
  ServerRun(const CommandLaunch& launch, const protocol::Setup& setup, const RunPlan& plan,
            protocol::Company company = {});

  std::optional<ProcessSamples> take_turn() override;
  [[nodiscard]] int progress() const override { return is_ready_ ? 1 : 0; }

  [[nodiscard]] CommandRun& server() { return *server_; }
  [[nodiscard]] Footprint footprint() const;
  [[nodiscard]] protocol::Company allowed_company() const;

 private:
  bool answers();
  ProcessSamples apply_load();
  void require_running(const char* when) const;

  protocol::Setup setup_;
  std::string port_;
  CommandLaunch of_server_;
  CommandLaunch of_load_;
  HttpAddress address_;
  std::optional<CommandRun> server_;
  protocol::Company company_;
  bool is_ready_ = false;
};

}  // namespace perfrepro
