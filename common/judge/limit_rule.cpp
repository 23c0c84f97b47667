#include "judge/limit_rule.hpp"

#include "judge/growth.hpp"
#include "judge/independence.hpp"
#include "judge/intervals.hpp"
#include "model/stack_text.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

Verdict hold_to_limit(const Numbers& values, const Numbers& independent, const Threshold& threshold,
                      const LimitRule& rule, LimitResult& result) {
  auto known = threshold.known;
  if (rule.margin && result.recorded) result.limit = *result.recorded * (1 + *rule.margin);
  for (const auto& exception : threshold.exceptions) {
    if (!stack_matches(exception.stack, rule.stack)) continue;
    known = {known ? known->fixed_below : result.limit, exception.reason};
    result.limit = exception.limit;
    break;
  }
  if (known) result.known_reason = known->reason;

  if (values.size() < kFewestProcesses) return Verdict::inconclusive;
  if (independent.size() >= kFewestProcesses &&
      confirmed_lower_bound(independent, rule.limits_tested) > result.limit)
    return Verdict::regressed;
  if (known && result.measured.high <= known->fixed_below) return Verdict::fixed;
  if (result.measured.high <= result.limit) return known ? Verdict::known : Verdict::pass;
  return Verdict::inconclusive;
}

struct Finding {
  LimitResult limit;
  Cause cause = Cause::interval;
};

Finding hold_case_to(const Threshold& threshold, const Measurement& whole,
                     const std::vector<Measurement>& others, const LimitRule& rule) {
  LimitResult result{
      threshold.metric, threshold.relative_to, threshold.limit, {}, Verdict::error, {}, {},
      threshold.source};
  const Measurement measurement = longest_samples(whole);
  if (measurement.values(threshold.metric).empty()) return {result, Cause::figure_missing};
  ProcessValues values = values_of(measurement, threshold.metric, Statistic::greater);
  if (threshold.is_ratio()) {
    const Measurement* under = find_measurement(others, threshold.relative_to);
    values = under == nullptr || under->fault
                 ? ProcessValues{}
                 : ratios_of(measurement, *under, threshold.metric, Statistic::greater);
    result.verdict = Verdict::unchecked;
    if (values.all.empty()) return {result, Cause::reference_missing};
  }
  result.measured = median_interval(values.all);
  result.processes = values.all.size();
  if (threshold.recorded) {
    result.recorded = threshold.recorded->value;
    result.recorded_on = threshold.recorded->stack;
  }
  result.verdict = hold_to_limit(values.all, values.independent, threshold, rule, result);
  if (result.verdict == Verdict::regressed || !is_time_of_calls(threshold.metric) ||
      !time_growth(measurement))
    return {result};
  result.verdict = Verdict::inconclusive;
  return {result, Cause::growing};
}

}  // namespace

RunCase judge_case(const Measurement& measurement, const std::vector<Measurement>& others,
                   const LimitRule& rule) {
  if (measurement.fault) return {measurement, measurement.fault->verdict, {}, {}, Cause::fault};
  if (measurement.samples.empty())
    return {measurement, Verdict::inconclusive, {}, {}, Cause::not_reached};

  RunCase judged{measurement, Verdict::unchecked, {}, {}, Cause::no_threshold};
  for (const auto& threshold : rule.thresholds) {
    if (threshold.case_name != measurement.name) continue;
    const auto [limit, cause] = hold_case_to(threshold, measurement, others, rule);
    const bool is_held = cause == Cause::interval || cause == Cause::growing;
    if (is_held) judged.limits.push_back(limit);
    if (judged.cause != Cause::no_threshold &&
        severity_of(limit.verdict) <= severity_of(judged.verdict))
      continue;
    judged.verdict = limit.verdict;
    judged.cause = cause;
    judged.unheld = is_held ? std::nullopt : std::optional(limit);
  }
  std::stable_sort(judged.limits.begin(), judged.limits.end(),
                   [](const auto& left, const auto& right) {
                     return severity_of(left.verdict) > severity_of(right.verdict);
                   });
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
