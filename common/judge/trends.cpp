#include "judge/trends.hpp"

#include <cmath>

namespace perfrepro {

std::vector<ChangeStatus> statuses_of(const std::vector<ChangePoint>& changes,
                                      std::optional<std::size_t> accepted, double smallest) {
  const double least = std::log1p(smallest);
  // What is left of each slowdown. A gain goes first to one of its own size, and else to the
  // latest.
  Numbers left;
  for (const auto& change : changes) {
    double gain = -std::log(change.ratio);
    const auto alike = std::find_if(left.rbegin(), left.rend(), [&](double size) {
      return size > 0 && std::abs(size - gain) < least;
    });
    if (gain > 0 && alike != left.rend()) *alike = gain = 0;
    for (auto size = left.rbegin(); gain > 0 && size != left.rend(); ++size) {
      const double taken = std::min(gain, *size);
      *size -= taken;
      gain -= taken;
    }
    left.push_back(std::max(std::log(change.ratio), 0.0));
  }
  std::vector<ChangeStatus> statuses;
  for (std::size_t index = 0; index < changes.size(); ++index) {
    const ChangePoint& change = changes[index];
    const bool was_seen = accepted && *accepted >= change.first_bad;
    const double share_since =
        was_seen ? static_cast<double>(change.end - std::min(change.end, *accepted)) /
                       static_cast<double>(change.end - change.last_good)
                 : 1;
    statuses.push_back(change.ratio < 1                               ? ChangeStatus::faster
                       : left[index] < least                          ? ChangeStatus::recovered
                       : share_since * std::log(change.ratio) < least ? ChangeStatus::accepted
                                                                      : ChangeStatus::unanswered);
  }
  return statuses;
}

}  // namespace perfrepro
