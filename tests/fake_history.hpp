#pragma once

#include <cmath>
#include <random>

#include "report/bisection_text.hpp"
#include "report/reasons.hpp"
#include "studies/compare.hpp"
#include "tests/fake_machine.hpp"

namespace perfrepro {

/// Made-up packages, releases and commits, which a search measures on the fake machine.
struct FakeHistory {
  /// By key, oldest first. GOOD has the first of each and BAD the last.
  std::map<std::string, Strings> versions;
  /// Of what was loaded, relative to GOOD's. Zero stands for a stack that will not install.
  std::function<double(const Configuration&)> cost;
  /// What an installer moves beyond the keys that the stack names.
  std::function<void(Configuration& loaded, const StringMap& named)> resolve = [](auto&,
                                                                                  const auto&) {};
  Strings never_imported;
  /// What a profile of any pair shows.
  Suspects suspects;
  /// The digest of the user's modules.
  std::string own_code = "as written";
  /// The releases of torch that conda-forge lacks. If it is set, both ends are releases from there.
  std::optional<Strings> lacking_in_conda;
  /// The standard deviation of the logarithm of a process's time.
  double noise = 0;
  std::mt19937_64 random{1};

  /// The base of each comparison that was begun.
  Strings compared;
  std::size_t interrupt_after = SIZE_MAX;
  std::vector<Comparison> kept;

  /// Whether a configuration has what this version brought.
  [[nodiscard]] bool has(const Configuration& loaded, const std::string& key,
                         const std::string& version) const {
    const Strings& all = versions.at(key);
    return std::find(all.begin(), all.end(), lookup(loaded, key)) >=
               std::find(all.begin(), all.end(), version) &&
           loaded.count(key) > 0 && lookup(loaded, kRevertKey) != version;
  }

  Bisection search() {
    BisectTools tools;
    tools.compare = [this](const auto&... arguments) { return compare(arguments...); };
    tools.axis_between = [this](const auto&... arguments) { return axis_between(arguments...); };
    tools.profile = [this](const Pair&) { return suspects; };
    tools.sources = {PackageSource::conda, PackageSource::pip};
    tools.earlier = kept;
    tools.keep = [this](const auto& comparisons) { kept = comparisons; };
    Bisection bisection;
    compared.clear();
    bisect({end_at("/good"), end_at("/bad")}, tools, bisection);
    put_into_words(bisection);
    return bisection;
  }

 private:
  [[nodiscard]] Configuration installed_in(const std::string& head) const {
    Configuration values = {{"torch", "2.0.0"}, {"python", "3.11"}};
    for (const auto& [key, all] : versions)
      values[key] = head == "/good" ? all.front() : all.back();
    return values;
  }

  [[nodiscard]] BisectEnd end_at(const std::string& head) const {
    const Configuration values = installed_in(head);
    const bool is_one_place = std::none_of(versions.begin(), versions.end(), [](const auto& axis) {
      return axis.first != "git" && !is_written_key(axis.first);
    });
    StackParts parts{lacking_in_conda ? "" : is_one_place ? "/bad" : head, {}};
    for (const auto& [key, value] : values) {
      if (key == "git" || is_written_key(key) || (key == "torch" && lacking_in_conda))
        parts.keys[key] = value;
    }
    if (lacking_in_conda) parts.keys["source"] = "conda";
    const auto origin = lacking_in_conda ? StackSpec::Origin::release : StackSpec::Origin::folder;
    return {{join_stack(parts), origin, parts.head, parts.keys},
            values.at("torch"),
            PackageSource::conda};
  }

  [[nodiscard]] Configuration load(const std::string& stack) const {
    const StackParts parts = split_stack(stack);
    Configuration loaded = installed_in(parts.head);
    for (const auto& [key, unused] : versions) {
      if (is_written_key(key)) loaded.erase(key);
    }
    for (const auto& [key, value] : parts.keys) loaded[key] = value;
    resolve(loaded, parts.keys);
    return loaded;
  }

  [[nodiscard]] Environment environment_of(const Configuration& loaded) const {
    Environment environment{{{"device", "cpu"}, {"code", own_code}}, {}, {}};
    for (const auto& [key, value] : loaded) {
      if (key == "torch" || key == "python" || key == "git") environment.facts[key] = value;
      if (!starts_with(key, kPackagePrefix)) continue;
      environment.packages[axis_name(key)] = value;
      if (!contains(never_imported, key)) environment.imported.push_back(axis_name(key));
    }
    return environment;
  }

  Comparison compare(const std::string& base, const std::string& candidate,
                     const Strings& /*cases*/, const IsSettled& is_settled) {
    if (compared.size() == interrupt_after) throw Interrupted();
    compared.push_back(base);
    FakeMachine machine;
    const auto side_on = [&](const std::string& stack) {
      // Long calls, so that a process makes few.
      const double ms = 1000 * cost(load(stack));
      if (ms == 0) throw CannotMeasure("it will not install");
      const auto time = [this, ms, bias = std::map<int, double>()](const FakeCall& call) mutable {
        return ms *
               std::exp(noise * bias.try_emplace(call.process, std::normal_distribution()(random))
                                    .first->second);
      };
      Side side = side_of(std::make_shared<FakeSampler>(
          machine, std::map<std::string, FakeCase>{{"fake/step", {time}}}));
      side.subject.stack.text = stack;
      return side;
    };
    const Side base_side = side_on(base);
    CompareOptions options{machine.options(), Metric::wall, 0.1};
    options.measure.effort.budget_seconds = 1000;
    options.is_settled = is_settled;
    Comparison comparison = compare_side_by_side(base_side, side_on(candidate), options);
    comparison.base.environment = environment_of(load(base));
    comparison.candidate.environment = environment_of(load(candidate));
    put_into_words(comparison);
    return comparison;
  }

  [[nodiscard]] Axis axis_between(const std::string& key, const Point& good, const Point& bad,
                                  PackageSource source) const {
    Axis axis;
    if (versions.count(key) == 0 || is_written_key(key)) return axis;
    for (const auto& version : versions.at(key)) {
      if (has(good.values, key, version) || !has(bad.values, key, version) ||
          version == bad.value(key))
        continue;
      axis.versions.push_back(version);
      if (source == PackageSource::conda && contains(lacking_in_conda.value_or(Strings{}), version))
        axis.unavailable[version] = "not available from conda";
    }
    return axis;
  }
};

/// "1.0.0", "1.1.0" and so on; or for `git`, "c0", "c1" and so on.
inline Strings numbered_versions(const std::string& key, std::size_t count) {
  Strings versions;
  for (std::size_t number = 0; number < count; ++number)
    versions.push_back(key == "git" ? "c" + std::to_string(number)
                                    : "1." + std::to_string(number) + ".0");
  return versions;
}

}  // namespace perfrepro
