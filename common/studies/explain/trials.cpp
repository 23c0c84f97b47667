#include "studies/explain/trials.hpp"

#include "judge/intervals.hpp"
#include "measure/loop.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

/// It is enough to know that a cure does not help: showing that it changes nothing takes far
/// longer.
bool is_tried_enough(const ComparedCase& compared, double tolerance) {
  return compared.verdict != Verdict::inconclusive ||
         (compared.ratio && compared.base.samples.size() >= kFewestProcesses &&
          compared.ratio->estimate > 1 / (1 + tolerance));
}

TriedCure outcome_of(const std::string& name, const std::string& python,
                     const ComparedCase& compared) {
  const auto worst = worst_fault(compared.base, compared.candidate);
  return {name, python, compared.verdict, compared.ratio,
          worst ? first_line(worst->fault.reason) : ""};
}

}  // namespace

TriedCure try_setting(const Side& side, const std::string& case_name, const Setting& setting,
                      CompareOptions options, std::size_t trials) {
  const std::string name = setting.first + "=" + setting.second;
  Side without_it = side;
  without_it.subject.asked = {case_name};
  Side with_it = without_it;
  with_it.subject.stack.keys[setting.first] = setting.second;
  const double tolerance =
      options.tolerance.value_or(default_tolerance(side.subject.device.is_gpu()));
  options.cases_tested = trials;
  options.is_settled = [&](const ComparedCase& compared) {
    return compared.name() != case_name || is_tried_enough(compared, tolerance);
  };
  const Comparison comparison = compare_side_by_side(without_it, with_it, options);
  if (comparison.provenance.interrupted) throw Interrupted();
  TriedCure tried = outcome_of(name, python_for(setting), comparison.cases.at(0));
  // A replay's sum would otherwise count an op that can no longer run as no loss.
  for (const auto& compared : comparison.cases) {
    if (compared.candidate.fault && !compared.base.fault)
      return outcome_of(name, python_for(setting), compared);
  }
  if (tried.verdict == Verdict::faster) tried.effect = effect_on_result(comparison.cases);
  return tried;
}

TriedCure try_known_cure(Measurer& measurer, const std::string& case_name, const KnownCure& cure,
                         const CompareOptions& options, std::size_t trials) {
  measurer.add_case(cure.case_name);
  const Measurement* slow = find_measurement(measurer.measurements(), case_name);
  const Measurement* cured = find_measurement(measurer.measurements(), cure.case_name);
  if (slow == nullptr || cured == nullptr)
    return {cure.case_name, cure.python, Verdict::error, {}, "there is no such case"};
  const double tolerance =
      options.tolerance.value_or(default_tolerance(measurer.subject().device.is_gpu()));
  const CompareGoal goal{
      {options.metric, tolerance, trials}, options.measure.effort, [&](const auto& compared) {
        return is_tried_enough(compared, tolerance);
      }};
  const auto judge = [&] { return compare_case(*slow, *cured, goal.rule); };
  // Both cases are timed by each process.
  const auto stopping_rule = [&](const Progress& so_far) {
    auto round = next_round({judge()}, goal, so_far);
    if (!round) return round;
    round->cases.push_back(cure.case_name);
    if (!round->detailed.empty()) round->detailed = round->cases;
    round->calls[cure.case_name] = round->calls[case_name];
    return round;
  };
  Progress progress;
  if (stopping_rule(progress)) measure({&measurer}, options.measure, stopping_rule, progress);
  TriedCure tried = outcome_of(cure.case_name, cure.python, judge());
  if (tried.verdict == Verdict::faster) tried.effect = cure.effect;
  return tried;
}

}  // namespace perfrepro
