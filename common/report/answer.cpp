#include "report/answer.hpp"

#include <fmt/format.h>

#include <functional>

#include "report/changes.hpp"
#include "report/sharing.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

std::size_t count_verdict(const Overview& overview, Verdict verdict) {
  return count_if(overview.outcomes, [&](const Outcome& one) { return one.verdict == verdict; });
}

/// "on new than on old", or of two cases "than a/old".
std::string than_its_base(const Outcome& outcome, const Strings& labels) {
  const std::string& stack = labels[outcome.column];
  const std::string& base = labels[outcome.base_column];
  if (outcome.base_label == outcome.label && stack == base)
    return "as the candidate than as the base";
  if (outcome.base_label == outcome.label) return fmt::format("on {} than on {}", stack, base);
  if (stack == base) return "than " + outcome.base_label;
  return fmt::format("on {} than {} on {}", stack, outcome.base_label, base);
}

std::string ratio_in_words(const Outcome& outcome, const Strings& labels) {
  const double ratio = outcome.compared->ratio.value().estimate;
  const Metric metric = outcome.comparison->metric;
  const char* word = word_for_change(metric, /*is_worse=*/ratio >= 1);
  const std::string figure = metric == Metric::first_call ? "the first call of " : "";
  return fmt::format("{}{} is {} {} {}", figure, outcome.label, format_excess(ratio), word,
                     than_its_base(outcome, labels));
}

std::string finding_in_words(const Outcome& outcome, const Strings& labels) {
  const std::string& stack = labels[outcome.column];
  const bool is_compared = outcome.compared != nullptr;
  if (outcome.verdict == Verdict::slower && is_compared && outcome.compared->ratio)
    return ratio_in_words(outcome, labels);
  if (outcome.verdict == Verdict::inconclusive) {
    return "Undecided: " + outcome.label +
           (is_compared ? " may be slower " + than_its_base(outcome, labels)
                        : " may have regressed on " + stack);
  }
  const char* predicate = outcome.verdict == Verdict::wrong   ? "gives a wrong result"
                          : outcome.verdict == Verdict::error ? "could not be measured"
                                                              : "regressed";
  // Either side of a comparison may be the one that failed.
  if (is_compared && outcome.base_label != outcome.label)
    return fmt::format("{} against {} {}", outcome.label, outcome.base_label, predicate);
  return fmt::format("{} {} {}", outcome.label, predicate,
                     is_compared ? fmt::format("in the comparison of {} with {}", stack,
                                               labels[outcome.base_column])
                                 : "on " + stack);
}

/// The counts of what needs attention or has no verdict, if the first case is not all of that.
Strings tally_of(const Overview& overview) {
  const std::vector<std::pair<std::size_t, const char*>> counts = {
      {count_verdict(overview, Verdict::wrong), "with a wrong result"},
      {count_verdict(overview, Verdict::regressed), "regressed"},
      {count_verdict(overview, Verdict::slower), "slower"},
      {count_if(overview.outcomes, std::mem_fn(&Outcome::leans_slow)),
       "undecided and leaning slow"},
      {count_verdict(overview, Verdict::error), "not measured because of an error"},
      {count_if(overview.outcomes, std::mem_fn(&Outcome::is_open)), "without a verdict"}};
  Strings parts;
  std::size_t total = 0;
  for (const auto& [count, words] : counts) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, words));
    total += count;
  }
  if (total < 2) return {};
  return {fmt::format("Of {}: {}", counted(overview.outcomes.size(), "latest verdict"),
                      join(parts, ", "))};
}

