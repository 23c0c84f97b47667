#include "judge/limit_rule.hpp"

#include "judge/growth.hpp"
#include "judge/independence.hpp"
#include "judge/roofline.hpp"
#include "model/stack_text.hpp"
#include "support/version.hpp"
#include "support/withheld_values.hpp"

namespace perfrepro {
namespace {

Verdict hold_to_limit(const Evidence& figure, const Threshold& threshold, const LimitRule& rule,
                      LimitResult& result) {
  auto known = threshold.known;
  if (rule.margin && result.recorded && !threshold.roofline)
    result.limit = *result.recorded * (1 + *rule.margin);
  for (const auto& exception : threshold.exceptions) {
    if (!stack_matches(exception.stack, rule.stack)) continue;
    known = {known ? known->fixed_below : result.limit, exception.reason};
    result.limit = exception.limit;
    break;
  }
  if (known) result.known_reason = known->reason;

  const ErrorRates rates = rule.rates.shared_by(rule.limits_tested);
  const Verdict verdict = verdict_on_limit(figure, result.limit, rates);
  if (verdict != Verdict::pass || !known) return verdict;
  return verdict_on_limit(figure, known->fixed_below, rates) == Verdict::pass ? Verdict::fixed
                                                                              : Verdict::known;
}

/// A roofline limit with all its multiples in milliseconds of this machine.
Threshold in_milliseconds(Threshold threshold, double roofline) {
  threshold.limit *= roofline;
  if (threshold.recorded) threshold.recorded->value *= roofline;
  if (threshold.known) threshold.known->fixed_below *= roofline;
  for (auto& exception : threshold.exceptions) exception.limit *= roofline;
  return threshold;
}

/// The least that each process can have taken if nothing had kept it from its cores.
Measurement without_waiting(Measurement measurement) {
  // Threads that wait at once add up to more than all the time, though their work does take some.
  constexpr double kLeastOwnShare = 0.125;
  for (auto& sample : measurement.samples) {
    for (auto* figures : {&sample.figures, &sample.means}) {
      for (auto& [metric, value] : *figures)
        value *= std::max(kLeastOwnShare, 1 - sample.kept_waiting.value_or(0));
    }
  }
  return measurement;
}

struct LimitOutcome {
  LimitResult limit;
  Cause cause = Cause::interval;
};

LimitOutcome hold_case_to(const Threshold& threshold, const Measurement& whole,
                          const std::vector<Measurement>& others, const LimitRule& rule) {
  LimitResult result{
      threshold.metric, threshold.relative_to, threshold.limit, {}, Verdict::error, {}, {},
      threshold.source};
  const Measurement measurement = longest_samples(whole);
  auto figure = evidence_on(measurement, threshold.metric, Statistic::greater);
  if (!figure) return {result, Cause::figure_missing};
  if (threshold.is_ratio()) {
    const Measurement* under = find_measurement(others, threshold.relative_to);
    figure = under == nullptr || under->fault
                 ? std::nullopt
                 : evidence_on(measurement, *under, threshold.metric, Statistic::greater,
                               /*is_paired=*/true);
    result.verdict = Verdict::unchecked;
    if (!figure) return {result, Cause::reference_missing};
  }
  result.measured = figure->interval();
  result.processes = figure->processes();
  if (threshold.recorded) {
    result.recorded = threshold.recorded->value;
    result.recorded_on = threshold.recorded->stack;
  }
  result.verdict = hold_to_limit(*figure, threshold, rule, result);
  if (result.verdict == Verdict::regressed && !threshold.is_ratio() &&
      threshold.metric != Metric::memory) {
    const auto own =
        evidence_on(without_waiting(measurement), threshold.metric, Statistic::greater);
    if (verdict_on_limit(own.value(), result.limit, rule.rates.shared_by(rule.limits_tested)) !=
        Verdict::regressed) {
      result.verdict = Verdict::inconclusive;
      return {result, Cause::kept_waiting};
    }
  }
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
    const auto roofline = threshold.roofline && rule.peaks
                              ? roofline_ms(threshold.roofline->work, *rule.peaks)
                              : std::nullopt;
    if (threshold.roofline && !roofline) continue;
    auto [limit, cause] = hold_case_to(roofline ? in_milliseconds(threshold, *roofline) : threshold,
                                       measurement, others, rule);
    limit.roofline_ms = roofline;
    if (roofline && !judged.measurement.notes.work)
      judged.measurement.notes.work = threshold.roofline->work;
    const bool is_held = cause != Cause::figure_missing && cause != Cause::reference_missing;
    if (is_held) judged.limits.push_back(limit);
    if (judged.cause != Cause::no_threshold &&
        severity_of(limit.verdict) <= severity_of(judged.verdict))
      continue;
    judged.verdict = limit.verdict;
    judged.cause = cause;
    judged.unheld = is_held ? std::nullopt : std::optional(limit);
  }
  sort_by(judged.limits,
          [](const auto& item) { return std::pair(-severity_of(item.verdict), item.catches()); });
  if (rule.peaks) judged.share_of_peak = share_of_peak(judged.measurement, *rule.peaks);
  return judged;
}

bool stack_matches(const std::string& pattern, const MeasuredStack& stack) {
  if (pattern == stack.stack) return true;
  const StackParts wanted = split_stack(pattern);
  const StackParts named = split_stack(stack.stack);
  if (!wanted.head.empty() && wanted.head != named.head) return false;
  StringMap actual = stack.environment.stack_keys();
  actual.insert(named.keys.begin(), named.keys.end());
  return all_of(wanted.keys, [&](const auto& entry) {
    const auto& [key, value] = entry;
    const std::string found = lookup(actual, key);
    if (key == "cuda" && value == kNoCuda) return !stack.environment.on_gpu();
    if (key == "torch" && value == kNoTorch) return stack.environment.fact(Fact::torch).empty();
    return is_version_key(key) ? Version(value).covers(Version(found))
                               : is_same_value(key, value, found);
  });
}

}  // namespace perfrepro
