#include "studies/bisect/bisect.hpp"

#include <fmt/format.h>

#include "studies/bisect/narrowing.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

Strings keys_named_in(const BisectEnds& ends) {
  Strings keys;
  for (const auto& end : ends) {
    for (const auto& [key, unused] : end.spec.keys) add_once(keys, key);
  }
  return keys;
}

Finding finding_of(const Culprit& culprit) {
  const Pair& pair = culprit.step.pair;
  Strings changes = culprit.changes;
  if (changes.empty() || pair.good.value(kEnvironmentAxis) != pair.bad.value(kEnvironmentAxis))
    add_once(changes, std::string(kEnvironmentAxis));
  std::stable_partition(changes.begin(), changes.end(),
                        [](const auto& key) { return key == "torch"; });
  Finding finding{axis_name(changes[0]),
                  version_at(pair.good, changes[0]),
                  version_at(pair.bad, changes[0]),
                  pair.comparison,
                  {},
                  culprit.step.untested,
                  culprit.step.not_ruled_out,
                  culprit.step.is_undone_alone == false};
  const auto in_words = [&](const std::string& key) {
    return key == kEnvironmentAxis
               ? "the rest of the environment"
               : fmt::format("{} {} -> {}", axis_name(key), version_at(pair.good, key),
                             version_at(pair.bad, key));
  };
  for (auto key = changes.begin() + 1; key != changes.end(); ++key)
    finding.not_told_apart.push_back(in_words(*key));
  for (const auto& key : culprit.moved_along) finding.moved_along.push_back(in_words(key));
  if (culprit.step.may_be_fixed)
    finding.not_told_apart.emplace_back("a slowdown that was fixed later");
  return finding;
}

class Bisector {
 public:
  Bisector(const BisectEnds& ends, const BisectTools& tools, BisectTrials& trials, Pair whole,
           Bisection& bisection)
      : trials_(trials),
        bisection_(bisection),
        whole_(std::move(whole)),
        writer_(ends, {whole_.good, whole_.bad}),
        named_(keys_named_in(ends)),
        narrowing_(tools, trials, writer_, named_, bisection) {}

  void run() {
    culprits_ = narrowing_.culprits_of(whole_);
    if (culprits_.size() == 1 && finding_of(culprits_[0]).is_blamed()) look_for_a_partner();
    const bool is_refuted = check_pin();
    const auto rank = [](const Culprit& culprit) {
      return std::pair(finding_of(culprit).is_blamed(), culprit.step.pair.ratio().estimate);
    };
    if (!bisection_.is_joint) sort_descending(culprits_, rank);
    for (const auto& culprit : culprits_) {
      Finding& finding = bisection_.findings.emplace_back(finding_of(culprit));
      finding.is_refuted = finding.is_refuted || is_refuted;
    }
  }

 private:
  /// If the culprit alone does not slow GOOD, what it needs is among the other changes.
  void look_for_a_partner() {
    const Culprit culprit = culprits_[0];
    const Point& slow = culprit.step.pair.bad;
    const Strings others = changes_between(whole_.good, slow, named_);
    const auto is_of_culprit = [&](const std::string& key) {
      return contains(culprit.changes, key) || contains(culprit.moved_along, key);
    };
    if (all_of(others, is_of_culprit)) return;
    const Wanted changed = writer_.wanted(
        with_change(whole_.good.values, culprit.changes[0], slow.values), culprit.changes);
    const auto alone = trials_.compare(Wanted::again(whole_.good), changed, has_verdict).pair;
    if (!alone || !alone->is_no_slower()) return;
    const auto rest = trials_.compare(Wanted::again(alone->bad), Wanted::again(slow)).pair;
    if (!rest || !rest->is_slower()) return;
    for (const auto& partner : narrowing_.culprits_of(*rest)) culprits_.push_back(partner);
    bisection_.is_joint = culprits_.size() > 1;
  }

