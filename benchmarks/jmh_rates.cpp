// The sequential test's error rates on real timings: the 10 processes of each benchmark in
// SEALABQualityGroup/icpe-data-challenge-jmh, drawn with replacement for both sides.
// usage: jmh_rates TIMESERIES_FOLDER

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "judge/sequential_test.hpp"
#include "support/files.hpp"

namespace perfrepro {
namespace {

/// As for a script, the first half of each process is warm-up.
Numbers means_of_processes(const fs::path& file) {
  Numbers means;
  for (const auto& times : nlohmann::json::parse(std::ifstream(file)).get<std::vector<Numbers>>()) {
    const auto half = static_cast<std::ptrdiff_t>(times.size() / 2);
    means.push_back(std::accumulate(times.end() - half, times.end(), 0.0) /
                    static_cast<double>(half));
  }
  return means;
}

void print_row(const std::vector<Numbers>& benchmarks, double slowdown, double tolerance,
               ErrorRates rates) {
  constexpr int kRunsOfEach = 100;
  std::mt19937 random(1);  // NOLINT(cert-*): the same on every run
  const double percent = 100.0 / kRunsOfEach / static_cast<double>(benchmarks.size());
  std::map<Verdict, double> verdicts;
  double covered = 0;
  Numbers rounds;
  for (std::size_t run = 0; run < kRunsOfEach * benchmarks.size(); ++run) {
    const Numbers& means = benchmarks[run / kRunsOfEach];
    Numbers ratios;
    Verdict verdict = Verdict::inconclusive;
    while (verdict == Verdict::inconclusive && ratios.size() < kMostRounds) {
      const double base = means[random() % means.size()];
      ratios.push_back((1 + slowdown) * means[random() % means.size()] / base);
      verdict = verdict_on_ratio(Evidence::of_ratios(ratios), tolerance, rates);
    }
    const Interval shown = Evidence::of_ratios(ratios).interval();
    verdicts[verdict] += percent;
    covered += shown.low <= 1 + slowdown && 1 + slowdown <= shown.high ? percent : 0;
    rounds.push_back(static_cast<double>(ratios.size()));
  }
  fmt::print("| {:g}% | {:g}% | {:g}% | {:.2f}% | {:.2f}% | {:.2f}% | {:.1f}% | {:g} |\n",
             100 * tolerance, 100 * rates.miss, 100 * slowdown, verdicts[Verdict::same],
             verdicts[Verdict::slower] + verdicts[Verdict::faster], verdicts[Verdict::inconclusive],
             covered, median(rounds));
}

}  // namespace
}  // namespace perfrepro

int main(int count, char** arguments) try {
  using namespace perfrepro;
  if (count != 2) throw std::invalid_argument("usage: jmh_rates TIMESERIES_FOLDER");
  std::vector<Numbers> benchmarks;
  for (const auto& file : folder_entries(arguments[1]))
    benchmarks.push_back(means_of_processes(file));
  if (benchmarks.empty()) throw std::invalid_argument("the folder holds no timings");
  fmt::print("{} benchmarks\n", benchmarks.size());
  fmt::print("| Tolerance | Miss | Slowdown | same | Changed | Undecided | Covered | Rounds |\n");
  for (const double tolerance : {0.1, 0.03}) {
    for (const double times : {0, 1, 2}) print_row(benchmarks, times * tolerance, tolerance, {});
    print_row(benchmarks, tolerance, tolerance, ErrorRates::strict());
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
