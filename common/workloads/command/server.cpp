#include "workloads/command/server.hpp"

#include <fmt/format.h>

#include <regex>

#include "machine/control_groups.hpp"
#include "machine/memory.hpp"
#include "support/errors.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

constexpr double kServerPollSeconds = 0.05;

CommandLaunch on_port(CommandLaunch launch, Command command, const std::string& port) {
  for (auto& word : command.arguments) word = replace_all(word, "{port}", port);
  launch.command = std::move(command);
  return launch;
}

}  // namespace

bool reports_failed_requests(const std::string& line) {
  constexpr std::size_t kLongestReportLine = 200;
  static const std::regex failure(
      // ab and wrk
      R"(Non-2xx.*responses:\s+[1-9]|Socket errors:|\(Connect: [1-9]|, (Receive|Exceptions): [1-9])"
      // hey and oha
      R"(|^\s*\[[45]\d\d\]\s+\d+ responses|^\s*\[\d+\]\s+(?!aborted due to deadline)[A-Za-z])"
      // siege, h2load and k6
      R"(|[Ff]ailed.transactions"?:\s+[1-9]|[1-9]\d* (failed|errored),|http_req_failed\W+(?!0\.00%)\d)");
  return std::regex_search(line.substr(0, kLongestReportLine), failure);
}

ServerRun::ServerRun(const CommandLaunch& launch, const protocol::Setup& setup, const RunPlan& plan,
                     protocol::Company company)
    : setup_(setup),
      port_(unused_port()),
      of_server_(on_port(launch, launch.server.value(), port_)),
      of_load_(on_port(launch, launch.command, port_)),
      address_(HttpAddress::parse(replace_all(launch.spec.ready, "{port}", port_))),
      company_(company) {
  if (http_status(address_)) {
    throw CannotMeasure(
        "another server already answers at the address of --ready: stop it, or write {port}");
  }
  server_.emplace(of_server_, setup, plan);
}

std::optional<ProcessSamples> ServerRun::take_turn() {
  server_->resume();
  while (!answers()) {
    if (company_.has_partner && !is_ready_) return std::nullopt;
  }
  if (!company_.has_partner || std::exchange(is_ready_, true)) return apply_load();
  server_->pause();
  return std::nullopt;
}

Footprint ServerRun::footprint() const {
  std::vector<pid_t> processes = descendants(server_->process());
  processes.push_back(server_->process());
  return {{kBytesPerMebibyte * proportional_mebibytes(processes), available_memory_bytes()}, {}};
}

protocol::Company ServerRun::allowed_company() const {
  // Many servers take all the memory of their GPU.
  return {!setup_.device.is_gpu() && !of_server_.command.launcher.empty() &&
              includes(of_server_.spec.ready, "{port}"),
          /*takes_turns=*/false, /*starts_together=*/true};
}

void ServerRun::require_running(const char* when) const {
  if (const auto& status = server_->ended())
    server_->fail(fmt::format("the server ended with {} {}", status->text(), when));
}

bool ServerRun::answers() {
  server_->wait(kServerPollSeconds);
  require_running("before it was ready");
  const std::optional<int> status = http_status(address_);
  if (status && *status >= 200 && *status < 400) return true;
  const double timeout = of_server_.spec.timeout_seconds;
  if (server_->seconds() < timeout) return false;
  server_->fail(fmt::format(
      "the address of --ready gave {} in {:g} s: correct it, or allow longer with --timeout",
      status ? fmt::format("only status {}", *status) : "no answer", timeout));
}

ProcessSamples ServerRun::apply_load() {
  CommandRun load(of_load_, setup_, {});
  FigureReadings figures(of_load_.spec);
  std::string failure;
  // ab also counts an answer of another length as failed, and then says so on the next line.
  std::string counted_as_failed;
  static const std::regex count_of_failed(R"(^Failed requests:\s+[1-9])");
  while (!load.ended()) {
    // A server whose log is not read would stall.
    server_->wait(kServerPollSeconds);
    require_running("under its load");
    const Stopwatch reading;
    while (const auto line = load.next_line(kServerPollSeconds / 10)) {
      if (reports_failed_requests(line->text)) failure = line->text;
      if (std::regex_search(line->text, count_of_failed)) counted_as_failed = line->text;
      if (includes(line->text, "(Connect: ")) counted_as_failed.clear();
      figures.add_line(line->text);
      if (!load.ended() && reading.seconds() > kServerPollSeconds) break;
    }
    if (load.seconds() > of_load_.spec.timeout_seconds)
      load.fail("the load did not end in time, so it was stopped; --timeout allows longer");
  }
  if (!(failure + counted_as_failed).empty()) {
    throw CannotMeasure("requests failed, so its figures do not count: " +
                        as_output(trim(failure.empty() ? counted_as_failed : failure)));
  }
  figures.finish(load);
  return figures.samples();
}

}  // namespace perfrepro
