#include "studies/bisect/narrowing.hpp"

#include <fmt/format.h>

#include "support/errors.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

/// The same for two pairs that differ alike, however their stacks are written.
std::string differences_of(const Pair& pair, Strings changes) {
  std::sort(changes.begin(), changes.end());
  for (auto& key : changes) key = join({key, pair.good.value(key), pair.bad.value(key)}, " ");
  return join(changes, "\n");
}

bool is_package(const std::string& key) { return starts_with(key, kPackagePrefix); }

std::size_t likely_probes(const Line& line) {
  const std::size_t halvings = halvings_of(line.stops.size() - 2);
  if (line.order != StepSearch::Order::walking) return halvings;
  return std::min(line.stops.size() - 2,
                  static_cast<std::size_t>(line.stops.back().series / 2 + 1));
}

}  // namespace

Narrowing::Narrowing(const BisectTools& tools, BisectTrials& trials, StackWriter& writer,
                     Strings named, Bisection& bisection)
    : tools_(tools),
      trials_(trials),
      writer_(writer),
      named_(std::move(named)),
      bisection_(bisection) {}

std::vector<Culprit> Narrowing::culprits_of(const Pair& pair) {
  narrow({pair}, {});
  return std::exchange(culprits_, {});
}

Strings Narrowing::ordered_changes(const Pair& pair) {
  Strings changes = changes_between(pair.good, pair.bad, named_);
  if (!suspects_ && count_if(changes, is_package) > 1) suspects_ = tools_.profile(pair);
  const auto share_of = [&](const std::string& key) {
    const bool is_suspect =
        suspects_ && suspects_->count(key) > 0 && pair.good.values.count(key) > 0;
    return is_suspect ? suspects_->at(key).share : 0;
  };
  sort_descending(changes, share_of);
  return changes;
}

/// Where packages cannot be installed apart, no timing tells which is to blame. A profile does, if
/// most of the lost time is in changed code of one, and none in the others.
bool Narrowing::only_the_first_is_to_blame(const Pair& pair, const Strings& changes) const {
  constexpr double kMost = 0.5;
  if (changes.size() < 2 || !all_of(changes, is_package)) return false;
  Suspects suspects = tools_.profile(pair);
  return std::none_of(changes.begin() + 1, changes.end(),
                      [&](const auto& key) { return suspects.count(key) > 0; }) &&
         suspects[changes[0]].share_in_changed_code > kMost;
}

void Narrowing::narrow(const Step& step, const Strings& searched) {
  const Strings changes = ordered_changes(step.pair);
  for (const auto& key : changes) writer_.hold(key);
  const bool is_new = visited_.insert(differences_of(step.pair, changes)).second;
  if (is_new && changes.size() > 1 && tell_changes_apart(step, changes, searched)) return;
  for (const auto& key : changes) {
    if (search_versions(step, changes, key, searched)) return;
    if (key != changes[0] || !only_the_first_is_to_blame(step.pair, changes)) continue;
    culprits_.push_back({step, {key}, {changes.begin() + 1, changes.end()}});
    return;
  }
  if (contains(changes, "torch") && take_torch_from_one_source(step)) return;
  culprits_.push_back({step, changes});
}

std::vector<Step> Narrowing::steps_along(const Line& line, const Pair& pair, SearchPlan plan) {
  plan.points_between = line.stops.size() - 2;
  plan.likely_comparisons = likely_probes(line) + 1;
  if (plan.points_between > 0) tools_.on_plan(plan);
  const auto shown = [&](BisectPoint point) {
    if (point.against == bisection_.ends->candidate.stack) point.against.clear();
    return point;
  };
  auto& points = bisection_.other_points;
  const std::size_t earlier = points.size();
  const LineResult result = search_line(line, pair, trials_, [&](const BisectPoint& point) {
    tools_.on_point(points.emplace_back(shown(point)));
  });
  points.resize(earlier);
  for (const auto& point : result.points) points.push_back(shown(point));
  bisection_.axis = line.axis;
  if (result.unconfirmed) {
    bisection_.final_pair = result.unconfirmed->comparison;
    bisection_.final_releases = result.unconfirmed_versions;
  }
  for (const auto& step : result.fixed) {
    bisection_.notes.push_back(fmt::format(
        "a step of {} from {} to {} is not blamed, because a later one of its size takes it back",
        format_ratio(step.pair.ratio().estimate), step.pair.good.stack, step.pair.bad.stack));
  }
  return result.steps;
}