Answer answer_without_findings(const Overview& overview, const Strings& labels) {
  const std::size_t open = count_if(overview.outcomes, std::mem_fn(&Outcome::is_open));
  const std::size_t decided = count_if(overview.outcomes, [](const Outcome& one) {
    return !one.is_open() && one.verdict != Verdict::skipped;
  });
  const std::string lacking =
      counted(open, "case") + (open == 1 ? " has" : " have") + " no verdict";
  if (decided == 0) return {Verdict::inconclusive, open == 0 ? "Nothing was measured" : lacking};
  const std::string found = count_verdict(overview, Verdict::known) > 0
                                ? "No new slowdown was found"
                                : "No slowdown was found";
  if (open > 0) return {Verdict::inconclusive, found + ", but " + lacking};
  const Outcome& first = overview.outcomes.front();
  const bool is_faster =
      first.verdict == Verdict::faster && first.compared != nullptr && first.compared->ratio;
  return {Verdict::same, found + (is_faster ? ", and " + ratio_in_words(first, labels) : "")};
}

/// The summaries of the newest bisections and explanations.
Strings causes_found(const Overview& overview, const Strings& labels) {
  constexpr std::size_t kMostCauses = 3;
  std::multimap<std::string, std::string, std::greater<>> by_age;
  for (const Bisection* bisection : overview.bisections)
    by_age.emplace(bisection->provenance.started, bisection->summary);
  for (const Explanation* explanation : overview.explanations)
    by_age.emplace(explanation->provenance.started, explanation->summary);
  Strings causes;
  for (const auto& [started, summary] : by_age) {
    if (causes.size() < kMostCauses) add_once(causes, with_labels(summary, overview, labels));
  }
  return causes;
}

}  // namespace

std::string with_labels(std::string summary, const Overview& overview, const Strings& labels) {
  for (std::size_t column = 0; column < labels.size(); ++column) {
    summary = replace_all(summary, " on " + overview.columns[column].stack->stack + " (",
                          " on " + labels[column] + " (");
  }
  return anonymous(summary);
}

Answer answer_of(const Overview& overview, const Strings& labels) {
  const auto& outcomes = overview.outcomes;
  Strings causes = causes_found(overview, labels);
  const std::size_t unanswered = count_unanswered(overview.changes);
  Answer answer;
  if (!outcomes.empty() && outcomes.front().needs_attention()) {
    const bool has_failed = severity_of(outcomes.front().verdict) > severity_of(Verdict::error);
    answer = {has_failed ? Verdict::slower : Verdict::inconclusive,
              finding_in_words(outcomes.front(), labels), tally_of(overview)};
    if (outcomes.front().leans_slow())
      answer.details.emplace_back(
          "To decide it, measure with a larger --budget or on a quieter machine");
    if (unanswered > 0)
      answer.details.push_back("The history has " + counted(unanswered, "unanswered slowdown"));
  } else if (unanswered > 0) {
    answer = {Verdict::slower, change_in_words(overview.changes[0], overview.metric)};
    answer.details.push_back(anonymous(fmt::format("On {}: {}", labels[overview.changes[0].column],
                                                   differences_in_words(overview.changes[0]))));
  } else if (!causes.empty() && count_verdict(overview, Verdict::unchecked) == outcomes.size()) {
    // Nothing was held to a limit, so the question was what the cause is.
    answer.sentence = causes.front();
    causes.erase(causes.begin());
  } else {
    answer = answer_without_findings(overview, labels);
    // One result's own summary says how large a slowdown it rules out.
    if (!outcomes.empty() && all_of(outcomes, [&](const auto& one) {
          return one.provenance == outcomes[0].provenance;
        })) {
      const Outcome& first = outcomes.front();
      const std::string& summary =
          first.run != nullptr ? first.run->summary : first.comparison->summary;
      if (!summary.empty()) answer.details.push_back(with_labels(summary, overview, labels));
    }
  }
  if (any_of(outcomes, [](const Outcome& one) { return one.provenance->interrupted; })) {
    answer.details.emplace_back("A measurement was interrupted, so cases may be missing");
    if (answer.verdict == Verdict::same) answer.verdict = Verdict::inconclusive;
  }
  answer.details += causes;
  return answer;
}

}  // namespace perfrepro
