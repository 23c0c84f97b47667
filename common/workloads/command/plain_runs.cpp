#include "workloads/command/plain_runs.hpp"

#include <fmt/format.h>

#include <numeric>

#include "support/clock.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

protocol::Sampled sample_of_values(const Numbers& values, const std::string& remark) {
  protocol::Sampled sampled;
  Sample& sample = sampled.sample;
  sample.calls = static_cast<int>(values.size());
  sample.figures[Metric::wall] = median(values);
  sample.means[Metric::wall] = std::accumulate(values.begin(), values.end(), 0.0) / sample.calls;
  sample.longest_ms = *std::max_element(values.begin(), values.end());
  sampled.notes.remark = remark;
  sampled.notes.is_command = true;
  return sampled;
}

}  // namespace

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

Numbers read_figures(CommandRun& run, const CommandSpec& spec, std::size_t asked,
                     double least_seconds) {
  constexpr std::size_t kUsualFigures = 5;
  constexpr double kFiguresPatience = 10;
  const FigurePattern pattern(spec.figure);
  Numbers figures;
  Stopwatch since_first;
  const auto has_enough = [&] {
    const double seconds = since_first.seconds();
    return figures.size() > std::max<std::size_t>(asked, 1) && seconds > least_seconds &&
           (figures.size() > kUsualFigures || seconds > kFiguresPatience);
  };
  for (Stopwatch silent; !has_enough() && silent.seconds() < spec.timeout_seconds;) {
    const double patience = figures.empty() ? kSecondsBetweenNews : 1;
    const auto line = run.next_line(std::min(patience, spec.timeout_seconds - silent.seconds()));
    if (!line && run.ended()) break;
    if (!line && figures.empty())
      show_status(fmt::format("--figure has matched no line yet, {:.0f} s", run.seconds()));
    for (const double figure : line ? pattern.figures_in(line->text) : Numbers{}) {
      if (figures.empty()) since_first = Stopwatch();
      figures.push_back(spec.higher_is_better ? 1e3 / figure : figure);
      silent = Stopwatch();
    }
  }
  if (run.ended() && !run.ended()->ok()) run.fail_with_status("");
  if (figures.empty()) {
    run.fail(fmt::format("--figure '{}' matched nothing {}", spec.figure,
                         run.ended()
                             ? "before the command ended: make it match one of its lines"
                             : fmt::format("in {:g} s, so it was stopped: make it match one "
                                           "of its lines, or allow longer with --timeout",
                                           spec.timeout_seconds)));
  }
  if (figures.size() > 1) figures.erase(figures.begin());
  return figures;
}

std::size_t figures_needed(const Numbers& figures, double tolerance) {
  const double all = std::accumulate(figures.begin(), figures.end(), 0.0);
  const double mean = all / static_cast<double>(figures.size());
  double sum = 0;
  std::size_t count = 0;
  do {
    sum += figures[count++];
  } while (std::abs(sum / static_cast<double>(count) / mean - 1) > tolerance);
  return count;
}

protocol::Sampled whole_sample(const Numbers& times, const std::string& remark) {
  protocol::Sampled sampled = sample_of_values(times, remark);
  sampled.sample.figures[Metric::first_call] = times.front();
  return sampled;
}

protocol::Sampled figure_sample(const Numbers& figures, const CommandSpec& spec) {
  if (!spec.higher_is_better)
    return sample_of_values(figures, "the figure is taken as milliseconds");
  protocol::Sampled sampled = sample_of_values(
      figures, "the figure is taken as units a second, and shown as the time for one");
  sampled.notes.items = 1;
  sampled.notes.items_name = "units";
  return sampled;
}

}  // namespace perfrepro
