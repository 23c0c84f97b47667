#include "report/sides.hpp"

#include <fmt/format.h>

#include "judge/growth.hpp"
#include "report/stack_labels.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

Strings clauses_of_remark(const Measurement& measurement) {
  return filtered(split(replace_all(measurement.notes.remark, "; ", "\n"), '\n'),
                  [](const std::string& clause) { return !clause.empty(); });
}

double time_in_phase(const Phases& phases, const std::string& name) {
  const auto found = find_if(phases, [&](const Phase& phase) { return phase.name == name; });
  return found == phases.end() ? 0 : found->ms;
}

}  // namespace

std::pair<std::string, std::string> sides_in_words(const Comparison& comparison,
                                                   const ComparedCase& compared) {
  Strings stacks = {comparison.base.stack};
  add_once(stacks, comparison.candidate.stack);
  const Strings labels = short_labels(stacks);
  if (!comparison.workloads) return {compared.name(), "on " + labels.back()};
  const std::string& base = compared.base.name;
  const std::string& candidate = compared.candidate.name;
  if (labels.front() != labels.back())
    return {candidate + " on " + labels.back(), "than " + base + " on " + labels.front()};
  if (base == candidate) return {"the candidate's " + candidate, "than the base's"};
  return {candidate, "than " + base};
}

std::string difference_by_phase(const ComparedCase& compared) {
  constexpr double kShareWorthSaying = 0.2;
  const Measurement base = longest_samples(compared.base);
  const Measurement candidate = longest_samples(compared.candidate);
  const Phases before = base.phases();
  const Phases after = candidate.phases();
  const double difference = candidate.figure(Metric::wall, compared.statistic).value_or(0) -
                            base.figure(Metric::wall, compared.statistic).value_or(0);
  if (difference == 0) return {};
  Strings names;
  bool share_a_phase = false;
  for (const Phases* phases : {&before, &after}) {
    for (const auto& phase : *phases) {
      share_a_phase = share_a_phase || contains(names, phase.name);
      add_once(names, phase.name);
    }
  }
  if (!share_a_phase) return {};
  const auto share_of = [&](const std::string& name) {
    return (time_in_phase(after, name) - time_in_phase(before, name)) / difference;
  };
  sort_descending(names, share_of);
  Strings clauses;
  for (const auto& name : names) {
    if (share_of(name) < kShareWorthSaying) break;
    clauses.push_back(fmt::format("{:.0f}% {}in {}: {} -> {}", 100 * std::min(share_of(name), 1.0),
                                  clauses.empty() ? "of the difference is " : "",
                                  name == "rest"       ? "the step's own work"
                                  : name == "start_up" ? "start-up"
                                  : name == "other"    ? "other work"
                                                       : replace_all(name, "_", " "),
                                  format_milliseconds(time_in_phase(before, name)),
                                  format_milliseconds(time_in_phase(after, name))));
  }
  return clauses.empty() ? "no phase of the typical call holds much of the difference"
                         : join(clauses, "; ");
}

Strings remarks_of_sides(const ComparedCase& compared) {
  const Strings before = clauses_of_remark(compared.base);
  const Strings after = clauses_of_remark(compared.candidate);
  Strings of_both;
  Strings remarks;
  for (const auto& clause : before) {
    if (contains(after, clause)) {
      of_both.push_back(clause);
    } else {
      remarks.push_back("on the base, " + clause);
    }
  }
  for (const auto& clause : after) {
    if (!contains(before, clause)) remarks.push_back("on the candidate, " + clause);
  }
  if (!of_both.empty()) remarks.insert(remarks.begin(), join(of_both, "; "));
  return remarks;
}

}  // namespace perfrepro
