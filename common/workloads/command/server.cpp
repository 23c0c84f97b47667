#include "workloads/command/server.hpp"

#include <fmt/format.h>

#include <regex>

#include "support/errors.hpp"
#include "workloads/command/http_probe.hpp"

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

ServerRun::ServerRun(const CommandLaunch& launch, const protocol::Setup& setup, const RunPlan& plan)
    : port_(unused_port()),
      of_server_(on_port(launch, launch.server.value(), port_)),
      of_load_(on_port(launch, launch.command, port_)),
      figures_(launch.spec) {
  await_readiness(setup, plan);
  apply_load(setup);
}

void ServerRun::require_running(const char* when) const {
  if (const auto& status = server_->ended())
    server_->fail(fmt::format("the server ended with {} {}", status->text(), when));
}

void ServerRun::await_readiness(const protocol::Setup& setup, const RunPlan& plan) {
  const CommandSpec& spec = of_server_.spec;
  const auto address = HttpAddress::parse(replace_all(spec.ready, "{port}", port_));
  if (http_status(address)) {
    throw CannotMeasure(
        "another server already answers at the address of --ready: stop it, or write {port}");
  }
  server_.emplace(of_server_, setup, plan);
  for (std::optional<int> status; !status || *status < 200 || *status >= 400;
       status = http_status(address)) {
    server_->wait(kServerPollSeconds);
    require_running("before it was ready");
    if (server_->seconds() < spec.timeout_seconds) continue;
    server_->fail(fmt::format(
        "the address of --ready gave {} in {:g} s: correct it, or allow longer with --timeout",
        status ? fmt::format("only status {}", *status) : "no answer", spec.timeout_seconds));
  }
}

void ServerRun::apply_load(const protocol::Setup& setup) {
  CommandRun load(of_load_, setup, {});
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
      figures_.add_line(line->text);
      if (!load.ended() && reading.seconds() > kServerPollSeconds) break;
    }
    if (load.seconds() > of_load_.spec.timeout_seconds)
      load.fail("the load did not end in time, so it was stopped; --timeout allows longer");
  }
  if (!(failure + counted_as_failed).empty()) {
    throw CannotMeasure("requests failed, so its figures do not count: " +
                        as_output(trim(failure.empty() ? counted_as_failed : failure)));
  }
  figures_.finish(load);
}

}  // namespace perfrepro
