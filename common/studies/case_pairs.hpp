#pragma once

#include "measure/sampler.hpp"

/// Which case of one workload is held against which of another.
namespace perfrepro {

struct CasePairs {
  /// The base's name for each pair, and the candidate's.
  std::vector<std::pair<std::string, std::string>> names;
  /// The cases that have no partner.
  Strings only_on_base = {};
  Strings only_on_candidate = {};
};

/// Two single cases are a pair whatever their names. Other cases pair by their names within their
/// workloads. A subject that cannot run stands against each case of the other.
CasePairs pair_cases(const Subject& base, const Subject& candidate);

/// The base, asked for the paired cases alone.
Side paired_base(Side base, const CasePairs& pairs);

/// The candidate with its paired cases under the base's names and in their order, since the loop
/// and the rules match the two sides by name.
Side paired_candidate(Side candidate, const CasePairs& pairs);

}  // namespace perfrepro
