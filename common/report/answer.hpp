#pragma once

#include <string>

#include "report/overview.hpp"

namespace perfrepro {

/// What all the results of a report come to. It holds no private text.
struct Answer {
  /// `slower` if something failed, `same` if all is well, and otherwise `inconclusive`.
  Verdict verdict = Verdict::inconclusive;
  std::string sentence;
  /// What else a decision needs, such as what a bisection found.
  Strings details = {};
};

/// `labels` has the name to show for each column.
Answer answer_of(const Overview& overview, const Strings& labels);

/// A result's summary with labels in place of its stacks' texts, and no private text.
std::string with_labels(std::string summary, const Overview& overview, const Strings& labels);

}  // namespace perfrepro
