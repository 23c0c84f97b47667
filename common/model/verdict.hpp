#pragma once

#include <vector>

#include "support/text.hpp"

namespace perfrepro {

enum class Verdict {
  same,
  slower,
  faster,
  pass,
  regressed,
  known,
  fixed,
  unchecked,
  inconclusive,
  wrong,
  error,
  skipped
};

const Strings& names_of(Verdict any);

/// Orders verdicts by how much attention they need; a view shows the highest first.
int severity_of(Verdict verdict);

constexpr int kExitFailed = 1;
constexpr int kExitBadInput = 2;
constexpr int kExitCannotMeasure = 3;
constexpr int kExitSkipped = 77;
constexpr int kExitInterrupted = 130;

int exit_status(const std::vector<Verdict>& verdicts, bool strict);

inline bool is_change(Verdict verdict) {
  return verdict == Verdict::slower || verdict == Verdict::faster;
}

}  // namespace perfrepro
