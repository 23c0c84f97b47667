#include "judge/trends.hpp"

#include "judge/compare_rule.hpp"

namespace perfrepro {

std::vector<Trend> find_trends(const std::vector<CaseHistory>& histories, Metric metric) {
  std::vector<Trend> trends;
  const CaseHistory* previous = nullptr;
  for (const auto& history : histories) {
    Trend& trend = trends.emplace_back();
    if (history.runs.empty()) continue;
    const double tolerance = default_tolerance(history.on_gpu);
    // Runs of the first release have only the typical call, and a mean is not to be held against
    // it.
    const bool has_means = std::all_of(history.runs.begin(), history.runs.end(),
                                       [](const auto* run) { return run->has_means(); });
    const Statistic statistic = has_means ? Statistic::over_calls : Statistic::typical;
    std::vector<Numbers> runs;
    runs.reserve(history.runs.size());
    for (const Measurement* run : history.runs) runs.push_back(run->values(metric, statistic));
    trend.moves = find_change_points(runs, tolerance);
    if (previous != nullptr && previous->hardware == history.hardware) {
      const ComparedCase step = compare_case(*previous->runs.back(), *history.runs.back(),
                                             {metric, tolerance, histories.size()});
      if (is_change(step.verdict)) trend.step_from_previous = step.ratio;
    }
    previous = &history;
  }
  return trends;
}

}  // namespace perfrepro
