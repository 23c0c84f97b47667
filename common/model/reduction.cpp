#include "model/reduction.hpp"

namespace perfrepro {

const Finding* ReducedRepro::blamed() const {
  return bisection && !bisection->first_bad.empty() ? &bisection->findings.at(0) : nullptr;
}

double Reduction::share() const {
  double sum = 0;
  for (const auto& repro : repros) sum += repro.share;
  return sum;
}

std::optional<Comparison> Reduction::check_on(const Strings& pair) const {
  for (const auto& repro : repros) {
    if (repro.check && pair == Strings{repro.check->base.stack, repro.check->candidate.stack})
      return repro.check;
  }
  return std::nullopt;
}

}  // namespace perfrepro
