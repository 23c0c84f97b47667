#include "model/explanation.hpp"

namespace perfrepro {

void Explanation::add(const TriedCure& tried) {
  (tried.verdict == Verdict::faster ? cures : no_help).push_back(tried);
  std::stable_sort(cures.begin(), cures.end(), [](const auto& left, const auto& right) {
    return std::pair(left.is_for_snippet, left.ratio->estimate) <
           std::pair(right.is_for_snippet, right.ratio->estimate);
  });
}

}  // namespace perfrepro
