#include "judge/baselines.hpp"

namespace perfrepro {

BaselineDoubt doubt_as_baseline(const RunCase& judged, Metric metric) {
  constexpr double kMostSpread = 2;
  if (judged.verdict == Verdict::regressed || judged.verdict == Verdict::inconclusive)
    return BaselineDoubt::over_a_limit;
  if (metric == Metric::memory) return BaselineDoubt::none;
  if (judged.measurement.was_disturbed()) return BaselineDoubt::disturbed;
  // One slow process is outvoted. One fast process shows that the others were held back.
  const Numbers values = judged.measurement.values(metric, Statistic::greater);
  const bool is_steady = values.empty() || metric == Metric::first_call ||
                         median(values) <= kMostSpread * quartiles(values).low;
  return is_steady ? BaselineDoubt::none : BaselineDoubt::unsteady;
}

bool is_loose(const LimitResult& limit) {
  if (!limit.recorded || limit.verdict != Verdict::pass || limit.roofline_ms ||
      !limit.relative_to.empty())
    return false;
  // One margin is for drift in either direction, so only twice that shows a lasting change.
  const double margin = limit.limit / *limit.recorded;
  return limit.measured.estimate * std::max(margin * margin, 1.25) < *limit.recorded;
}

}  // namespace perfrepro
