#include "matrix/inherited_packages.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "matrix/install/installed.hpp"
#include "matrix/install/installers.hpp"
#include "matrix/install/layer.hpp"
#include "matrix/install/wheel_index.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/progress.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

StringMap pins_in(const std::string& text) {
  StringMap pins;
  for (const auto& line : split(text, '\n')) {
    if (const auto pin = parse_requirement(line)) pins[pin->name] = pin->pin();
  }
  return pins;
}

/// Resolves as many of the requirements as could be installed together on that day.
class DatedResolver {
 public:
  DatedResolver(std::string date, std::string python)
      : date_(std::move(date)), python_(std::move(python)) {
    // The stack has settled its torch, so the resolver is told that none is needed.
    write_file_atomically(scratch_.path() / "overrides.txt", "torch ; sys_platform == 'none'");
  }

  StringMap resolve(const Strings& requirements) {
    add(requirements);
    if (accepted_.empty()) {
      throw CannotMeasure(fmt::format(
          "no package had a wheel for Python {} on {}: name an older one with python=, or an index "
          "that gives the times of uploads:\n{}",
          python_, date_, failure_));
    }
    return pins_;
  }

 private:
  void add(const Strings& requirements) {
    const Strings all = accepted_ + requirements;
    const Completed completed = resolve_wheels(
        all, python_, {"--exclude-newer", date_, "--override", scratch_.path() / "overrides.txt"});
    if (completed.status.ok()) {
      accepted_ = all;
      pins_ = pins_in(completed.output);
      return;
    }
    // uv ends with 1 if there is no solution.
    if (completed.status.code != 1)
      require_success(completed, "the package indexes could not be searched");
    failure_ = completed.last_words(5);
    if (requirements.size() == 1) return;
    const auto middle = requirements.begin() + static_cast<std::ptrdiff_t>(requirements.size() / 2);
    add({requirements.begin(), middle});
    add({middle, requirements.end()});
  }

  std::string date_;
  std::string python_;
  TemporaryFolder scratch_;
  Strings accepted_;
  StringMap pins_;
  std::string failure_;
};

/// None is newer than it is now. The past does not change, so the answer is kept.
StringMap versions_on(const std::string& date, const StringMap& versions,
                      const std::string& python) {
  Strings requirements;
  for (const auto& [name, version] : versions)
    requirements.push_back(name + "<=" + version.substr(0, version.find('+')));
  const fs::path file = cache_folder() / "index" /
                        fmt::format("{}-{}-{}.json", date, python, digest_of(requirements));
  if (!fs::exists(file)) {
    progress(
        fmt::format("asking the index for {} as of {}", counted(versions.size(), "package"), date));
    write_json_file(file, {{"pins", DatedResolver(date, python).resolve(requirements)}});
  }
  return JsonNode::load(file).text_map_of("pins");
}

bool goes_with_the_stack(const std::string& name) {
  return contains(Strings{"torch", "pip", "setuptools", "wheel", "perfrepro"}, name) ||
         comes_with_torch(name);
}

bool is_from_an_index(const InstalledPackage& package) {
  return !fs::exists(package.record / "direct_url.json") ||
         trim(try_read_file(package.record / "INSTALLER").value_or("")) == "conda";
}

}  // namespace

Requirements inherited_packages(const StackSpec& spec, const fs::path& python,
                                const std::optional<fs::path>& replaced) {
  Requirements inherited;
  const std::string date = spec.value("date");
  if (!replaced && date.empty()) return inherited;
  StringMap own;
  for (const auto& [name, package] :
       packages_in(require_interpreter(replaced.value_or(python)).sites)) {
    if (goes_with_the_stack(name)) continue;
    if (is_companion(name)) {
      if (replaced) inherited.companions.push_back(name);
    } else if (is_from_an_index(package)) {
      own[name] = package.version;
    } else if (replaced) {
      inherited.notes.push_back(name + " came from no index, so it is left out; --with adds it");
    }
  }
  const StringMap dated = date.empty() || own.empty()
                              ? own
                              : versions_on(date, own, require_interpreter(python).version);
  Strings later;
  for (const auto& [name, version] : own) {
    if (dated.count(name) == 0) later.push_back(name);
  }
  if (!later.empty()) {
    constexpr std::size_t kMostNames = 8;
    inherited.notes.push_back(
        fmt::format("these had no wheel on {} that goes with the others, and {}: {}", date,
                    replaced ? "are left out" : "stay as they are", first_few(later, kMostNames)));
  }
  for (const auto& [name, version] : dated) {
    // A key's own layer comes later, and moves what it must.
    const bool is_keyed = date.empty() && spec.packages().count(name) > 0;
    if (!is_keyed && !goes_with_the_stack(name) && !is_companion(name) &&
        (replaced || lookup(own, name) != version))
      inherited.lines.push_back(name + "==" + version);
  }
  return inherited;
}

std::string torch_on(const std::string& date, const std::string& version,
                     const std::string& python) {
  const Completed completed =
      resolve_wheels({"torch<=" + version}, python, {"--no-deps", "--exclude-newer", date});
  require_success(
      completed,
      fmt::format("torch had no wheel for Python {} on {}; name an older one with python=", python,
                  date));
  return Version(lookup(pins_in(completed.output), "torch")).release().text();
}

}  // namespace perfrepro
