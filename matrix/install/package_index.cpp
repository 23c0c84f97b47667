#include "matrix/install/package_index.hpp"

#include <fmt/format.h>

#include <chrono>
#include <functional>
#include <nlohmann/json.hpp>

#include "machine/host.hpp"
#include "matrix/install/conda.hpp"
#include "matrix/install/installers.hpp"
#include "matrix/install/wheel_index.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

Packages remembered(const std::string& question, const std::function<Packages()>& ask) {
  const fs::path file = cache_folder() / "index" / (question + ".json");
  const auto read = [&] { return read_as<Packages>(JsonNode::load(file)); };
  std::error_code missing;
  const auto written = fs::last_write_time(file, missing);
  if (!missing && fs::file_time_type::clock::now() - written < std::chrono::hours(24))
    return read();
  try {
    Packages packages = ask();
    write_json_file(file, to_json(packages));
    return packages;
  } catch (const CannotMeasure&) {
    if (missing) throw;
    return read();
  }
}

JsonNode search_conda(const std::string& name) {
  progress("asking conda-forge for its releases of " + name);
  const Completed completed = conda_search(name);
  if (!completed.status.ok() || !starts_with(completed.output, "{")) {
    throw CannotMeasure("conda-forge could not be searched:\n" + completed.last_words(5));
  }
  return JsonNode::parse(completed.output, "micromamba's answer");
}

/// "12.9" from the "129" of a build's name.
std::string cuda_from_digits(const std::string& text) {
  const std::string digits = text.substr(0, text.find_first_not_of("0123456789"));
  return digits.size() < 2 ? "" : digits.substr(0, digits.size() - 1) + "." + digits.back();
}

void add_if_new(Packages& packages, const Package& package) {
  const auto same = [&](const auto& other) { return other.id() == package.id(); };
  if (!any_of(packages, same)) packages.push_back(package);
}

Packages ask_for_torch_wheels(const std::string& index, const KnownReleases& known,
                              const std::string& named_python) {
  progress("asking the wheel index for its releases of torch");
  // Between them these Pythons have a wheel of every release. The machine's own comes first.
  Strings pythons = {"3.13", "3.10", "3.7"};
  if (!host_python_version().empty()) pythons.insert(pythons.begin(), host_python_version());
  const bool is_named = !named_python.empty();
  if (is_named) pythons = {named_python};
  Packages packages;
  std::string failure;
  for (const auto& python : pythons) {
    for (const auto& spelling : wheel_versions("torch", python, index, failure)) {
      const std::string release = spelling.substr(0, spelling.find('+'));
      const std::string local = spelling.substr(release.size());
      if (!Version::is_plain(release) && !is_nightly_or_candidate(release)) continue;
      if (!local.empty() && local != "+cpu" && !starts_with(local, "+cu")) continue;
      if (!is_named && !compiles_with(Version(release), Version(python))) continue;
      const std::string cuda = local.empty() ? known.wheel_cuda(Version(release).release())
                                             : cuda_from_digits(local.substr(3));
      add_if_new(
          packages,
          {"torch", release, cuda, PackageSource::pip, "torch==" + spelling, python, {}, is_named});
    }
  }
  if (packages.empty()) throw CannotMeasure("the wheel index could not be searched:\n" + failure);
  return packages;
}

Packages ask_for_cudnn(PackageSource source, const std::string& major) {
  Packages packages;
  if (source == PackageSource::conda) {
    for (const char* name : {"libcudnn", "cudnn"}) {
      for (const auto& package : read_conda_cudnn(search_conda(name), major))
        add_if_new(packages, package);
    }
    return packages;
  }
  const std::string name = "nvidia-cudnn-cu" + major;
  progress("asking the wheel index for its releases of " + name);
  std::string failure;
  for (const auto& version : wheel_versions(name, "3.12", "", failure)) {
    if (!Version::is_plain(version) || Version(version).part(0) < 7) continue;  // placeholders
    add_if_new(packages, {"cudnn", Version(version).first_parts(3).text(), major, source,
                          fmt::format("{}=={}", name, version), "3.12"});
  }
  if (packages.empty()) throw CannotMeasure("the wheel index could not be searched:\n" + failure);
  return packages;
}

/// "11" if the solver must be held to Python 3.11; empty if it may choose among these builds.
std::string python_for_build(const std::vector<JsonNode>& builds, const std::string& version,
                             const std::string& kind) {
  int newest_fit = 0;
  bool has_misfit = false;
  for (const auto& build : builds) {
    const std::string name = build.at("build").text();
    if (!starts_with(name, kind + "py3") || build.at("version").text() != version) continue;
    const int minor = Version(name.substr(kind.size() + 3)).part(0);
    const bool fits = compiles_with(Version(version), Version(fmt::format("3.{}", minor)));
    has_misfit = has_misfit || !fits;
    if (fits) newest_fit = std::max(newest_fit, minor);
  }
  return has_misfit && newest_fit > 0 ? std::to_string(newest_fit) : "";
}

}  // namespace

KnownReleases KnownReleases::read(const fs::path& file) {
  const JsonNode root = JsonNode::load_edited(file);
  root.require_format(1);
  return {root.texts_of("torch"), root.texts_of("cuda"), root.texts_of("cudnn"),
          root.text_map_of("wheel_cuda_since")};
}

