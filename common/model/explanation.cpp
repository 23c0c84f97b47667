#include "model/explanation.hpp"

namespace perfrepro {

void Explanation::add(const TriedCure& tried) {
  (tried.verdict == Verdict::faster ? cures : no_help).push_back(tried);
  sort_by(cures,
          [](const auto& left) { return std::pair(left.is_for_snippet, left.ratio->estimate); });
}

}  // namespace perfrepro
