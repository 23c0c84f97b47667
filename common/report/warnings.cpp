#include "report/warnings.hpp"

#include <fmt/format.h>

#include <cmath>

#include "judge/baselines.hpp"
#include "judge/growth.hpp"
#include "model/files/threshold_store.hpp"
#include "report/sides.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

/// What its typical call does not tell. `side` is "on the base, " or the like, or empty.
void add_uneven_calls(const Measurement& measurement, const std::string& side, Strings& warnings) {
  constexpr double kWorthSaying = 1.25;
  const auto typical = measurement.figure(Metric::wall);
  const auto mean = measurement.figure(Metric::wall, Statistic::over_calls);
  if (!typical || measurement.extent() == Extent::piece) return;
  if (const auto longest = measurement.median_of(&Sample::longest_ms);
      longest && *mean > kWorthSaying * *typical) {
    warnings.push_back(fmt::format(
        "{}some calls stall: the typical call takes {}, the mean is {} and the longest takes {}",
        side, format_milliseconds(*typical), format_milliseconds(*mean),
        format_milliseconds(*longest)));
  }
  if (const auto growth = time_growth(longest_samples(measurement)); growth > kWorthSaying)
    warnings.push_back(fmt::format("{}the time grows: late calls take {} as long as early ones",
                                   side, format_ratio(*growth)));
  if (const auto leak = measurement.in_most_processes(&Sample::memory_growth_mib))
    warnings.push_back(fmt::format("{}memory grows by {} a call", side, format_mebibytes(*leak)));
  if (const auto once = measurement.in_most_processes(&Sample::one_off_ms)) {
    warnings.push_back(fmt::format(
        "{}the warm-up after the first call has a one-off cost of {}, which is not counted", side,
        format_milliseconds(*once)));
  }
}

/// No reference tells, but a result that is all NaN is seldom meant, and often fast.
void add_bad_values(const Measurement& measurement, Strings& warnings) {
  if (measurement.outputs.empty() || measurement.extent() == Extent::piece) return;
  for (const auto& tensor : measurement.outputs.front().tensors) {
    const auto& values = tensor.values;
    if (!values.empty() && all_of(values, [](double value) { return std::isnan(value); }))
      return add_once(warnings, std::string("an output holds nothing but NaN or infinity"));
  }
}

void add_doubts_about(const Measurement& measurement, Strings& warnings) {
  for (const auto& sign : measurement.disturbances()) add_once(warnings, "disturbed: " + sign);
  const auto& check = measurement.check;
  if (check && check->reference.empty() && !check->reason.empty() &&
      !check->is_compared_across_stacks)
    add_once(warnings, "the result has no reference: " + check->reason);
}

/// What a limit that was passed does not tell.
void add_doubts_about_limits(const RunCase& judged, Strings& warnings) {
  constexpr double kUnusuallyFar = 2;
  for (const auto& limit : judged.limits) {
    if (is_loose(limit)) {
      warnings.push_back(
          fmt::format("it is {} under the recorded {}, so its limit of {} was loose{}",
                      format_ratio(*limit.recorded / limit.measured.estimate),
                      limit.format(*limit.recorded), limit.format(limit.limit),
                      limit.source == kLocalBaseline ? "" : "; `perfrepro record` tightens it"));
    }
    if (limit.roofline_ms && limit.recorded && limit.verdict == Verdict::pass &&
        limit.measured.low > kUnusuallyFar * *limit.recorded &&
        !judged.measurement.was_disturbed()) {
      warnings.push_back(
          fmt::format("it is {} as far from the roofline as on any recorded machine, so it may "
                      "already be slow; "
                      "`perfrepro compare` with an earlier stack tells",
                      format_ratio(limit.measured.estimate / *limit.recorded)));
    }
  }
}

Strings as_notes(const Strings& notes) {
  return mapped(notes, [](const auto& note) { return "note: " + note; });
}

bool any_mentions(const Strings& lines, const std::string& words) {
  return any_of(lines, [&](const auto& line) { return includes(line, words); });
}

}  // namespace

Strings warnings_about(const RunCase& judged) {
  Strings warnings;
  add_uneven_calls(judged.measurement, "", warnings);
  add_bad_values(judged.measurement, warnings);
  add_doubts_about(judged.measurement, warnings);
  add_doubts_about_limits(judged, warnings);
  return warnings;
}

Strings warnings_about(const ComparedCase& compared, Detail detail) {
  Strings warnings =
      (detail == Detail::full ? remarks_of_sides(compared) : Strings{}) + compared.notes;
  if (!compared.different_values.empty() && compared.verdict != Verdict::wrong &&
      !any_mentions(warnings, compared.different_values))
    warnings.push_back("the two stacks return different values: " + compared.different_values);
  add_uneven_calls(compared.base, "on the base, ", warnings);
  add_uneven_calls(compared.candidate, "on the candidate, ", warnings);
  if (compared.verdict != Verdict::wrong) add_bad_values(compared.candidate, warnings);
  add_doubts_about(compared.base, warnings);
  add_doubts_about(compared.candidate, warnings);
  return warnings;
}

Strings warnings_about(const RunResult& result) { return as_notes(result.notes); }

Strings warnings_about(const Comparison& comparison) {
  Strings warnings = as_notes(comparison.notes);
  Strings unexpected;
  for (const auto& difference : comparison.differences) {
    if (difference.unexpected) unexpected.push_back(difference.key);
  }
  const bool both_loaded =
      !comparison.base.environment.facts.empty() && !comparison.candidate.environment.facts.empty();
  if (both_loaded && !unexpected.empty()) {
    warnings.push_back(
        "warning: more than the versions differs, and may be the cause of a change: " +
        join(unexpected, ", "));
  }
  if (!comparison.side_by_side && !any_mentions(warnings, "side by side")) {
    warnings.emplace_back(
        "warning: the stacks were not measured side by side, so the machine may have changed "
        "between them");
  }
  return warnings;
}

void Remarks::add(const std::string& case_name, const Strings& remarks) {
  for (const auto& remark : remarks) {
    add_once(order_, remark);
    add_once(names_[remark], case_name);
  }
}

Strings Remarks::lines() const {
  Strings lines;
  for (const auto& remark : order_) {
    const Strings& names = names_.at(remark);
    const std::string subject =
        names.size() <= 2
            ? join(names, " and ")
            : fmt::format("{} and {}", names[0], counted(names.size() - 1, "other case"));
    lines.push_back(fmt::format("{}: {}", subject, remark));
  }
  return lines;
}

}  // namespace perfrepro