  /// Returns whether undoing the culprits on BAD was shown not to help.
  bool check_pin() {
    const Point& bad = whole_.bad;
    Configuration values = bad.values;
    Strings keys;
    for (const auto& [step, changes, moved_along] : culprits_) {
      if (changes.empty() || contains(changes, kEnvironmentAxis) || step.is_undone_alone == false)
        continue;
      if (step.is_undone_alone && culprits_.size() == 1) {
        values[keys.emplace_back(kRevertKey)] = step.pair.bad.value("git");
        continue;
      }
      for (const auto& key : changes) {
        // The version just before it may have a slowdown of its own, which BAD no longer has.
        values = with_change(values, key,
                             step.has_later_fall ? whole_.good.values : step.pair.good.values);
        add_once(keys, key);
      }
      if (bisection_.is_joint) break;
    }
    if (keys.empty()) return false;
    const Wanted pinned = writer_.wanted(values, keys);
    Pin& pin = bisection_.pin.emplace();
    for (const auto& key : keys) pin.keys[key] = lookup(values, key);
    pin.stack = pinned.stacks[0];
    const Attempt attempt = pin.stack == bad.stack
                                ? Attempt{{}, "no key of a stack takes a package away"}
                                : trials_.compare(pinned, Wanted::again(bad), has_verdict);
    pin.reason = attempt.reason;
    if (!attempt.pair) return false;
    pin.stack = attempt.pair->good.stack;
    pin.check = attempt.pair->comparison;
    return attempt.pair->is_no_slower();
  }

  BisectTrials& trials_;
  Bisection& bisection_;
  Pair whole_;
  StackWriter writer_;
  Strings named_;
  Narrowing narrowing_;
  std::vector<Culprit> culprits_;
};

/// Repeats the first finding under the keys that a result has had from the start.
void lead_with_first_finding(Bisection& bisection) {
  if (!bisection.findings.empty()) {
    const Finding& first = bisection.findings.front();
    bisection.axis = first.axis;
    bisection.final_pair = first.pair;
    bisection.untested = first.untested;
    bisection.not_ruled_out = first.not_ruled_out;
    if (first.is_blamed()) {
      bisection.last_good = first.last_good;
      bisection.first_bad = first.first_bad;
    }
  }
  auto& others = bisection.other_points;
  const auto own = std::stable_partition(others.begin(), others.end(), [&](const auto& point) {
    return point.axis != bisection.axis;
  });
  bisection.points.assign(own, others.end());
  others.erase(own, others.end());
  if (!bisection.points.empty() || bisection.findings.empty()) return;
  const Finding& first = bisection.findings.front();
  const Comparison& pair = first.pair;
  const ComparedCase& compared = *most_changed(pair, Verdict::slower);
  bisection.points = {point_at(first.axis, first.last_good, pair, compared, Standing::good),
                      slow_end_at(first.axis, first.first_bad, pair, compared)};
  bisection.points[0].against.clear();
}

void search_with(const std::vector<Comparison>& earlier, const BisectEnds& ends,
                 const BisectTools& tools, Bisection& bisection) {
  BisectTrials trials(tools.compare, earlier, tools.keep);
  const Comparison& whole =
      bisection.ends.emplace(trials.compare_ends(ends[0].spec.text, ends[1].spec.text));
  bisection.comparisons = 1;
  bisection.axis = "torch";
  const ComparedCase* followed = most_changed(whole, Verdict::slower);
  if (followed == nullptr) return;
  bisection.case_name = followed->name();
  trials.follow(bisection.case_name);
  const Pair pair{point_of(whole.base, configuration_of(ends, 0)),
                  point_of(whole.candidate, configuration_of(ends, 1)), whole, *followed};
  Bisector(ends, tools, trials, pair, bisection).run();
  bisection.comparisons = trials.count();
  lead_with_first_finding(bisection);
}

}  // namespace

void bisect(const BisectEnds& ends, const BisectTools& tools, Bisection& bisection) {
  try {
    search_with(tools.earlier, ends, tools, bisection);
  } catch (const StaleComparisons&) {
    progress("your code has changed since the interrupted search, so the search begins anew");
    bisection = {};
    search_with({}, ends, tools, bisection);
  }
}

}  // namespace perfrepro