std::string KnownReleases::wheel_cuda(const Version& release) const {
  Version latest;
  std::string found;
  for (const auto& [since, built_for] : wheel_cuda_since) {
    if (release.release() < Version(since) || Version(since) < latest) continue;
    latest = Version(since);
    found = built_for;
  }
  return found;
}

bool compiles_with(const Version& torch, const Version& python) {
  for (const auto& [before, newest] :
       {std::pair("2.1", "3.10"), {"2.4", "3.11"}, {"2.6", "3.12"}, {"2.10", "3.13"}}) {
    if (torch.release() < Version(before)) return torch.part(0) < 2 || !(Version(newest) < python);
  }
  return true;
}

Packages read_conda_torch(const JsonNode& answer, const std::string& named_python) {
  Packages packages;
  const auto builds = answer.at("result").items_of("pkgs");
  for (const bool generic_blas : {false, true}) {
    for (const auto& build : builds) {
      const std::string name = build.at("build").text();
      const std::string version = build.at("version").text();
      const auto python = name.find("py3");
      if (includes(name, "generic") != generic_blas || python == std::string::npos ||
          !Version::is_plain(version)) {
        continue;
      }
      const std::string cuda = starts_with(name, "cuda") ? cuda_from_digits(name.substr(4)) : "";
      const std::string kind = name.substr(0, python);
      const bool is_named = !named_python.empty();
      const std::string minor =
          is_named ? named_python.substr(2) : python_for_build(builds, version, kind);
      if (is_named && !starts_with(name.substr(python), "py3" + minor)) continue;
      add_if_new(packages, {"torch",
                            version,
                            cuda,
                            PackageSource::conda,
                            fmt::format("pytorch={}={}py3{}*", version, kind, minor),
                            named_python,
                            {},
                            is_named});
    }
  }
  return packages;
}

Packages read_conda_cudnn(const JsonNode& answer, const std::string& cuda_major) {
  const auto names_this_cuda = [&](const std::string& need) {
    const auto digit = need.find_first_of("0123456789");
    return (starts_with(need, "cuda-version ") || starts_with(need, "cudatoolkit ")) &&
           digit != std::string::npos && Version(cuda_major).covers(Version(need.substr(digit)));
  };
  const auto is_cudnn = [](const std::string& need) { return starts_with(need, "libcudnn"); };
  Packages packages;
  for (const auto& build : answer.at("result").items_of("pkgs")) {
    const auto needs = build.texts_of("depends");
    if (!any_of(needs, names_this_cuda) || any_of(needs, is_cudnn)) {
      continue;
    }
    const std::string version = build.at("version").text();
    add_if_new(
        packages,
        {"cudnn", Version(version).first_parts(3).text(), cuda_major, PackageSource::conda,
         fmt::format("{}={}={}", build.at("name").text(), version, build.at("build").text())});
  }
  return packages;
}

Package with_own_cuda(Package wheel) {
  if (wheel.source != PackageSource::pip || includes(wheel.requirement, "+")) return wheel;
  // Earlier wheels have CUDA built in, and only those for x86-64 have it.
  if (Version(wheel.version) < Version("1.13")) {
    if (machine_architecture() != "x86_64") wheel.cuda.clear();
    return wheel;
  }
  // The nodes of a cluster share one cache, and may differ in their architecture.
  const std::string question = fmt::format("torch-{}-pip-{}", wheel.version,
                                           short_hash(wheel.index + machine_architecture()));
  const auto ask = [answer = wheel]() mutable {
    progress("asking the wheel index which CUDA torch " + answer.version + " is built for");
    const Version cuda(cuda_required_by(answer.version, answer.python, answer.index));
    answer.cuda = cuda.first_parts(2).text();
    return Packages{answer};
  };
  try {
    wheel.cuda = remembered(question, ask).at(0).cuda;
  } catch (const CannotMeasure& error) {
    progress(fmt::format("torch {} is taken to be built for CUDA {}: {}", wheel.version, wheel.cuda,
                         error.what()));
  }
  return wheel;
}

Packages offered_torch(PackageSource source, const std::string& cuda, const KnownReleases& known,
                       const std::string& python) {
  const std::string suffix = python.empty() ? "" : "-py" + python;
  if (source == PackageSource::conda) {
    return remembered("torch-conda" + suffix,
                      [&] { return read_conda_torch(search_conda("pytorch"), python); });
  }
  const std::string variant = cuda.empty() ? "cpu" : "cu" + replace_all(cuda, ".", "");
  const std::string index =
      replace_all(environment_variable("PERFREPRO_PIP_INDEX"), "{cuda}", variant);
  // A wheel that was put into a folder a minute ago is on offer.
  const Strings identity = Strings{index} + wheels_in(index);
  Packages packages = remembered("torch-pip-" + short_hash(join(identity, "\n")) + suffix,
                                 [&] { return ask_for_torch_wheels(index, known, python); });
  for (auto& package : packages) package.index = index;
  return packages;
}

Packages offered_cudnn(PackageSource source, int cuda_major) {
  const std::string major = std::to_string(cuda_major);
  return remembered(fmt::format("libcudnn-cuda{}-{}", major, name_of(source)),
                    [&] { return ask_for_cudnn(source, major); });
}

}  // namespace perfrepro