bool Narrowing::tell_changes_apart(const Step& step, const Strings& changes,
                                   const Strings& searched) {
  constexpr std::size_t kMostOrders = 6;
  Strings order = changes;
  const auto put_last = [&](const std::string& key) {
    std::stable_partition(order.begin(), order.end(), [&](const auto& one) { return one != key; });
  };
  for (const auto& key : stubborn_) put_last(key);
  for (std::size_t tried = 0; tried < std::min(changes.size(), kMostOrders); ++tried) {
    const bool has_suspect = suspects_ && suspects_->count(order.front()) > 0;
    const Line line = line_of_changes(step.pair, order, writer_, has_suspect);
    SearchPlan plan{kChangesAxis, mapped(order, axis_name), 0, 0, tools_.cost_of(step.pair, line)};
    if (bisection_.other_points.empty())
      plan.later_comparisons = likely_comparisons_for(order.front(), step.pair);
    const std::vector<Step> steps = steps_along(line, step.pair, plan);
    // Undoing one package may drag others along, so that as much differs as before.
    const auto is_narrower = [&](const Pair& pair) {
      const Strings left = changes_between(pair.good, pair.bad, named_);
      return any_of(changes, [&](const auto& key) { return !contains(left, key); }) &&
             visited_.count(differences_of(pair, left)) == 0;
    };
    if (steps.size() == 1 && !is_narrower(steps[0].pair)) {
      put_last(stubborn_.emplace_back(order.front()));
      continue;
    }
    for (const auto& part : steps) {
      Step found = step;
      found.pair = part.pair;
      // Those were versions of a change that has now been cleared, unless it is still here.
      const Strings left = changes_between(found.pair.good, found.pair.bad, named_);
      Strings still_searched =
          filtered(searched, [&](const auto& key) { return contains(left, key); });
      const bool is_same_axis = !searched.empty() && contains(left, searched.back());
      narrow(is_same_axis ? found : Step{found.pair}, still_searched);
    }
    return true;
  }
  return false;
}

Axis Narrowing::axis_between(const std::string& key, const Pair& pair, PackageSource source) {
  if (key != "git" && (pair.good.values.count(key) == 0 || pair.bad.values.count(key) == 0))
    return {};
  try {
    return tools_.axis_between(key, pair.good, pair.bad, source);
  } catch (const CannotMeasure& error) {
    add_once(bisection_.notes,
             fmt::format("the versions of {} between the two could not be listed: {}",
                         axis_name(key), error.what()));
    return {};
  }
}

/// With the final pair, the search for a partner and the pin.
std::size_t Narrowing::likely_comparisons_for(const std::string& key, const Pair& pair) {
  const Axis axis = axis_between(key, pair, writer_.source_of(pair.bad.values));
  return likely_probes(line_of_versions(pair, {}, key, axis, writer_)) + 3;
}

bool Narrowing::search_versions(const Step& step, const Strings& changes, const std::string& key,
                                Strings searched) {
  const Pair& pair = step.pair;
  // Between two releases of torch there may still be nightlies.
  if (contains(searched, key) && (key != "torch" || !step.untested.empty())) return false;
  if (is_package(key) && !visited_.insert("versions of " + differences_of(pair, {key})).second)
    return false;
  const Axis axis = axis_between(key, pair, writer_.source_of(pair.bad.values));
  if (axis.versions.empty()) return false;
  // What has been narrowed must not drift apart again.
  Strings free = filtered(changes, [&](const auto& other) { return !contains(searched, other); });
  const bool goes_on = !searched.empty() && searched.back() == key;
  searched.push_back(key);
  const SearchPlan plan{
      axis_name(key), {version_at(pair.good, key), version_at(pair.bad, key)}, 0, 0, axis.cost};
  for (Step found : steps_along(line_of_versions(pair, free, key, axis, writer_), pair, plan)) {
    if (goes_on) found.not_ruled_out += step.not_ruled_out;
    narrow(found, searched);
  }
  return true;
}

/// Builds from two sources differ in their BLAS and OpenMP as well, so a pair has both from one.
bool Narrowing::take_torch_from_one_source(const Step& step) {
  const Pair& pair = step.pair;
  const bool is_mixed = pair.good.value(kEnvironmentAxis) != pair.bad.value(kEnvironmentAxis);
  std::vector<PackageSource> sources = {writer_.source_of(pair.bad.values)};
  for (const auto source : tools_.sources) add_once(sources, source);
  if (!is_mixed) tried_sources_.insert(sources.front());
  for (const auto source : sources) {
    if (tried_sources_.count(source) > 0 || (!is_mixed && step.untested.empty())) continue;
    const Axis axis = axis_between("torch", pair, source);
    if (!is_mixed && axis.versions.size() == axis.unavailable.size()) continue;
    tried_sources_.insert(source);
    const Strings versions = {pair.good.value("torch"), pair.bad.value("torch")};
    tools_.on_plan({kSourceAxis, {name_of(source), versions[0], versions[1]}, 0, 1, axis.cost});
    const auto wanted = [&](const Point& point) {
      return writer_.wanted(StackWriter::with_torch(point.values, point.value("torch"), source),
                            {"torch"});
    };
    const Attempt attempt = trials_.compare(wanted(pair.good), wanted(pair.bad));
    if (attempt.pair && attempt.pair->is_slower()) {
      narrow({attempt.pair.value(), {}, step.not_ruled_out}, {});
      return true;
    }
    bisection_.notes.push_back(fmt::format(
        "with builds from {}, torch {} {} than {}{}", name_of(source), versions[1],
        attempt.pair ? "was not shown slower" : "could not be shown slower", versions[0],
        attempt.pair ? fmt::format(" ({})", format_ratio(attempt.pair->ratio().estimate))
                     : ": " + gist_of(attempt.reason)));
  }
  return false;
}

}  // namespace perfrepro
