#include "workloads/command/figure_runs.hpp"

#include <fmt/format.h>

#include <numeric>

#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {

Numbers FigureReadings::Series::steady() const {
  return {milliseconds.begin() + (milliseconds.size() > 1 ? 1 : 0), milliseconds.end()};
}

FigureReadings::FigureReadings(const CommandSpec& spec) : spec_(spec) {
  for (auto& figure : figures_of(spec)) series_.push_back({std::move(figure)});
}

void FigureReadings::add(Series& series, const FigureValue& value) const {
  if (!value.unit && !spec_.higher_is_better && !spec_.lower_is_better) {
    throw CannotMeasure(fmt::format(
        "--figure '{}' has no unit that tells whether more is better: add --higher-is-better or "
        "--lower-is-better",
        series.figure.source()));
  }
  const FigureUnit unit = value.unit.value_or(FigureUnit{spec_.higher_is_better});
  const double scaled = value.number * unit.factor;
  series.milliseconds.push_back(unit.is_rate ? 1e3 / scaled : scaled);
  series.is_rate = unit.is_rate;
  series.has_unit = value.unit.has_value();
}

bool FigureReadings::add_line(const std::string& line) {
  bool has_any = false;
  for (Series& series : series_) {
    for (const FigureValue& value : series.figure.values_in(line)) {
      add(series, value);
      has_any = true;
    }
  }
  return has_any;
}

void FigureReadings::follow(CommandRun& run, std::size_t asked, double least_seconds) {
  constexpr std::size_t kUsualFigures = 5;
  constexpr double kFiguresPatience = 10;
  std::optional<Stopwatch> since_first;
  const auto has_enough = [&] {
    const double seconds = since_first ? since_first->seconds() : 0;
    return fewest() > std::max<std::size_t>(asked, 1) && seconds > least_seconds &&
           (fewest() > kUsualFigures || seconds > kFiguresPatience);
  };
  for (Stopwatch silent; !has_enough() && silent.seconds() < spec_.timeout_seconds;) {
    const double patience = since_first ? 1 : kSecondsBetweenNews;
    const auto line = run.next_line(std::min(patience, spec_.timeout_seconds - silent.seconds()));
    if (!line && run.ended()) break;
    if (!line && !since_first)
      show_status(fmt::format("--figure has matched no line yet, {:.0f} s", run.seconds()));
    if (line && add_line(line->text)) {
      if (!since_first) since_first.emplace();
      silent = Stopwatch();
    }
    // One figure that keeps coming must not hide that another never does.
    if (fewest() == 0 && run.seconds() > spec_.timeout_seconds) break;
  }
  finish(run);
}

void FigureReadings::finish(const CommandRun& run) {
  if (run.ended() && !run.ended()->ok()) run.fail_with_status("");
  for (Series& series : series_) {
    if (series.figure.is_in_file() && run.ended())
      add(series, series.figure.value_in_file(run.scratch()));
    if (!series.milliseconds.empty()) continue;
    run.fail(fmt::format("--figure '{}' matched nothing {}", series.figure.source(),
                         run.ended()
                             ? "before the command ended: make it match one of its lines"
                             : fmt::format("in {:g} s, so it was stopped: make it match one "
                                           "of its lines, or allow longer with --timeout",
                                           spec_.timeout_seconds)));
  }
}

std::size_t FigureReadings::fewest() const {
  std::size_t count = SIZE_MAX;
  for (const Series& series : series_) count = std::min(count, series.milliseconds.size());
  return count;
}

std::size_t FigureReadings::needed(double tolerance) const {
  std::size_t most = 0;
  for (const Series& series : series_) {
    const Numbers figures = series.steady();
    const double all = std::accumulate(figures.begin(), figures.end(), 0.0);
    const double mean = all / static_cast<double>(figures.size());
    double sum = 0;
    std::size_t count = 0;
    do {
      sum += figures[count++];
    } while (std::abs(sum / static_cast<double>(count) / mean - 1) > tolerance);
    most = std::max(most, count);
  }
  return most;
}

ProcessSamples FigureReadings::samples() const {
  ProcessSamples samples;
  for (const Series& series : series_) {
    protocol::Sampled& sampled = samples[series.figure.name()] = sample_of_values(
        series.steady(),
        series.is_rate    ? "the figure is taken as units a second, and shown as the time for one"
        : series.has_unit ? ""
                          : "the figure is taken as milliseconds");
    if (!series.is_rate) continue;
    sampled.notes.items = 1;
    sampled.notes.items_name = "units";
  }
  return samples;
}

}  // namespace perfrepro
