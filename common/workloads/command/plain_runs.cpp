#include "workloads/command/plain_runs.hpp"

#include <fmt/format.h>

#include <numeric>

#include "support/clock.hpp"
#include "support/progress.hpp"

namespace perfrepro {

protocol::Sampled sample_of_values(const Numbers& values, const std::string& remark) {
  protocol::Sampled sampled;
  Sample& sample = sampled.sample;
  sample.calls = static_cast<int>(values.size());
  sample.figures[Metric::wall] = median(values);
  sample.means[Metric::wall] = std::accumulate(values.begin(), values.end(), 0.0) / sample.calls;
  sample.longest_ms = max_of(values);
  sampled.notes.remark = remark;
  sampled.notes.is_command = true;
  return sampled;
}

void await_end(CommandRun& run, const CommandSpec& spec) {
  while (!run.ended() && run.seconds() < spec.timeout_seconds) {
    run.wait(std::min(kSecondsBetweenNews, spec.timeout_seconds - run.seconds()));
    if (!run.ended()) show_status(fmt::format("waiting for its end, {:.0f} s", run.seconds()));
  }
  if (!run.ended()) {
    run.fail(
        fmt::format("it hung: it did not end in {:g} s, so it was stopped; --timeout allows longer",
                    spec.timeout_seconds));
  }
  if (!run.ended()->ok()) run.fail_with_status("");
}

Numbers time_runs(const CommandLaunch& launch, const protocol::Setup& setup, std::size_t fewest) {
  constexpr double kLeastMs = 300;
  Numbers times;
  for (const Stopwatch all;
       times.size() < std::max<std::size_t>(fewest, 1) || all.milliseconds() < kLeastMs;) {
    CommandRun run(launch, setup, {});
    await_end(run, launch.spec);
    times.push_back(1e3 * run.seconds());
  }
  return times;
}

protocol::Sampled whole_sample(const Numbers& times, const std::string& remark) {
  protocol::Sampled sampled = sample_of_values(times, remark);
  sampled.sample.figures[Metric::first_call] = times.front();
  return sampled;
}

}  // namespace perfrepro
