#include "matrix/axes/axis.hpp"

#include <fmt/format.h>

#include "matrix/install/cudnn.hpp"
#include "matrix/install/package_cache.hpp"
#include "matrix/install/package_index.hpp"
#include "matrix/install/wheel_index.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

Strings versions_between(const std::string& good, const std::string& bad, const Strings& all) {
  const Version from(good);
  const Version to(bad);
  Strings between = filtered(sorted_versions(all), [&](const std::string& version) {
    return std::min(from, to) < Version(version) && Version(version) < std::max(from, to);
  });
  if (to < from) std::reverse(between.begin(), between.end());
  return between;
}

Axis axis_of(const Strings& versions, const Strings& offered, const std::string& reason) {
  Axis axis{versions};
  for (const auto& version : versions) {
    if (!contains(offered, version)) axis.unavailable[version] = reason;
  }
  return axis;
}

std::string install_cost(const Package& like, std::size_t on_disk) {
  return fmt::format("each takes up to {} of disk, download included{}",
                     format_mebibytes(mebibytes_to_install(like)),
                     on_disk > 0
                         ? fmt::format(", but {} installed",
                                       on_disk == 1 ? "1 is" : fmt::format("{} are", on_disk))
                         : "");
}

}  // namespace

Axis torch_axis(const std::string& good, const std::string& bad, PackageSource source,
                const std::string& cuda, const KnownReleases& known) {
  Packages packages = installed_packages();
  const auto versions = [&] {
    Strings found;
    for (const auto& package : packages) {
      if (package.product == "torch" && package.source == source) add_once(found, package.version);
    }
    return found;
  };
  const std::size_t on_disk = versions_between(good, bad, versions()).size();
  try {
    packages += offered_torch(source, Version(cuda).text(), known);
  } catch (const CannotMeasure& error) {
    progress(std::string("only installed releases can be tried: ") + error.what());
  }
  const Strings offered = versions();
  // The branch of a release is cut weeks before it, so releases do not lie among nightlies.
  const bool among_nightlies = includes(good, ".dev") && includes(bad, ".dev");
  Strings releases = known.torch;
  Strings early;
  for (const auto& version : offered) {
    if (!is_nightly_or_candidate(version)) releases.push_back(version);
    if (among_nightlies ? includes(version, ".dev") : is_nightly_or_candidate(version))
      early.push_back(version);
  }
  Strings between = among_nightlies ? Strings{} : versions_between(good, bad, releases);
  if (between.empty()) between = versions_between(good, bad, early);
  Axis axis = axis_of(between, offered, "not available from " + name_of(source));
  const auto like = find_if(packages, [&](const Package& package) {
    return package.product == "torch" && package.source == source &&
           contains(between, package.version) &&
           (source == PackageSource::pip || package.cuda.empty() == Version(cuda).empty());
  });
  if (like != packages.end()) axis.cost = install_cost(*like, on_disk);
  return axis;
}

Axis cudnn_axis(const std::string& good, const std::string& bad, int cuda_major,
                const KnownReleases& known) {
  Strings offered;
  for (const auto& copy : cudnn_copies_on_machine()) {
    if (copy.cuda_major == cuda_major) add_once(offered, copy.version);
  }
  const std::size_t on_disk = versions_between(good, bad, offered).size();
  try {
    for (const auto& package : installable_cudnn(cuda_major)) add_once(offered, package.version);
  } catch (const CannotMeasure& error) {
    progress(std::string("only copies of cuDNN on this machine can be tried: ") + error.what());
  }
  Strings all = offered;
  for (const auto& series : known.cudnn) {
    if (!newest_covered(Version(series), all)) all.push_back(series + ".0");
  }
  Axis axis = axis_of(versions_between(good, bad, all), offered,
                      "not available from this machine or an index");
  axis.cost = install_cost({"cudnn", bad, "", PackageSource::pip, ""}, on_disk);
  return axis;
}

Axis python_axis(const std::string& good, const std::string& bad) {
  Strings all;
  for (int minor = 0; minor < std::max(Version(good).part(1), Version(bad).part(1)); ++minor)
    all.push_back(fmt::format("3.{}", minor));
  return {versions_between(good, bad, all), {}, "each installs the stack's torch once more"};
}

Axis package_axis(const std::string& name, const std::string& good, const std::string& bad,
                  const std::string& python) {
  const Strings between = versions_between(good, bad, releases_of(name, python));
  std::string failure;
  const Strings with_wheel = wheel_versions(name, python, "", failure);
  // Building an old release for a later Python takes long, and mostly fails.
  Axis axis = with_wheel.empty()
                  ? Axis{between}
                  : axis_of(between, with_wheel, "it has no wheel for Python " + python);
  const double bytes = bytes_of_wheels({name + "<=" + bad}, python);
  axis.cost = bytes > 0 ? "each downloads about " + format_mebibytes(bytes / kBytesPerMebibyte)
                        : "each is a download";
  return axis;
}

Axis commit_axis(const fs::path& work_tree, const std::string& good, const std::string& bad) {
  const auto commits = [&](const std::string& from, const std::string& to) {
    Strings found =
        git_entries(work_tree, {"log", "-z", "--first-parent", "--reverse", "--no-show-signature",
                                "--format=%H", fmt::format("{}..{}", from, to), "--"});
    if (!found.empty() && !to.empty()) found.pop_back();
    return found;
  };
  // Git takes an empty end of a range for HEAD.
  Strings between = commits(good, bad);
  if (between.empty()) {
    between = commits(bad, good);
    std::reverse(between.begin(), between.end());
  }
  return {between, {}, "each is a checkout in perfrepro's cache, and no download"};
}

}  // namespace perfrepro
