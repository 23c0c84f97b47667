#include "studies/turns.hpp"

#include <cmath>

namespace perfrepro {
namespace {

/// The standard error of the median, from the median deviation as if the values were normal.
double error_of_median(Numbers values) {
  constexpr double kErrorPerDeviation = 1.4826 * 1.2533;
  const double middle = median(values);
  for (double& value : values) value = std::abs(value - middle);
  return kErrorPerDeviation * median(values) / std::sqrt(static_cast<double>(values.size()));
}

}  // namespace

double next_stretch(const Round& last, const std::vector<ComparedCase>& cases, double tolerance) {
  // Shared among the cases: sampling this long takes about twice what starting the processes does.
  constexpr double kMostStretch = 4;
  constexpr double kErrorsInTolerance = 8;
  double worst = 0;
  for (const auto& compared : cases) {
    if (!contains(last.cases, compared.name()) || !compared.ratio) continue;
    const Numbers by_turn =
        log_ratios_by_turn(compared.candidate.samples.back(), compared.base.samples.back());
    if (!by_turn.empty()) worst = std::max(worst, error_of_median(by_turn));
  }
  if (worst == 0) return 1;
  const double wanted = last.stretch * std::pow(worst * kErrorsInTolerance / tolerance, 2);
  return std::max(1.0, std::min(wanted, kMostStretch / static_cast<double>(last.cases.size())));
}

bool is_behind(const Place& first, const Place& second) {
  if (first.cases_left.empty() || second.cases_left.empty()) return !first.cases_left.empty();
  const std::string& own = first.cases_left.front();
  const std::string& other = second.cases_left.front();
  if (own == other) return first.step < second.step;
  return contains(first.cases_left, other);
}

void measure_in_turns(Measurer& first, Measurer& second, const Round& round, Device device,
                      std::mt19937& random) {
  first.begin_round(round);
  second.begin_round(round);
  while (first.is_in_round() && second.is_in_round()) {
    // Two checks at once would fight over a CPU's cores.
    if (device.is_gpu() && first.place().cases_left.empty() && second.place().cases_left.empty()) {
      second.go_ahead();
      first.take_turn();
      second.take_turn();
      continue;
    }
    const bool first_is_behind = is_behind(first.place(), second.place());
    const bool is_tie = first_is_behind == is_behind(second.place(), first.place());
    ((is_tie ? random() % 2 == 0 : first_is_behind) ? first : second).take_turn();
  }
  for (Measurer* side : {&first, &second}) {
    while (side->is_in_round()) side->take_turn();
  }
}

}  // namespace perfrepro
