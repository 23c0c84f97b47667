#include "model/explanation.hpp"

namespace perfrepro {

void Explanation::add(const TriedCure& tried) {
  (tried.verdict == Verdict::faster ? cures : no_help).push_back(tried);
  sort_by(cures,
          [](const auto& item) { return std::pair(item.is_for_snippet, item.ratio->estimate); });
}

}  // namespace perfrepro
