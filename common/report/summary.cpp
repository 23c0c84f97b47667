#include "report/summary.hpp"

#include <fmt/format.h>

#include <cmath>

#include "judge/growth.hpp"
#include "report/sides.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

template <class Case>
std::vector<const Case*> cases_with(const std::vector<Case>& cases, Verdict verdict) {
  std::vector<const Case*> found;
  for (const auto& judged : cases) {
    if (judged.verdict == verdict) found.push_back(&judged);
  }
  sort_descending(found, [](const Case* one) { return urgency_of(*one); });
  return found;
}

std::string and_others(std::size_t count) {
  return count > 1 ? fmt::format(" (and {})", counted(count - 1, "other case")) : "";
}

/// Adds a clause on the cases with a verdict, if there are any: the worst of them, and its reason.
template <class Case>
void add_clause(Strings& clauses, const std::vector<Case>& cases, Verdict verdict,
                const char* predicate) {
  const auto found = cases_with(cases, verdict);
  if (found.empty()) return;
  const std::string reason = gist_of(found[0]->reason);
  clauses.push_back(fmt::format("{}{} {}{}{}", found[0]->name(), and_others(found.size()),
                                predicate, reason.empty() ? "" : ": ", reason));
}

template <class Result>
std::string finish_summary(Strings clauses, const Result& result) {
  if (clauses.empty() && !result.cases.empty()) {
    return "nothing was measured: " + gist_of(result.cases.front().reason);
  }
  if (const auto skipped = cases_with(result.cases, Verdict::skipped); !skipped.empty())
    clauses.push_back(counted(skipped.size(), "case") + " skipped");
  if (result.provenance.interrupted) clauses.insert(clauses.begin(), "interrupted");
  return clauses.empty() ? "nothing was measured" : join(clauses, "; ");
}

/// "about 4 h 10 min in place of 2 h 55 min".
std::string times_of_job(const ComparedCase& job) {
  const JobNotes notes = job_notes_of(job).value();
  const auto time = [&](const Measurement& side) {
    return format_milliseconds(side.figure(Metric::wall, job.statistic).value_or(0));
  };
  return fmt::format("{}{}{} {} {}", notes.is_projected ? "about " : "", time(job.candidate),
                     notes.is_cycle ? " a cycle" : "",
                     is_change(job.verdict) ? "in place of" : "against", time(job.base));
}

/// Though they were written as two. Another commit counts only by the Python files that it changes.
bool loaded_the_same(const Comparison& comparison) {
  const bool knows_code = !comparison.base.environment.fact(Fact::code).empty();
  const auto& differences = comparison.differences;
  return comparison.base.stack != comparison.candidate.stack &&
         all_of(differences,
                [&](const auto& difference) { return difference.key == "git" && knows_code; });
}

void add_not_seen(Strings& clauses, const std::optional<JobNotes>& job) {
  if (job && !job->not_seen.empty())
    clauses.push_back("not seen: " + join(job->not_seen, ", and "));
}

/// Of cases that have no end, or were not followed to it.
void add_not_seen(Strings& clauses, const std::vector<ComparedCase>& cases) {
  std::optional<int> fewest_calls;
  for (const auto& compared : cases) {
    const CaseNotes& notes = compared.candidate.notes;
    if (notes.figures_seen > 0)
      clauses.push_back(fmt::format("not seen: what follows figure {}", notes.figures_seen));
    if (!compared.ratio || notes.is_command || compared.base.extent() != Extent::own_case) continue;
    const int calls = longest_samples(compared.candidate).calls();
    fewest_calls = std::min(fewest_calls.value_or(calls), calls);
  }
  if (fewest_calls > 0)
    clauses.push_back("not seen: what is rarer than one call in " + format_count(*fewest_calls));
}

/// What the limits that only the roofline gives cannot see, since "within" would promise too much.
std::string coarseness_of(const std::vector<RunCase>& cases) {
  Numbers catches;
  for (const RunCase* judged : cases_with(cases, Verdict::pass)) {
    if (!judged->limits.empty() && judged->limits[0].roofline_ms)
      catches.push_back(judged->limits[0].catches());
  }
  if (catches.empty()) return {};
  const auto [least, most] = std::minmax_element(catches.begin(), catches.end());
  if (catches.size() == 1)
    return fmt::format("; the roofline limit of 1 case catches only a slowdown of {} or more",
                       format_ratio(*most));
  return fmt::format("; the roofline limits of {} cases catch only slowdowns of {} to {} or more",
                     catches.size(), format_ratio(*least), format_ratio(*most));
}

}  // namespace

