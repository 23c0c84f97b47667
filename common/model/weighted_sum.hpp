#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/measurement.hpp"

/// A case that is not timed but added up from other cases, as a replay's `total` is from its ops.
/// Every function here also takes ordinary cases, so that callers need not tell them apart.
namespace perfrepro {

Measurement blank_measurement(const std::string& name, const std::optional<WeightedSum>& sum);

/// Each part's figures times its count, for each round that measured them all. Cases that are no
/// parts of it, or that have a fault, are not in it.
Measurement weighted_sum(const std::string& name, const std::vector<Measurement>& parts);

/// The cases that must be timed to give figures for these.
Strings cases_behind(const Strings& names, const std::vector<Measurement>& all);

/// The same for one case, each with how often it counts. Cases with a fault are left out.
std::map<std::string, double> weights_behind(const std::string& name,
                                             const std::vector<Measurement>& all);

/// Adds up again each sum among `names`.
void update_sums(const Strings& names, std::vector<Measurement>& all);

/// Adds each sum up again from the parts that ran on both sides, which are in the same order.
void sum_shared_parts(std::vector<Measurement>& base, std::vector<Measurement>& candidate);

}  // namespace perfrepro
