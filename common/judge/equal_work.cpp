#include "judge/equal_work.hpp"

#include <cmath>

namespace perfrepro {
namespace {

bool is_of_a_cycle(const Measurement& measurement) {
  return measurement.notes.job && measurement.notes.job->is_cycle;
}

Measurement scaled_work(Measurement measurement, double factor, bool keeps_one_offs) {
  for (Sample& sample : measurement.samples) {
    double once = 0;
    for (const Phase& phase : sample.phases)
      once += phase.name == "start_up" || phase.name == "compiling" ? phase.ms : 0;
    for (auto* figures : {&sample.figures, &sample.means}) {
      for (auto& [metric, value] : *figures) {
        if (metric == Metric::device) value *= factor;
        if (metric == Metric::wall) value = (value - once) * factor + (keeps_one_offs ? once : 0);
      }
    }
  }
  return measurement;
}

}  // namespace

std::optional<std::pair<Measurement, Measurement>> for_equal_work(const Measurement& base,
                                                                  const Measurement& candidate) {
  // Batches that are filled by length differ by less from one stretch of steps to another.
  constexpr double kClearlyMore = 1.2;
  const CaseNotes& before = base.notes;
  const CaseNotes& after = candidate.notes;
  if (!before.is_command || !after.is_command || before.items <= 0 || after.items <= 0)
    return std::nullopt;
  const double factor = before.items / after.items;
  const bool are_alike = is_of_a_cycle(base) == is_of_a_cycle(candidate);
  // A cycle is only as long as it was found to be, so any difference in it is one of work.
  const bool has_cycle = is_of_a_cycle(base) || is_of_a_cycle(candidate);
  const bool differ = has_cycle ? factor != 1 : std::abs(std::log(factor)) > std::log(kClearlyMore);
  if (before.items_name != after.items_name || !differ) return std::nullopt;
  return std::pair(scaled_work(base, 1, are_alike), scaled_work(candidate, factor, are_alike));
}

}  // namespace perfrepro
