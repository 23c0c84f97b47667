// Scores the search for change points on made-up years, whose noise is that of real runs.
// usage: history_rates RESULTS [SERIES.json]
// RESULTS is a folder with 20 runs or more of unchanged cases. SERIES.json gets some of the series,
// for benchmarks/otava_rates.py.

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "judge/trends.hpp"
#include "model/files/archive.hpp"
#include "support/json.hpp"

namespace perfrepro {
namespace {

using Runs = std::vector<Numbers>;

constexpr std::size_t kYears = 200;
constexpr std::size_t kCases = 30;
constexpr std::size_t kNights = 365;
/// Looking after every night takes a hundred times as long, so that is done for fewer years.
constexpr std::size_t kWatchedYears = 20;

class MadeUpYears {
 public:
  explicit MadeUpYears(const Archive& archive) {
    std::map<std::string, Runs> by_case;
    for (const auto& run : archive.runs) {
      smallest = smallest_change(run.measured.environment.on_gpu());
      for (const auto& judged : run.cases) {
        const Numbers values = judged.measurement.values(Metric::wall, Statistic::over_calls);
        if (!values.empty()) by_case[judged.name()].push_back(values);
      }
    }
    for (const auto& [name, runs] : by_case) {
      if (runs.size() < 20) continue;
      cases_.push_back(runs);
      Numbers levels;
      for (const auto& run : runs) levels.push_back(median(run));
      const Interval spread = quartiles(levels);
      fmt::print("{}: {} runs, whose quartiles are {:.1f}% apart\n", name, runs.size(),
                 100 * (spread.high / spread.low - 1));
    }
    if (cases_.empty()) throw std::runtime_error("no case has 20 runs");
  }

  /// Real runs of one case, drawn two neighbours at a time, since disturbances can last.
  Runs next(std::size_t nights) {
    const Runs& real = cases_.at(drawn_++ % cases_.size());
    Runs runs;
    while (runs.size() < nights) {
      const std::size_t first = random_() % (real.size() - 1);
      runs.insert(runs.end(), {real[first], real[first + 1]});
    }
    runs.resize(nights);
    return runs;
  }

  std::size_t night() { return 30 + random_() % (kNights - 60); }

  double smallest = 0;

 private:
  std::vector<Runs> cases_;
  std::size_t drawn_ = 0;
  std::mt19937_64 random_{1};  // NOLINT(*-msc*,*random-generator-seed): the scores must repeat
};

void scale(Numbers& run, double factor) {
  for (double& value : run) value *= factor;
}

/// Those that were shown after any night, also if they were taken back later.
std::size_t changes_ever_shown(const Runs& year, double smallest) {
  std::vector<std::size_t> shown;
  for (Runs so_far; so_far.size() < year.size();) {
    so_far.push_back(year[so_far.size()]);
    for (const auto& change : find_change_points(so_far, smallest)) {
      const auto is_near = [&](std::size_t other) {
        return other + 1 >= change.first_bad && other <= change.first_bad + 1;
      };
      if (std::none_of(shown.begin(), shown.end(), is_near)) shown.push_back(change.first_bad);
    }
  }
  return shown.size();
}

void score(MadeUpYears& years, const char* file) {
  Json series = {{"smallest", years.smallest}};
  const auto keep = [&](const char* kind, const Runs& runs, std::size_t night) {
    Numbers levels;
    for (const auto& run : runs) levels.push_back(median(run));
    if (series[kind].size() < kYears)
      series[kind].push_back({{"levels", levels}, {"night", night}});
  };
  std::size_t at_the_end = 0;
  std::size_t ever = 0;
  for (std::size_t index = 0; index < kYears * kCases; ++index) {
    const Runs year = years.next(kNights);
    keep("unchanged", year, 0);
    at_the_end += find_change_points(year, years.smallest).size();
    if (index < kWatchedYears * kCases) ever += changes_ever_shown(year, years.smallest);
  }
  std::size_t steps = 0;
  std::size_t drifts = 0;
  for (std::size_t index = 0; index < kYears; ++index) {
    const std::size_t night = years.night();
    Runs stepped = years.next(night + 3);
    Runs drifting = years.next(night + 30);
    for (std::size_t at = night; at < stepped.size(); ++at) scale(stepped[at], 1.1);
    for (std::size_t at = night; at < drifting.size(); ++at)
      scale(drifting[at], std::pow(1.01, at - night + 1));
    keep("step", stepped, night);
    const auto is_the_step = [&](const ChangePoint& change) {
      return change.kind == ChangePoint::Kind::step && change.ratio > 1 &&
             change.first_bad + 1 >= night && change.first_bad <= night + 1;
    };
    const auto of_step = find_change_points(stepped, years.smallest);
    steps += std::any_of(of_step.begin(), of_step.end(), is_the_step) ? 1 : 0;
    const auto of_drift = find_change_points(drifting, years.smallest);
    const auto is_the_drift = [&](const ChangePoint& change) {
      return change.kind == ChangePoint::Kind::drift && change.ratio > 1 && change.end > night;
    };
    drifts += std::any_of(of_drift.begin(), of_drift.end(), is_the_drift) ? 1 : 0;
  }
  fmt::print("false changes a year for {} cases: {:.2f} at its end, {:.2f} after any night\n",
             kCases, static_cast<double>(at_the_end) / kYears,
             static_cast<double>(ever) / kWatchedYears);
  fmt::print("a step of 10%, found after 3 nights and dated within one: {} of {}\n", steps, kYears);
  fmt::print("30 nights of 1% each, called a drift: {} of {}\n", drifts, kYears);
  if (file != nullptr) write_file_atomically(file, json_line(series));
}

}  // namespace
}  // namespace perfrepro

int main(int argc, char** argv) {
  if (argc < 2 || argc > 3) {
    std::fputs("usage: history_rates RESULTS [SERIES.json]\n", stderr);
    return 2;
  }
  perfrepro::MadeUpYears years(perfrepro::read_archive({argv[1]}));
  perfrepro::score(years, argc == 3 ? argv[2] : nullptr);
}
