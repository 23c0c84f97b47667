#include "report/reasons.hpp"

#include <fmt/format.h>

#include "judge/compare_rule.hpp"
#include "judge/growth.hpp"
#include "judge/output_rule.hpp"
#include "report/sides.hpp"
#include "report/summary.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

std::string growth_in_words(const Measurement& measurement) {
  const Measurement longest = longest_samples(measurement);
  return fmt::format(
      "its time grows from call to call: over {}, the late ones took {} as long as the early ones",
      counted(longest.calls(), "call"),
      format_ratio(longest.median_of(&Sample::time_growth).value_or(1)));
}

std::string describe_figure(const LimitResult& limit, const Measurement& measurement,
                            const Environment& loaded) {
  // The limit holds for the greater of two figures, and a reader must know when that is not the
  // usual one.
  constexpr double kClearlyMore = 1.1;
  const bool is_over_calls = measurement.figure(limit.metric, Statistic::over_calls) >
                             kClearlyMore * measurement.figure(limit.metric).value_or(0);
  const std::string figure =
      words_for(limit.metric, loaded, is_over_calls ? Statistic::over_calls : Statistic::typical);
  const std::string value = limit.format(limit.measured.estimate);
  if (limit.relative_to.empty()) return fmt::format("{} is {}", figure, value);
  return fmt::format("{} is {} that of {}", figure, value, limit.relative_to);
}

std::string reason_from(const LimitResult& limit, const Measurement& measurement,
                        const Environment& loaded) {
  const std::string figure = describe_figure(limit, measurement, loaded);
  const std::string processes = counted(limit.processes, "process");
  switch (limit.verdict) {
    case Verdict::regressed:
      if (limit.roofline_ms) {
        return fmt::format("{} in {}, over the limit of {}: that is {} this machine's roofline{}",
                           figure, processes, limit.format(limit.limit),
                           format_ratio(limit.measured.estimate / *limit.roofline_ms),
                           limit.recorded
                               ? fmt::format(", where at most {} was recorded",
                                             format_ratio(*limit.recorded / *limit.roofline_ms))
                               : "");
      }
      return fmt::format("{} in {}, over the limit of {}", figure, processes,
                         limit.format(limit.limit)) +
             (limit.recorded ? fmt::format(" and {} the recorded {}",
                                           format_ratio(limit.measured.estimate / *limit.recorded),
                                           limit.format(*limit.recorded))
                             : "");
    case Verdict::fixed:
      return fmt::format("{}, so this known slowdown does not show: {}", figure,
                         limit.known_reason);
    case Verdict::known:
      return fmt::format("{}: {}", figure, limit.known_reason);
    case Verdict::inconclusive:
      return fmt::format("{} ({} to {} in {}) against a limit of {}", figure,
                         limit.format(limit.measured.low), limit.format(limit.measured.high),
                         processes, limit.format(limit.limit));
    default:
      return {};
  }
}

std::string reason_for(const RunCase& judged, const Environment& loaded) {
  const Measurement& measurement = judged.measurement;
  switch (judged.cause) {
    case Cause::fault:
      return measurement.fault->reason;
    case Cause::not_reached:
      return "it was not reached";
    case Cause::figure_missing:
      return fmt::format("its {} has a limit but could not be measured",
                         words_for(judged.unheld->metric));
    case Cause::reference_missing:
      return fmt::format("its limit is a ratio to {}, which was not measured",
                         judged.unheld->relative_to);
    case Cause::no_threshold:
      return measurement.launch_bound() ? "it is launch-bound, so only a ratio or the roofline can "
                                          "limit it, and it has neither"
                                        : "it has no threshold on this hardware";
    case Cause::growing:
      return growth_in_words(measurement);
    case Cause::kept_waiting:
      return reason_from(judged.limits.front(), measurement, loaded) +
             ", but other processes kept it from its cores";
    case Cause::interval:
      return reason_from(judged.limits.front(), measurement, loaded);
    default:
      return {};
  }
}

std::string reason_from(const SidesFault& worst) {
  std::string cause = worst.fault.reason.empty() ? "there is no such case" : worst.fault.reason;
  if (worst.side == SidesFault::Side::both) return cause;
  return (worst.side == SidesFault::Side::base ? "on the base: " : "on the candidate: ") + cause;
}

std::string why_undecided(const ComparedCase& compared) {
  const Interval& ratio = compared.ratio.value();
  const std::string after =
      fmt::format("after {} a side",
                  counted(std::min(compared.base.samples.size(), compared.candidate.samples.size()),
                          "process"));
  if (compared.too_few_processes)
    return fmt::format("{} the ratio is about {}, but that is too few processes for an interval",
                       after, format_ratio(ratio.estimate));
  return fmt::format("{} the ratio is between {} and {}", after, format_ratio(ratio.low),
                     format_ratio(ratio.high));
}

