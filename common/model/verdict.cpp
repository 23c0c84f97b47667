#include "model/verdict.hpp"

#include <array>

namespace perfrepro {

const Strings& names_of(Verdict /*any*/) {
  static const Strings names = {"same",         "slower", "faster", "pass",
                                "regressed",    "known",  "fixed",  "unchecked",
                                "inconclusive", "wrong",  "error",  "skipped"};
  return names;
}

int severity_of(Verdict verdict) {
  constexpr std::array<Verdict, 12> kRising = {
      Verdict::skipped,   Verdict::same,   Verdict::pass,      Verdict::faster,
      Verdict::unchecked, Verdict::fixed,  Verdict::known,     Verdict::inconclusive,
      Verdict::error,     Verdict::slower, Verdict::regressed, Verdict::wrong};
  return static_cast<int>(std::find(kRising.begin(), kRising.end(), verdict) - kRising.begin());
}

int exit_status(const std::vector<Verdict>& verdicts, bool strict) {
  const auto has = [&](Verdict verdict) { return contains(verdicts, verdict); };
  if (has(Verdict::slower) || has(Verdict::regressed) || has(Verdict::wrong)) return kExitFailed;
  if (strict && (has(Verdict::inconclusive) || has(Verdict::unchecked))) return kExitFailed;
  if (has(Verdict::error)) return kExitCannotMeasure;
  const bool all_skipped =
      all_of(verdicts, [](Verdict verdict) { return verdict == Verdict::skipped; });
  if (!all_skipped) return 0;
  return strict ? kExitFailed : kExitSkipped;
}

}  // namespace perfrepro
