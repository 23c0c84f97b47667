#include "studies/bisect/stack_writer.hpp"

#include "matrix/install/requirements.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

bool is_bare_release(const StackSpec& spec) {
  return spec.origin == StackSpec::Origin::release && spec.file.empty();
}

/// Without the name of a stack of the matrix, whose keys could not be dropped.
StackParts parts_of(const BisectEnd& end) {
  const StackSpec& spec = end.spec;
  StackParts parts{split_stack(spec.text).head, spec.keys};
  parts.keys.erase("label");
  std::error_code absent;
  if (is_bare_release(spec)) {
    parts.head.clear();
    parts.keys["torch"] = end.torch;
    parts.keys["source"] = name_of(end.source);
  } else if (!fs::exists(parts.head, absent)) {
    parts.head = !spec.file.empty()     ? spec.file
                 : !spec.folder.empty() ? spec.folder
                 : spec.is_known_good   ? kKnownGoodStack
                                        : kCurrentStack;
  }
  return parts;
}

/// As a key, 2.0 would mean the newest 2.0.x.
std::string exactly(std::string version) {
  while (Version::is_plain(version) && split(version, '.').size() < 3) version += ".0";
  return version;
}

/// Ends a version that stands for the newest of its series.
constexpr const char* kAnyPatch = ".*";

}  // namespace

Configuration configuration_of(const BisectEnds& ends, std::size_t side) {
  const BisectEnd& end = ends.at(side);
  const StackSpec& good = ends[0].spec;
  const StackSpec& bad = ends[1].spec;
  const bool are_in_one_place = good.origin == bad.origin &&
                                good.is_known_good == bad.is_known_good &&
                                good.folder == bad.folder && good.file == bad.file &&
                                good.value("date") == bad.value("date") &&
                                ends[0].torch == ends[1].torch && ends[0].source == ends[1].source;
  Configuration values = end.spec.keys;
  values["torch"] = end.torch;
  values[kEnvironmentAxis] = is_bare_release(end.spec)       ? name_of(end.source)
                             : side == 1 || are_in_one_place ? "BAD"
                                                             : "GOOD";
  return values;
}

StackWriter::StackWriter(BisectEnds ends, std::array<Point, 2> loaded)
    : ends_(std::move(ends)), loaded_(std::move(loaded)) {
  for (const auto& point : loaded_) held_.insert(point.imported.begin(), point.imported.end());
  for (const auto& end : ends_) {
    for (const auto& [key, unused] : end.spec.keys) held_.insert(key);
  }
}

PackageSource StackWriter::source_of(const Configuration& values) const {
  const std::string environment = lookup(values, kEnvironmentAxis);
  if (contains(names_of(PackageSource{}), environment))
    return parse_name<PackageSource>("source", environment);
  return ends_.at(environment == "GOOD" ? 0 : 1).source;
}

Configuration StackWriter::with_torch(Configuration values, const std::string& torch,
                                      PackageSource source) {
  const Configuration before = values;
  values = with_change(values, "torch", {{"torch", torch}, {kEnvironmentAxis, name_of(source)}});
  for (const auto& constraint : constraints_for(torch)) {
    const std::size_t sign = constraint.find_first_of("<>=");
    const std::string name = constraint.substr(0, sign);
    const std::string bound = constraint.substr(constraint.find_first_not_of("<>=", sign));
    const std::string key = kPackagePrefix + name;
    if (before.count(key) == 0) continue;
    if (constraint[sign] == '=') {
      values[key] = bound;
    } else if (const bool is_below = Version(before.at(key)) < Version(bound);
               constraint[sign] == '>') {
      values[key] = is_below ? bound + kAnyPatch : before.at(key);
    } else if (!is_below) {
      values[key] = std::to_string(Version(bound).part(0) - 1) + kAnyPatch;
    }
  }
  return values;
}

StringMap StackWriter::keys_beyond(const Configuration& values, const Configuration& base) const {
  StringMap keys;
  for (const auto& [key, value] : values) {
    if (key == kEnvironmentAxis || key == "source" || key == "date" || key == "label" ||
        (base.count(key) > 0 && base.at(key) == value))
      continue;
    if (!starts_with(key, kPackagePrefix)) {
      keys[key] = value;
    } else if (held_.count(key) > 0 && !(base.empty() && comes_with_torch(axis_name(key)))) {
      keys[key] = ends_with(value, kAnyPatch) ? replace_all(value, kAnyPatch, "") : exactly(value);
    }
  }
  return keys;
}

std::optional<std::string> StackWriter::on_an_end(const Configuration& values,
                                                  std::size_t side) const {
  const Point& own = loaded_.at(side);
  Strings fixed = {kEnvironmentAxis, "torch", "cuda"};
  // Installed for another Python, a release would come with other packages.
  if (is_bare_release(ends_.at(side).spec)) fixed.emplace_back("python");
  for (const auto& key : fixed) {
    if (own.value(key) != lookup(values, key)) return std::nullopt;
  }
  const StackParts written = parts_of(ends_.at(side));
  StackParts parts = written;
  for (const auto& [key, unused] : written.keys) {
    if (values.count(key) == 0 && key != "source" && key != "date") parts.keys.erase(key);
  }
  for (const auto& [key, value] : keys_beyond(values, own.values)) parts.keys[key] = value;
  return parts.keys == written.keys ? own.stack : join_stack(parts);
}

Wanted StackWriter::wanted(const Configuration& values, const Strings& varied) const {
  const auto on_good = on_an_end(values, 0);
  const auto on_bad = on_an_end(values, 1);
  if (on_good && (!on_bad || on_good == loaded_[0].stack)) return {{*on_good}, values};
  if (on_bad) return {{*on_bad}, values};

  StackParts parts{"", keys_beyond(values, {})};
  parts.keys["source"] = name_of(source_of(values));
  Strings stacks = {join_stack(parts)};
  for (const char* prefix : {"cudnn", "python", kPackagePrefix}) {
    for (const auto& [key, unused] : StringMap(parts.keys)) {
      const bool is_let_go = key == prefix || (ends_with(prefix, ".") && starts_with(key, prefix));
      if (is_let_go && !contains(varied, key)) parts.keys.erase(key);
    }
    add_once(stacks, join_stack(parts));
  }
  return {stacks, values};
}

}  // namespace perfrepro
