#pragma once

#include <string>

#include "judge/recording.hpp"
#include "model/result.hpp"
#include "report/document.hpp"

/// Results as text for a terminal. None ends with the summary: the command prints that last.
namespace perfrepro {

std::string describe(const RunResult& result, Detail detail = Detail::full);
/// What follows a RunTable: the reasons, the gravest first, and then the warnings.
std::string notes_below_table(const RunResult& result, bool is_short);
std::string describe(const Comparison& comparison, Detail detail = Detail::full);
std::string describe(const std::vector<LimitChange>& changes);

// Wording that the other views share.

Block sides_block(const MeasuredStack& base, const MeasuredStack& candidate,
                  const std::pair<ComparedWorkload, ComparedWorkload>& workloads = {});
Strings comparison_headings(const Comparison& comparison);
Strings comparison_row(const Comparison& comparison, const ComparedCase& compared);

/// How many calls each process timed, which is how rare a stall it could have seen.
std::string calls_cell(const Measurement& measurement);
std::string interval_cell(const Interval& ratio);
std::string interval_cell(const ComparedCase& compared);
/// "1.50x (1.40x to 1.60x)".
std::string ratio_cell(const Interval& ratio);
std::string notes_cell(const Measurement& measurement);
/// A figure of a measurement with its unit, or "-".
std::string figure_cell(const Measurement& measurement, Metric metric,
                        Statistic statistic = Statistic::typical);
/// The figure of one side that a comparison's ratio is of.
std::string figure_cell(const ComparedCase& compared, const Measurement& side, Metric metric);

}  // namespace perfrepro
