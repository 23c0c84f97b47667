#include "studies/bisect/suspects.hpp"

#include "ops/python/blame.hpp"
#include "studies/explain/profiles.hpp"

namespace perfrepro {

Suspects suspects_in(const ComparedCase& compared, const std::vector<Side>& sides,
                     const CompareOptions& options) {
  // The two sides may be profiled for different numbers of calls.
  constexpr double kMoreOften = 1.5;
  Suspects suspects;
  if (!sides.at(1).sampler || !sides[1].sampler->runs_python() || options.metric == Metric::memory)
    return suspects;
  const auto profiles =
      take_profiles(sides, {compared.base, compared.candidate}, {{compared.name(), 1}}, options);
  if (profiles[0].functions.empty()) return suspects;
  for (const auto& function : blame_functions(profiles[0].functions, profiles[1].functions, {})) {
    if (function.package.empty()) continue;
    Suspect& suspect = suspects[kPackagePrefix + package_name(function.distribution.empty()
                                                                  ? function.package
                                                                  : function.distribution)];
    suspect.share += function.share;
    if (function.is_rewritten || function.calls > kMoreOften * function.base_calls.value_or(0))
      suspect.share_in_changed_code += function.share;
  }
  return suspects;
}

}  // namespace perfrepro
