#include "studies/explain/trials.hpp"

#include "judge/intervals.hpp"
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
  return {name, python, compared.verdict, compared.ratio,
          compared.ratio ? "" : replace_all(first_line(compared.reason), "on the candidate: ", "")};
}

}  // namespace

Program narrowed_to(Program program, const std::string& case_name) {
  program.workload.cases = {case_name};
  return program;
}

TriedCure try_setting(const Side& side, const std::string& case_name, const Setting& setting,
                      CompareOptions options, std::size_t trials) {
  const std::string name = setting.first + "=" + setting.second;
  Stack with_it = side.stack;
  with_it.spec.keys[setting.first] = setting.second;
  const Program program = narrowed_to(side.program, case_name);
  const double tolerance =
      options.tolerance.value_or(default_tolerance(side.stack.device.is_gpu()));
  options.questions = trials;
  options.is_settled = [&](const ComparedCase& compared) {
    return compared.name() != case_name || is_tried_enough(compared, tolerance);
  };
  const Comparison comparison =
      compare_side_by_side({side.stack, program}, {with_it, program}, options);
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
                         const CompareOptions& options, std::size_t trials, bool on_gpu) {
  measurer.add_case(cure.case_name);
  const Measurement* slow = find_measurement(measurer.measurements(), case_name);
  const Measurement* cured = find_measurement(measurer.measurements(), cure.case_name);
  if (slow == nullptr || cured == nullptr)
    return {cure.case_name, cure.python, Verdict::error, {}, "there is no such case"};
  const double tolerance = options.tolerance.value_or(default_tolerance(on_gpu));
  const CompareRule rule{options.metric, tolerance, trials};
  const auto judge = [&] { return compare_case(*slow, *cured, rule); };
  const Budget budget(options.measure.budget_seconds);
  for (std::size_t round = 0; round < kMostRounds && budget.allows(round, kFewestProcesses) &&
                              !is_tried_enough(judge(), rule.tolerance);
       ++round) {
    measurer.measure_round(round_for({case_name, cure.case_name}, options.metric));
  }
  TriedCure tried = outcome_of(cure.case_name, cure.python, judge());
  if (tried.verdict == Verdict::faster) tried.effect = cure.effect;
  return tried;
}

}  // namespace perfrepro