void add_change(Strings& clauses, const Comparison& comparison, Verdict verdict) {
  const auto found = cases_with(comparison.cases, verdict);
  if (found.empty()) return;

  // The job is what the user waits for.
  const auto job = find_if(found, [](auto* one) { return one->base.notes.job.has_value(); });
  const ComparedCase* largest = job != found.end() ? *job : most_changed(comparison, verdict);
  const char* word = word_for_change(comparison.metric, verdict == Verdict::slower);
  const auto [subject, against] = sides_in_words(comparison, *largest);
  clauses.push_back(fmt::format(
      "{} is {} {} {} ({} to {}){}", subject, format_excess(largest->ratio->estimate), word,
      against, format_ratio(largest->ratio->low), format_ratio(largest->ratio->high),
      largest->is_for_equal_work ? " for equal work"
      : job != found.end() ? (comparison.metric == Metric::wall ? ": " + times_of_job(**job) : "")
      : found.size() > 1
          ? fmt::format(", {} of {}", largest->base.extent() == Extent::whole ? "one" : "the most",
                        counted(found.size(), "such case"))
          : ""));
  // A benchmark's job is mostly its imports.
  if (const ComparedCase* most = most_changed(comparison, verdict);
      most != largest && most->base.notes.is_timer)
    clauses.push_back(
        fmt::format("{} is {} {}", most->name(), format_excess(most->ratio->estimate), word));
}

std::string words_for(Metric metric, const Environment& loaded, Statistic statistic) {
  if (metric == Metric::device && loaded.fact(Fact::device) == "cpu") return "CPU time";
  if (statistic == Statistic::typical || metric == Metric::first_call) return words_for(metric);
  if (metric == Metric::memory)
    return fmt::format("peak memory plus the leak of {} calls", kLeakCalls);
  return std::string("mean ") + words_for(metric);
}

Urgency urgency_of(const RunCase& judged) {
  return {severity_of(judged.verdict), judged.limits.empty() ? 0 : 1 / judged.limits[0].catches()};
}

Urgency urgency_of(const ComparedCase& compared) {
  return {severity_of(compared.verdict), compared.ratio ? compared.ratio->estimate : 0};
}

std::string summarize(const RunResult& result) {
  const auto& cases = result.cases;
  Strings clauses;
  add_clause(clauses, cases, Verdict::wrong, "gives a wrong result");
  add_clause(clauses, cases, Verdict::regressed, "regressed");
  const auto undecided = cases_with(cases, Verdict::inconclusive);
  const bool leans_slow = !undecided.empty() && urgency_of(*undecided[0]).second > 1;
  if (!leans_slow) add_clause(clauses, cases, Verdict::error, "could not be measured");
  add_clause(clauses, cases, Verdict::inconclusive,
             leans_slow ? "may have regressed, and is undecided" : "is undecided");
  if (!undecided.empty() && !result.provenance.interrupted) {
    clauses.back() += undecided[0]->cause == Cause::kept_waiting
                          ? ", so run it on a quiet machine"
                          : ", so give it a larger --budget or a quieter machine";
  }
  if (leans_slow) add_clause(clauses, cases, Verdict::error, "could not be measured");
  add_clause(clauses, cases, Verdict::unchecked, "went unchecked");
  const auto known = cases_with(cases, Verdict::known).size();
  const auto within =
      known + cases_with(cases, Verdict::pass).size() + cases_with(cases, Verdict::fixed).size();
  if (within > 0) {
    clauses.push_back(
        fmt::format("{}{} within {}{}", clauses.empty() ? "no regression: " : "",
                    counted(within, "case"), within == 1 ? "its limit" : "their limits",
                    known > 0 ? fmt::format(" ({})", counted(known, "known slowdown")) : "") +
        coarseness_of(cases));
  }
  for (const auto& judged : cases) {
    const auto& job = judged.measurement.notes.job;
    if (!job || judged.measurement.fault || cases.size() > 2) continue;
    clauses.push_back(fmt::format(
        "{} takes {}{}", job->is_cycle ? "a cycle" : "the job", job->is_projected ? "about " : "",
        format_milliseconds(judged.measurement.figure(Metric::wall).value_or(0))));
    add_not_seen(clauses, job);
  }
  return finish_summary(clauses, result);
}

