#include "studies/bisect/lines.hpp"

#include <fmt/format.h>

#include "support/version.hpp"

namespace perfrepro {
namespace {

std::string undone_in_words(const Strings& undone) {
  constexpr std::size_t kMostNames = 3;
  const Strings names = mapped(undone, axis_name);
  if (names.size() <= kMostNames) return join(names, ", ") + " undone";
  return fmt::format("{} changes, {} to {}, undone", names.size(), names.front(), names.back());
}

}  // namespace

Line line_of_changes(const Pair& pair, const Strings& changes, const StackWriter& writer,
                     bool has_suspect) {
  Line line{
      kChangesAxis, {{"none undone", Wanted::again(pair.bad), 1}}, StepSearch::Order::undoing};
  const auto is_cheap = [](const std::string& key) {
    return !contains(Strings{"cudnn", "cuda", "python", "torch", kEnvironmentAxis}, key);
  };
  // The first probe undoes all that is cheap to undo, which is what the workload imported.
  const auto cheap = static_cast<std::size_t>(
      std::find_if_not(changes.begin(), changes.end(), is_cheap) - changes.begin());
  Configuration values = pair.bad.values;
  Strings undone;
  for (std::size_t count = 1; count < changes.size(); ++count) {
    undone.push_back(changes[count - 1]);
    values = with_change(values, undone.back(), pair.good.values);
    const Wanted wanted = writer.wanted(values, undone);
    const std::string& stack = wanted.stacks[0];
    // A package that only the bad side has stays until its environment goes.
    if (stack == line.stops.back().wanted.stacks[0] || stack == pair.good.stack) continue;
    line.stops.push_back({undone_in_words(undone), wanted, count < cheap ? 1 : 0});
  }
  if (cheap == 0) line.stops.front().series = 0;
  if (has_suspect) line.stops.front().series = 2;
  line.stops.push_back({"all undone", Wanted::again(pair.good)});
  std::reverse(line.stops.begin(), line.stops.end());
  return line;
}

Line line_of_versions(const Pair& pair, const Strings& changes, const std::string& key,
                      const Axis& axis, const StackWriter& writer) {
  Configuration held = pair.bad.values;
  for (const auto& other : changes) {
    if (other != key &&
        (starts_with(other, kPackagePrefix) || other == "python" || other == "cudnn"))
      held.erase(other);
  }
  Line line{axis_name(key), {{version_at(pair.good, key), Wanted::again(pair.good)}}};
  for (const auto& version : axis.versions) {
    Configuration values =
        key == "torch" ? StackWriter::with_torch(held, version, writer.source_of(held)) : held;
    values[key] = version;
    line.stops.push_back(
        {version, writer.wanted(values, {key}), 0, lookup(axis.unavailable, version)});
  }
  line.stops.push_back({version_at(pair.bad, key), Wanted::again(pair.bad)});
  if (key == "git") {
    if (held.count(kRevertKey) > 0 || held.count("git") == 0) return line;
    line.without = [&writer](const Point& point, const std::string& commit) {
      Configuration values = point.values;
      values[kRevertKey] = commit;
      return writer.wanted(values, {});
    };
    return line;
  }
  constexpr int kMostSeriesToWalk = 8;
  int series = 0;
  for (std::size_t index = 1; index < line.stops.size(); ++index) {
    const std::string& version = line.stops[index].version;
    const bool is_new =
        is_nightly_or_candidate(version) ||
        !Version(version).first_parts(2).covers(Version(line.stops[index - 1].version));
    line.stops[index].series = series += is_new ? 1 : 0;
  }
  const bool has_few_releases = (key == "torch" || key == "cudnn") && !axis.versions.empty() &&
                                !is_nightly_or_candidate(axis.versions.front());
  if (series <= kMostSeriesToWalk || has_few_releases) line.order = StepSearch::Order::walking;
  return line;
}

}  // namespace perfrepro