std::string reason_for(const ComparedCase& compared, Metric metric) {
  switch (compared.cause) {
    case Cause::fault:
      return reason_from(worst_fault(compared.base, compared.candidate).value());
    case Cause::not_reached:
      return "it was not yet measured on both stacks";
    case Cause::figure_missing:
      return fmt::format("{} could not be measured", words_for(metric));
    case Cause::not_finite:
      if (compared.base.notes.is_command) {
        const bool of_candidate = output_gone_bad(compared.base, compared.candidate).has_value();
        return fmt::format("on the {}: its {} become NaN or infinite, and the {}'s do not",
                           of_candidate ? "candidate" : "base",
                           compared.base.outputs.at(0).tensors.at(0).shape,
                           of_candidate ? "base" : "candidate");
      }
      if (const auto output = output_gone_bad(compared.base, compared.candidate))
        return fmt::format(
            "on the candidate: output {} holds NaN or infinity, and the base's does not", *output);
      return fmt::format(
          "on the base: output {} holds NaN or infinity, and the candidate's does not",
          output_gone_bad(compared.candidate, compared.base).value());
    case Cause::growing:
      return "on the candidate: " + growth_in_words(compared.candidate);
    default:
      return compared.verdict == Verdict::inconclusive && compared.ratio ? why_undecided(compared)
                                                                         : "";
  }
}

/// Two implementations may fairly differ, but a reader must know whether they did the same work.
void note_outputs_of_two_workloads(ComparedCase& compared) {
  if (!compared.ratio || compared.base.extent() != Extent::own_case) return;
  if (!compared.different_values.empty()) {
    add_once(compared.notes, "the two return different values, so they may not do the same work: " +
                                 compared.different_values);
  } else if (!change_in_outputs(compared.base, compared.candidate)) {
    add_once(compared.notes, std::string("their outputs could not be compared, so nothing shows "
                                         "that the two do the same work"));
  }
}

}  // namespace

std::string describe_change(const OutputChange& change, const Outputs& base,
                            const Outputs& candidate) {
  switch (change.kind) {
    case OutputChange::Kind::count:
      return fmt::format("it returns {} in place of {}",
                         counted(candidate.tensors.size(), "tensor"), base.tensors.size());
    case OutputChange::Kind::shape:
      return fmt::format("output {} has the shape {} in place of {}", change.index,
                         candidate.tensors.at(change.index).shape,
                         base.tensors.at(change.index).shape);
    case OutputChange::Kind::not_finite:
      return fmt::format("output {} holds NaN or infinity on one side only", change.index);
    case OutputChange::Kind::values:
      if (const std::string& name = base.tensors.at(change.index).shape; !starts_with(name, "["))
        return fmt::format("its first {} differ by {:.0f}%", name, 100 * change.its_distance);
      return fmt::format("output {} differs by {:.0f}%", change.index, 100 * change.its_distance);
    case OutputChange::Kind::none:
      break;
  }
  return {};
}

void put_into_words(RunResult& result) {
  for (auto& judged : result.cases) {
    if (judged.reason.empty()) judged.reason = reason_for(judged, result.measured.environment);
  }
  result.summary = summarize(result);
}

void put_into_words(Comparison& comparison) {
  for (auto& compared : comparison.cases) {
    if (compared.reason.empty()) compared.reason = reason_for(compared, comparison.metric);
    if (compared.is_for_equal_work) {
      const CaseNotes& before = compared.base.notes;
      add_once(compared.notes, fmt::format("the {} differ, {} on the base and {} on the candidate, "
                                           "so the ratio is for equal work",
                                           before.items_name, format_count(before.items),
                                           format_count(compared.candidate.notes.items)));
    } else if (comparison.metric == Metric::wall && is_change(compared.verdict)) {
      if (const auto phases = difference_by_phase(compared); !phases.empty())
        add_once(compared.notes, phases);
    }
    if (const auto& device = compared.device) {
      add_once(compared.notes,
               fmt::format("it is bound by the host, so its wall time is judged at {:g}%; at {:g}% "
                           "its device time is {} ({} to {})",
                           100 * default_tolerance(/*on_gpu=*/false), 100 * comparison.tolerance,
                           name_of(device->verdict), format_ratio(device->ratio.low),
                           format_ratio(device->ratio.high)));
    }
    for (const Metric metric : compared.other_changes) {
      add_once(
          compared.notes,
          fmt::format("{} went from {} to {}", words_for(metric, comparison.candidate.environment),
                      format_figure(metric, *compared.base.figure(metric)),
                      format_figure(metric, *compared.candidate.figure(metric))));
    }
    if (compared.output_change.kind != OutputChange::Kind::none)
      compared.different_values = describe_change(
          compared.output_change, compared.base.outputs.at(0), compared.candidate.outputs.at(0));
    if (comparison.workloads) note_outputs_of_two_workloads(compared);
  }
  if (!comparison.side_by_side) {
    add_once(
        comparison.notes,
        std::string("these runs were not measured side by side: whatever changed on the machine "
                    "between them is in the ratio, and the interval does not cover it"));
  }
  comparison.summary = summarize(comparison);
}

}  // namespace perfrepro
