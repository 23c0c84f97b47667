#include "judge/limit_rule.hpp"

#include <fmt/format.h>

#include "judge/intervals.hpp"
#include "model/stack_text.hpp"
#include "support/units.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

struct Finding {
  Verdict verdict;
  std::string reason;
};

std::string describe_figure(const LimitResult& result) {
  const std::string figure = result.format(result.measured.estimate);
  if (result.relative_to.empty()) return fmt::format("{} is {}", words_for(result.metric), figure);
  return fmt::format("{} is {} that of {}", words_for(result.metric), figure, result.relative_to);
}

std::string describe_regression(const LimitResult& result, std::size_t processes) {
  std::string text = fmt::format("{} in {}, over the limit of {}", describe_figure(result),
                                 counted(processes, "process"), result.format(result.limit));
  if (result.recorded) {
    text += fmt::format(" and {} the recorded {}",
                        format_ratio(result.measured.estimate / *result.recorded),
                        result.format(*result.recorded));
  }
  return text;
}

Finding hold_to_limit(const Numbers& values, const Threshold& threshold, const LimitRule& rule,
                      LimitResult& result) {
  auto known = threshold.known;
  if (rule.margin && result.recorded) result.limit = *result.recorded * (1 + *rule.margin);
  for (const auto& exception : threshold.exceptions) {
    if (!stack_matches(exception.stack, rule.stack)) continue;
    known = {known ? known->fixed_below : result.limit, exception.reason};
    result.limit = exception.limit;
    break;
  }

  if (values.size() >= kFewestProcesses) {
    if (confirmed_lower_bound(values, rule.questions) > result.limit) {
      return {Verdict::regressed, describe_regression(result, values.size())};
    }
    if (known && result.measured.high <= known->fixed_below) {
      return {Verdict::fixed, fmt::format("{}, so this known slowdown does not show: {}",
                                          describe_figure(result), known->reason)};
    }
    if (result.measured.high <= result.limit) {
      if (!known) return {Verdict::pass, ""};
      return {Verdict::known, fmt::format("{}: {}", describe_figure(result), known->reason)};
    }
  }
  return {Verdict::inconclusive,
          fmt::format("{} ({} to {} in {}) against a limit of {}", describe_figure(result),
                      result.format(result.measured.low), result.format(result.measured.high),
                      counted(values.size(), "process"), result.format(result.limit))};
}

Finding hold_case_to(const Threshold& threshold, const std::vector<Measurement>& others,
                     const LimitRule& rule, RunCase& judged) {
  Numbers values = judged.measurement.values(threshold.metric);
  if (values.empty()) {
    return {Verdict::error, fmt::format("its {} has a limit but could not be measured",
                                        words_for(threshold.metric))};
  }
  if (threshold.is_ratio()) {
    const Measurement* under = find_measurement(others, threshold.relative_to);
    values.clear();
    if (under != nullptr && !under->fault) {
      values = ratios_by_round(judged.measurement, *under, threshold.metric);
    }
    if (values.empty()) {
      return {Verdict::unchecked, fmt::format("its limit is a ratio to {}, which was not measured",
                                              threshold.relative_to)};
    }
  }
  LimitResult result{threshold.metric,
                     threshold.relative_to,
                     threshold.limit,
                     median_interval(values),
                     Verdict::inconclusive,
                     {},
                     {},
                     threshold.source};
  if (threshold.recorded) {
    result.recorded = threshold.recorded->value;
    result.recorded_on = threshold.recorded->stack;
  }
  Finding finding = hold_to_limit(values, threshold, rule, result);
  result.verdict = finding.verdict;
  judged.limits.push_back(result);
  return finding;
}

}  // namespace

RunCase judge_case(const Measurement& measurement, const std::vector<Measurement>& others,
                   const LimitRule& rule) {
  if (measurement.fault)
    return {measurement, measurement.fault->verdict, measurement.fault->reason};
  if (measurement.samples.empty())
    return {measurement, Verdict::inconclusive, "it was not reached"};

  RunCase judged{measurement};
  std::optional<Finding> worst;
  for (const auto& threshold : rule.thresholds) {
    if (threshold.case_name != measurement.name) continue;
    const Finding finding = hold_case_to(threshold, others, rule, judged);
    if (!worst || severity_of(finding.verdict) > severity_of(worst->verdict)) worst = finding;
  }
  std::stable_sort(judged.limits.begin(), judged.limits.end(),
                   [](const auto& left, const auto& right) {
                     return severity_of(left.verdict) > severity_of(right.verdict);
                   });
  const char* why_unchecked =
      measurement.launch_bound()
          ? "it is launch-bound, so only a ratio can limit it, and it has none"
          : "it has no threshold on this hardware";
  judged.verdict = worst ? worst->verdict : Verdict::unchecked;
  judged.reason = worst ? worst->reason : why_unchecked;
  return judged;
}

bool stack_matches(const std::string& pattern, const MeasuredStack& stack) {
  if (pattern == stack.stack) return true;
  const StackParts wanted = split_stack(pattern);
  const StackParts named = split_stack(stack.stack);
  if (!wanted.head.empty() && wanted.head != named.head) return false;
  StringMap actual = stack.environment.stack_keys();
  actual.insert(named.keys.begin(), named.keys.end());
  return std::all_of(wanted.keys.begin(), wanted.keys.end(), [&](const auto& entry) {
    const auto& [key, value] = entry;
    const std::string found = lookup(actual, key);
    if (key == "cuda" && value == kNoCuda) return !stack.environment.on_gpu();
    return is_version_key(key) ? Version(value).covers(Version(found)) : value == found;
  });
}

}  // namespace perfrepro
