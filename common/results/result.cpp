#include "results/result.hpp"

#include "support/units.hpp"

namespace perfrepro {

std::string LimitResult::format(double value) const {
  return relative_to.empty() ? format_figure(metric, value) : format_number(value) + "x";
}

std::vector<Measurement> RunResult::measurements() const {
  std::vector<Measurement> all;
  for (const auto& judged : cases) all.push_back(judged.measurement);
  return all;
}

const ComparedCase* most_changed(const Comparison& comparison, Verdict verdict) {
  const auto rank = [&](const ComparedCase& compared) {
    const double ratio = compared.ratio->estimate;
    return std::pair(compared.base.is_sum, verdict == Verdict::slower ? ratio : 1 / ratio);
  };
  const ComparedCase* most = nullptr;
  for (const auto& compared : comparison.cases) {
    if (compared.verdict != verdict || !compared.ratio) continue;
    if (most == nullptr || rank(*most) < rank(compared)) most = &compared;
  }
  return most;
}

}  // namespace perfrepro