std::string summarize(const Comparison& comparison) {
  const auto& cases = comparison.cases;
  Strings clauses;
  add_clause(clauses, cases, Verdict::wrong, "gives a wrong result");
  add_change(clauses, comparison, Verdict::slower);
  add_clause(clauses, cases, Verdict::error, "could not be measured");
  const auto undecided = cases_with(cases, Verdict::inconclusive);
  const bool is_open = !all_of(undecided, [&](auto* one) { return is_only_detail(*one, cases); });
  if (is_open) add_clause(clauses, cases, Verdict::inconclusive, "is undecided");
  if (is_open && !comparison.provenance.interrupted) {
    clauses.back() +=
        comparison.side_by_side
            ? ", so give it a larger --budget or --tolerance, or a quieter machine"
            : ", so save both runs with --processes 10, or compare the stacks side by side";
  }
  for (const auto& compared : cases) {
    if (!compared.is_skipped_on_candidate_only()) continue;
    clauses.push_back(fmt::format("{} ran on the base but was skipped {}", compared.name(),
                                  gist_of(compared.reason)));
    break;
  }
  // Many undecided cases can still be bounded, if each has an interval that can be trusted.
  std::optional<double> worst;
  bool is_bounded = clauses.empty() || undecided.size() > 1;
  for (const auto& compared : cases) {
    if (compared.ratio) worst = std::max(worst.value_or(0), compared.ratio->high);
    const bool has_bound =
        compared.ratio && !compared.too_few_processes && compared.cause != Cause::growing;
    if (compared.verdict != Verdict::skipped && (!has_bound || compared.verdict == Verdict::slower))
      is_bounded = false;
  }
  if (is_bounded && worst) {
    const char* word = word_for_change(comparison.metric, /*is_worse=*/true);
    // Rounded up, since people approve upgrades on this figure.
    const double bound = 1 + std::ceil((*worst - 1) * 1000) / 1000;
    clauses.push_back(*worst <= 1
                          ? fmt::format("no case is {}", word)
                          : fmt::format("no case is more than {} {}", format_excess(bound), word));
    if (is_time_of_calls(comparison.metric)) add_not_seen(clauses, cases);
  }
  add_change(clauses, comparison, Verdict::faster);
  for (const auto& compared : cases) {
    if (compared.different_values.empty() || compared.verdict == Verdict::wrong) continue;
    clauses.push_back(fmt::format("{} returns different values on the two {}: {}", compared.name(),
                                  comparison.workloads ? "sides" : "stacks",
                                  compared.different_values));
  }
  for (const auto& compared : cases) {
    if (!compared.ratio || !compared.base.notes.job || comparison.metric != Metric::wall) continue;
    if (!is_change(compared.verdict) && !compared.is_for_equal_work)
      clauses.push_back(fmt::format("{} takes {}", compared.name(), times_of_job(compared)));
    if (const auto& prompt = compared.prompt; prompt && is_change(prompt->verdict)) {
      clauses.push_back(fmt::format("the prompt's pass, before the first token, is {} {}",
                                    format_excess(prompt->ratio.estimate),
                                    name_of(prompt->verdict)));
    }
    add_not_seen(clauses, job_notes_of(compared));
  }
  if (!cases_with(cases, Verdict::same).empty() && loaded_the_same(comparison))
    clauses.emplace_back("the two stacks loaded the same code, packages and settings");
  if (!clauses.empty() && comparison.metric != Metric::wall) {
    clauses.push_back(fmt::format("judged by {}",
                                  words_for(comparison.metric, comparison.candidate.environment)));
  }
  if (!clauses.empty() && !comparison.side_by_side)
    clauses.emplace_back("not measured side by side");
  return finish_summary(clauses, comparison);
}

}  // namespace perfrepro
