#include "report/bisection_text.hpp"

#include <fmt/format.h>

#include "model/settings.hpp"
#include "report/terminal.hpp"
#include "support/units.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

std::string abbreviated(const std::string& version) {
  constexpr std::size_t kWholeCommit = 40;
  constexpr std::size_t kShownDigits = 10;
  const bool is_commit = version.size() >= kWholeCommit &&
                         version.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_commit ? version.substr(0, kShownDigits) : version;
}

std::string listed(const Strings& names) {
  constexpr std::size_t kMostListed = 8;
  return first_few(mapped(names, abbreviated), kMostListed);
}

/// The normalised name of a package has no dot.
bool is_setting_axis(const std::string& axis) {
  return includes(axis, ".") || axis == "cuda" || is_setting_key(axis);
}

const ComparedCase& slowed_case(const Comparison& pair) {
  return *most_changed(pair, Verdict::slower);
}

std::string culprit_name(const Finding& finding) {
  if (is_setting_axis(finding.axis)) return finding.axis + "=" + finding.first_bad;
  if (finding.axis != "git") return finding.axis + " " + finding.first_bad;
  if (abbreviated(finding.first_bad) == finding.first_bad) return finding.first_bad;
  return "commit " + abbreviated(finding.first_bad) +
         (finding.subject.empty() ? "" : " (" + finding.subject + ")");
}

std::string unblamed_in_words(const Finding& finding) {
  if (finding.axis == kEnvironmentAxis)
    return "no package, Python, setting or revision accounts for it, so it lies in the rest of the "
           "two environments, such as how they were built";
  const std::string change = fmt::format(
      "{} {} -> {}", finding.axis, abbreviated(finding.last_good), abbreviated(finding.first_bad));
  return finding.is_refuted
             ? fmt::format("the search led to {}, but undoing that on BAD did not help", change)
             : fmt::format("{} could not be told apart from {}", change,
                           listed(finding.not_told_apart));
}

std::string single_finding_in_words(const Finding& finding) {
  const bool has_gap = !finding.untested.empty();
  const bool has_versions = !is_setting_axis(finding.axis) && finding.last_good != "absent" &&
                            finding.first_bad != "absent";
  const char* noun = finding.axis == "git"                                 ? "revision"
                     : includes(Version(finding.first_bad).text(), ".dev") ? "nightly"
                                                                           : "release";
  const ComparedCase& step = slowed_case(finding.pair);
  return fmt::format(
      "{} {}: {} is {} {} than {} {}{}{}{}{}", culprit_name(finding),
      has_versions ? fmt::format("is the first slow {}{}", noun, has_gap ? " of those tested" : "")
                   : "brings it",
      step.name(), format_excess(step.ratio->estimate),
      word_for_change(finding.pair.metric, /*is_worse=*/true),
      has_versions ? "on" : "with " + finding.axis, abbreviated(finding.last_good),
      has_gap ? "; untested between them: " + listed(finding.untested) : "",
      finding.commits.empty() ? ""
                              : "; they were built from the commits " + join(finding.commits, ".."),
      finding.moved_along.empty()
          ? ""
          : "; " + listed(finding.moved_along) +
                " had to move with it, and the profile shows no lost time there",
      finding.locked_by.empty() ? "" : "; it came into the lock with commit " + finding.locked_by);
}

std::string summarize_search(const Bisection& bisection) {
  Strings blamed;
  Strings open;
  for (const auto& finding : bisection.findings) {
    const std::string ratio = format_ratio(slowed_case(finding.pair).ratio->estimate);
    if (finding.is_blamed()) {
      blamed.push_back(bisection.is_joint ? culprit_name(finding)
                                          : fmt::format("{} ({})", culprit_name(finding), ratio));
    } else {
      open.push_back(fmt::format("{} ({})", unblamed_in_words(finding), ratio));
    }
  }
  const std::string rest =
      open.empty()
          ? ""
          : fmt::format("; {}: {}",
                        bisection.is_joint ? "it needs a second change" : "a further part is open",
                        join(open, "; "));
  if (blamed.size() == 1) return single_finding_in_words(bisection.findings[0]) + rest;
  if (blamed.size() > 1 && bisection.is_joint) {
    const Comparison& pair = bisection.findings[0].pair;
    return fmt::format("it takes {} together: {} is then {} {}{}", join(blamed, " and "),
                       bisection.case_name, format_excess(slowed_case(pair).ratio->estimate),
                       word_for_change(pair.metric, /*is_worse=*/true), rest);
  }
  if (blamed.size() > 1)
    return fmt::format("{} changes each bring a part of the slowdown of {}: {}{}", blamed.size(),
                       bisection.case_name, join(blamed, ", "), rest);
  if (!open.empty()) return "nothing is blamed: " + join(open, "; ");
  if (bisection.case_name.empty())
    return "nothing is blamed, because BAD was not shown slower than GOOD: " +
           bisection.ends.value().summary;
  if (bisection.final_releases.empty())
    return fmt::format(
        "nothing is blamed: no pair along {} that holds the slowdown could be measured",
        bisection.axis);
  return fmt::format(
      "nothing is blamed: the search along {0} led to '{1}' and '{2}', but side by side the second "
      "was not "
      "shown slower, so the slowdown may have come in small steps",
      bisection.axis, abbreviated(bisection.final_releases.at(0)),
      abbreviated(bisection.final_releases.at(1)));
}

