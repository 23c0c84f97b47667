#pragma once

#include "studies/explain/profiles.hpp"

/// Turns profiles into the lists of an explanation. Each vector has one item for each side.
namespace perfrepro {

/// Fills in its ops, functions, compile, diagnoses, changed defaults and lead. Returns the op that
/// a snippet could show, if ops lead.
std::optional<ProfiledOp> add_findings(Explanation& explanation,
                                       const std::vector<SideProfile>& profiles,
                                       const std::vector<Measurement>& measured, Metric metric,
                                       bool got_slower);

/// What the workload ran with: the stack's settings, and over them the case's own.
StringMap settings_in_force(const Environment& loaded, const Measurement& measured);

}  // namespace perfrepro
