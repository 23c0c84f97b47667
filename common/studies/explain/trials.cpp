#include "studies/explain/trials.hpp"

#include <fmt/format.h>

#include "judge/sequential_test.hpp"
#include "measure/loop.hpp"
#include "support/progress.hpp"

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
          worst ? gist_of(worst->fault.reason) : ""};
}

}  // namespace

std::string name_of_cure(const std::vector<Setting>& settings) {
  constexpr std::size_t kMostNamed = 3;
  Strings names;
  for (const auto& [key, value] : settings) names.push_back(fmt::format("{}={}", key, value));
  return first_few(names, kMostNamed);
}

TriedCure try_settings(const Side& side, const std::string& case_name,
                       const std::vector<Setting>& settings, CompareOptions options,
                       std::size_t trials) {
  Side without_it = side;
  without_it.subject.asked = {case_name};
  Side with_it = without_it;
  Strings python;
  for (const auto& setting : settings) {
    with_it.subject.stack.keys[setting.first] = setting.second;
    python.push_back(python_for(setting));
  }
  const std::string name = name_of_cure(settings);
  const double tolerance = options.tolerance_for(side.subject);
  options.cases_tested = trials;
  options.is_settled = [&](const ComparedCase& compared) {
    return compared.name() != case_name || is_tried_enough(compared, tolerance);
  };
  const Comparison comparison = compared_to_the_end({without_it, with_it}, options);
  TriedCure tried = outcome_of(name, join(python, "\n"), comparison.cases.at(0));
  // A replay's sum would otherwise count an op that can no longer run as no loss.
  for (const auto& compared : comparison.cases) {
    if (compared.candidate.fault && !compared.base.fault)
      return outcome_of(name, tried.python, compared);
  }
  if (tried.verdict != Verdict::faster) return tried;
  tried.effect = effect_on_result(comparison.cases);
  for (const auto& setting : settings)
    tried.effect += risk_of(setting).empty() ? "" : "; but " + risk_of(setting);
  return tried;
}

TriedCure try_and_narrow(const Side& side, const std::string& case_name,
                         std::vector<Setting> settings, const CompareOptions& options,
                         std::size_t trials) {
  TriedCure best = try_settings(side, case_name, settings, options, trials);
  // An old value that the new release cannot take must not hide the others.
  const auto may_hold_it = [](const TriedCure& tried) {
    return tried.verdict == Verdict::faster || !tried.ratio;
  };
  for (bool goes_on = may_hold_it(best); goes_on && settings.size() > 1;) {
    const auto middle = settings.begin() + static_cast<std::ptrdiff_t>(settings.size() / 2);
    const std::array<std::vector<Setting>, 2> halves = {
        {{settings.begin(), middle}, {middle, settings.end()}}};
    goes_on = false;
    for (const auto& half : halves) {
      show_status("trying " + name_of_cure(half));
      const TriedCure tried = try_settings(side, case_name, half, options, trials);
      if (may_hold_it(tried)) settings = half;
      goes_on = goes_on || may_hold_it(tried);
      if (tried.verdict != Verdict::faster) continue;
      best = tried;
      break;
    }
  }
  return best;
}

TriedCure try_other_snippet(const Side& snippet, const Side& other, CompareOptions options) {
  const double tolerance = options.tolerance_for(snippet.subject);
  options.is_settled = [&](const ComparedCase& compared) {
    return is_tried_enough(compared, tolerance);
  };
  const Comparison comparison = uninterrupted(compare_workloads(snippet, other, options));
  TriedCure tried = outcome_of(other.subject.workload, "", comparison.cases.at(0));
  tried.is_for_snippet = true;
  return tried;
}

void compare_eagerly(Compilation& compile, std::vector<Side> sides, const std::string& case_name,
                     CompareOptions options) {
  show_status("measuring both sides with the compiler off");
  for (auto& side : sides) {
    side.subject.asked = {case_name};
    side.subject.stack.keys.insert_or_assign(kCompilerSwitch, "True");
  }
  options.is_settled = [](const ComparedCase& compared) {
    return compared.base.samples.size() >= kFewestProcesses || compared.cause == Cause::fault;
  };
  const Comparison comparison = compared_to_the_end(sides, options);
  const ComparedCase& compared = comparison.cases.at(0);
  compile.eager_ratio = compared.ratio;
  compile.base.value().eager_ms = compared.base.figure(options.metric, compared.statistic);
  compile.own.eager_ms = compared.candidate.figure(options.metric, compared.statistic);
}

TriedCure try_known_cure(Measurer& measurer, const std::string& case_name, const KnownCure& cure,
                         const CompareOptions& options, std::size_t trials) {
  measurer.add_case(cure.case_name);
  const Measurement* slow = find_measurement(measurer.measurements(), case_name);
  const Measurement* cured = find_measurement(measurer.measurements(), cure.case_name);
  if (slow == nullptr || cured == nullptr)
    return {cure.case_name, cure.python, Verdict::error, {}, "there is no such case"};
  const double tolerance = options.tolerance_for(measurer.subject());
  const CompareGoal goal{
      {options.metric, tolerance, trials, /*is_paired=*/true, options.measure.effort.rates},
      options.measure.effort,
      [&](const auto& compared) { return is_tried_enough(compared, tolerance); }};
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
