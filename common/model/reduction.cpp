#include "model/reduction.hpp"

namespace perfrepro {

const Finding* ReducedRepro::blamed() const {
  return bisection && !bisection->first_bad.empty() ? &bisection->findings.at(0) : nullptr;
}

double Reduction::share() const {
  return sum_of(repros, [](const auto& repro) { return repro.share; });
}

std::optional<Comparison> Reduction::check_on(const Strings& pair) const {
  for (const auto& repro : repros) {
    if (repro.check && pair == Strings{repro.check->base.stack, repro.check->candidate.stack})
      return repro.check;
  }
  return std::nullopt;
}

}  // namespace perfrepro