std::string evidence_on(const BisectPoint& point, const Bisection& bisection) {
  if (!point.figure || !bisection.ends) return point.reason;
  const std::string against_bad =
      point.ratio
          ? fmt::format(", {} is {} that ({})", point.against.empty() ? "BAD" : "the slow end",
                        format_ratio(point.ratio->estimate), interval_cell(*point.ratio))
          : "";
  return format_figure(bisection.ends->metric, *point.figure) + against_bad +
         (point.reason.empty() ? "" : ", " + point.reason);
}

Strings pin_lines(const Pin& pin, const Bisection& bisection) {
  Strings steps;
  for (const auto& [key, value] : pin.keys) {
    const bool is_package = starts_with(key, kPackagePrefix) || key == "torch";
    steps.push_back(value.empty()       ? "drop " + key
                    : is_package        ? axis_name(key) + "==" + value
                    : key == kRevertKey ? "git revert " + abbreviated(value)
                                        : key + "=" + abbreviated(value));
  }
  std::string outcome = "not checked: " + gist_of(pin.reason);
  if (pin.check) {
    const ComparedCase& checked = pin.check->cases.at(0);
    outcome = fmt::format("{}: BAD is {} the stack {} ({}), and {} GOOD",
                          checked.verdict == Verdict::slower ? "checked" : "not shown to help",
                          format_ratio(checked.ratio.value().estimate), pin.stack,
                          interval_cell(*checked.ratio),
                          format_ratio(slowed_case(*bisection.ends).ratio->estimate));
  }
  return {"to undo it: " + join(steps, ", "), outcome};
}

}  // namespace

void put_into_words(Bisection& bisection) {
  bisection.summary = summarize_search(bisection);
  if (bisection.first_bad.empty()) return;
  const Interval& whole = *slowed_case(*bisection.ends).ratio;
  const Interval& step = *slowed_case(*bisection.final_pair).ratio;
  if (bisection.findings.size() == 1 && (step.high < whole.low || step.low > whole.high)) {
    bisection.notes.push_back(fmt::format(
        "this step is {}, and the whole change from GOOD to BAD {}: other changes moved it too",
        format_ratio(step.estimate), format_ratio(whole.estimate)));
  }
  if (!bisection.not_ruled_out.empty()) {
    bisection.notes.push_back(
        "not ruled out: that it was fixed and came back within versions that were not measured: " +
        listed(bisection.not_ruled_out));
  }
}

std::string describe(const SearchPlan& plan) {
  const std::string cost = plan.cost.empty() ? "" : "; " + plan.cost;
  if (plan.axis == kSourceAxis) {
    return fmt::format("plan: compare torch {} and {} again, both from {}{}\n", plan.names.at(1),
                       plan.names.at(2), plan.names.at(0), cost);
  }
  const std::string steps = "about " + counted(plan.likely_comparisons, "comparison");
  if (plan.axis == kChangesAxis) {
    const std::string later =
        plan.later_comparisons == 0
            ? ""
            : fmt::format(", and {} more if it is {}", plan.later_comparisons, plan.names.at(0));
    return fmt::format("plan: undo {} on BAD, in this order: {}; {}{}{}\n",
                       counted(plan.names.size(), "change"), listed(plan.names), steps, later,
                       cost);
  }
  return fmt::format("plan: search {} between {} and {}; {}{}\n",
                     plan.axis == "git"
                         ? counted(plan.points_between, "commit")
                         : counted(plan.points_between, "version") + " of " + plan.axis,
                     abbreviated(plan.names.at(0)), abbreviated(plan.names.at(1)), steps, cost);
}

std::string describe(const BisectPoint& point, const Bisection& bisection) {
  const std::string& axis = point.axis.empty() ? bisection.axis : point.axis;
  return fmt::format("{}{:<10} {:<9} {}\n", axis == kChangesAxis ? "" : axis + " ",
                     abbreviated(point.version), name_of(point.standing),
                     hanging(evidence_on(point, bisection)));
}

Document blocks_of(const Bisection& bisection) {
  Block points{fmt::format("{} along {}", bisection.case_name, bisection.axis),
               {bisection.axis, "standing", "evidence"}};
  for (const auto& point : bisection.points) {
    points.rows.push_back({abbreviated(point.version), name_of(point.standing),
                           gist_of(evidence_on(point, bisection))});
    const bool is_slow_end = point.figure && !point.ratio;
    if (is_slow_end && &point != &bisection.points.back())
      points.rows.push_back({"", "", "and between other ends:"});
  }
  Block notes;
  for (const auto& note : bisection.notes) notes.lines.push_back("note: " + note);
  notes.lines.push_back("the search took " + counted(bisection.comparisons, "comparison"));
  if (bisection.pin) notes.lines += pin_lines(*bisection.pin, bisection);
  return {points, notes};
}

std::string describe(const Bisection& bisection, Detail detail) {
  if (!bisection.ends) return {};
  if (bisection.case_name.empty()) return describe(*bisection.ends, detail);
  // Each point was printed as it was measured.
  if (detail == Detail::brief) return to_terminal({blocks_of(bisection).back()});
  return '\n' + (bisection.final_pair ? describe(*bisection.final_pair) : "") +
         to_terminal(blocks_of(bisection));
}

}  // namespace perfrepro
