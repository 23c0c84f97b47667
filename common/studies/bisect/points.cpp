#include "studies/bisect/points.hpp"

#include <array>
#include <utility>

#include "matrix/install/requirements.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

bool moves_with_torch(const std::string& key) {
  const std::string name = axis_name(key);
  return starts_with(key, kPackagePrefix) && (is_companion(name) || follows_torch(name));
}

}  // namespace

bool is_written_key(const std::string& key) {
  return !starts_with(key, kPackagePrefix) &&
         !contains(Strings{"torch", "cudnn", "python", "git", "source", "date", "label",
                           kEnvironmentAxis},
                   key);
}

Point point_of(const MeasuredStack& measured, const Configuration& wanted) {
  const Environment& loaded = measured.environment;
  Point point{measured.stack, {}};
  Configuration& values = point.values;
  for (const auto& [key, value] : wanted) {
    if (is_written_key(key) || key == "torch" || key == "git" || key == kEnvironmentAxis)
      values[key] = value;
  }
  const auto take = [&](const char* key, const std::string& value) {
    if (!value.empty()) values[key] = value;
  };
  // LibTorch gives a nightly the number of the release that it leads to.
  if (!is_nightly_or_candidate(point.value("torch"))) take("torch", loaded.fact(Fact::torch));
  take("python", Version(lookup(loaded.facts, "python")).first_parts(2).text());
  take("git", lookup(loaded.facts, "git"));
  if (loaded.on_gpu()) take("cudnn", loaded.fact(Fact::cudnn));
  for (const auto& [name, version] : loaded.packages) {
    if (name == "torch") {
      if (is_nightly_or_candidate(version)) values["torch"] = Version(version).text();
    } else if (!includes(version, " ") && (!includes(version, "+") || is_companion(name))) {
      // Any other came from no index, so only its environment has it.
      values[kPackagePrefix + name] = version.substr(0, version.find('+'));
    }
  }
  for (const auto& name : loaded.imported) point.imported.insert(kPackagePrefix + name);
  return point;
}

Strings changes_between(const Point& good, const Point& bad, const Strings& named) {
  enum Rank { written, imported, unused, cudnn, python, torch, only_in_bad, count };
  const bool torch_differs = good.value("torch") != bad.value("torch");
  std::array<Strings, count> ranks;
  for (const auto& key : differing_keys(good.values, bad.values)) {
    if (torch_differs && (key == kEnvironmentAxis || moves_with_torch(key))) continue;
    Rank rank = key == "cudnn" || key == "cuda"             ? cudnn
                : key == "python"                           ? python
                : key == "torch" || key == kEnvironmentAxis ? torch
                                                            : written;
    if (starts_with(key, kPackagePrefix)) {
      const bool is_used = good.imported.count(key) + bad.imported.count(key) > 0;
      // No key takes a package away, so that has to wait for the environment that lacks it.
      rank = !is_used && !contains(named, key) ? unused
             : good.values.count(key) == 0     ? only_in_bad
                                               : imported;
    }
    ranks.at(rank).push_back(key);
  }
  const Strings unused_packages = std::exchange(ranks[unused], {});
  Strings changes;
  for (const auto& keys : ranks) changes += keys;
  if (!changes.empty() && changes != Strings{kEnvironmentAxis}) return changes;
  for (const auto& key : unused_packages)
    changes.insert(good.values.count(key) > 0 ? changes.begin() : changes.end(), key);
  return changes;
}

Configuration with_change(Configuration values, const std::string& key,
                          const Configuration& other) {
  for (const auto& moved : differing_keys(values, other)) {
    if (moved != key && !(key == "torch" && (moved == kEnvironmentAxis || moves_with_torch(moved))))
      continue;
    values.erase(moved);
    if (other.count(moved) > 0) values[moved] = other.at(moved);
  }
  return values;
}

std::string axis_name(const std::string& key) {
  return starts_with(key, kPackagePrefix) ? key.substr(std::string_view(kPackagePrefix).size())
                                          : key;
}

std::string version_at(const Point& point, const std::string& key) {
  if (point.values.count(key) > 0) return point.value(key).empty() ? "''" : point.value(key);
  return key == "git" ? "the work tree" : starts_with(key, kPackagePrefix) ? "absent" : "unset";
}

}  // namespace perfrepro
