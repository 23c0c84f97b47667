#include "model/call_series.hpp"

namespace perfrepro {

Numbers thinned_calls(const Numbers& calls_ms) {
  if (calls_ms.size() <= kMostKeptCalls) return calls_ms;
  constexpr std::size_t kRuns = kMostKeptCalls / 2;
  const auto start_of = [&](std::size_t run) {
    return calls_ms.begin() + static_cast<std::ptrdiff_t>(run * calls_ms.size() / kRuns);
  };
  Numbers kept;
  for (std::size_t run = 0; run < kRuns; ++run) {
    const auto [shortest, longest] = std::minmax_element(start_of(run), start_of(run + 1));
    kept += {*std::min(shortest, longest), *std::max(shortest, longest)};
  }
  return kept;
}

bool keeps_calls(const Measurement& measurement, const Sample& next) {
  const auto& earlier = measurement.samples;
  const auto alike = count_if(
      earlier, [&](const Sample& sample) { return sample.calls_asked == next.calls_asked; });
  return measurement.extent() != Extent::piece && alike < 2;
}

void drop_steady_calls(RunResult& result) {
  constexpr double kSteady = 1.1;
  for (auto& judged : result.cases) {
    Measurement& measurement = judged.measurement;
    const bool is_within_limits = judged.verdict == Verdict::pass ||
                                  judged.verdict == Verdict::known ||
                                  judged.verdict == Verdict::fixed;
    const bool stalls = measurement.figure(Metric::wall, Statistic::over_calls) >
                        kSteady * measurement.figure(Metric::wall).value_or(0);
    if (!is_within_limits || stalls || !measurement.phases().empty()) continue;
    for (auto& sample : measurement.samples) sample.calls_ms.clear();
  }
}

}  // namespace perfrepro
