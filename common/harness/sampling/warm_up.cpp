#include "harness/sampling/warm_up.hpp"

#include <numeric>

#include "support/ranges.hpp"

namespace perfrepro {

WarmUpFinding find_warm_up(const Numbers& call_ms, std::size_t earlier) {
  // A call is slow if it takes this many times a late call, and is of a kind with the longest.
  constexpr double kSlowTimes = 2;
  constexpr double kShareOfLongest = 0.25;
  // Slow calls that add less than this to the total change no verdict.
  constexpr double kShareThatMatters = 0.05;
  if (call_ms.size() < 2) return {};
  const double late = median(
      Numbers(call_ms.begin() + static_cast<std::ptrdiff_t>(call_ms.size() / 2), call_ms.end()));
  const double longest = max_of(call_ms);
  const double slow = std::max(kSlowTimes * late, late + kShareOfLongest * (longest - late));
  double excess = 0;
  std::size_t count = 0;
  std::size_t end = 0;
  for (std::size_t index = 0; index < call_ms.size(); ++index) {
    if (call_ms[index] <= slow) continue;
    excess += call_ms[index] - late;
    ++count;
    end = index + 1;
  }
  if (excess <= kShareThatMatters * std::accumulate(call_ms.begin(), call_ms.end(), 0.0)) return {};
  const std::size_t enough = end + 2 * (earlier + end);
  if (call_ms.size() >= enough) return {end, 0};
  // Several slow calls with quick ones between them have come back already.
  const bool may_be_warm_up = count == 1 || 2 * count > end || 3 * end <= call_ms.size();
  return {0, may_be_warm_up ? enough : 0};
}

}  // namespace perfrepro
