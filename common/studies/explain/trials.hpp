#pragma once

#include "measure/measurer.hpp"
#include "studies/compare.hpp"
#include "studies/explain/cures.hpp"

/// Measures what might help a case. An interruption is thrown.
namespace perfrepro {

/// `trials` is how many are made in all, which share the significance level.
TriedCure try_setting(const Side& side, const std::string& case_name, const Setting& setting,
                      CompareOptions options, std::size_t trials);

/// Goes on from what the measurer already has of the two cases.
TriedCure try_known_cure(Measurer& measurer, const std::string& case_name, const KnownCure& cure,
                         const CompareOptions& options, std::size_t trials);

}  // namespace perfrepro
