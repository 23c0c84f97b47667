#pragma once

#include "measure/measurer.hpp"
#include "studies/compare.hpp"
#include "studies/explain/cures.hpp"

/// Measures what might help a case. An interruption is thrown.
namespace perfrepro {

/// The setting that makes torch.compile do nothing.
constexpr const char* kCompilerSwitch = "dynamo.disable";

std::string name_of_cure(const std::vector<Setting>& settings);

/// `trials` is how many are made in all, which share the rate of false alarms.
TriedCure try_settings(const Side& side, const std::string& case_name,
                       const std::vector<Setting>& settings, CompareOptions options,
                       std::size_t trials);

/// Tries them together, and if that helps halves them until one is left that helps by itself.
TriedCure try_and_narrow(const Side& side, const std::string& case_name,
                         std::vector<Setting> settings, const CompareOptions& options,
                         std::size_t trials);

/// Another snippet that does the same work, against the first.
TriedCure try_other_snippet(const Side& snippet, const Side& other, CompareOptions options);

/// Sets the eager times and their ratio, from as few processes as give an interval.
void compare_eagerly(Compilation& compile, std::vector<Side> sides, const std::string& case_name,
                     CompareOptions options);

/// Goes on from what the measurer already has of the two cases.
TriedCure try_known_cure(Measurer& measurer, const std::string& case_name, const KnownCure& cure,
                         const CompareOptions& options, std::size_t trials);

}  // namespace perfrepro
