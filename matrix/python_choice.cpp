#include "matrix/python_choice.hpp"

#include <fmt/format.h>

#include "matrix/install/package_cache.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

/// "3.7" for a package that holds _C.cpython-37m-x86_64-linux-gnu.so.
std::string python_of_package(const fs::path& package) {
  constexpr std::string_view kStart = "_C.cpython-3";
  for (const auto& file : folder_entries(package)) {
    const std::string name = file.filename().string();
    if (starts_with(name, kStart))
      return "3." + Version(name.substr(kStart.size())).first_parts(1).text();
  }
  return {};
}

/// Looks in torch's own folder, in a folder of wheels, and in a conda environment.
std::string python_below(const fs::path& folder) {
  std::vector<fs::path> packages = {folder, folder / "torch"};
  for (const auto& entry : folder_entries(folder / "lib")) {
    if (starts_with(entry.filename().string(), "python3"))
      packages.push_back(entry / "site-packages" / "torch");
  }
  for (const auto& package : packages) {
    if (std::string python = python_of_package(package); !python.empty()) return python;
  }
  return {};
}

/// From the same source if that has one, since builds from two differ in their BLAS and OpenMP.
Package build_like(const StackPlan& plan, const std::string& python, bool needs_conda,
                   const KnownReleases& known) {
  StackSpec like{plan.spec.text, StackSpec::Origin::release, {}, {{"torch", plan.torch_version()}}};
  const bool keeps_cuda = plan.device.is_gpu() || plan.spec.wants_gpu();
  like.keys["cuda"] = keeps_cuda ? Version(plan.cuda_version()).first_parts(2).text() : kNoCuda;
  like.keys["source"] = name_of(needs_conda ? PackageSource::conda : plan.source());
  const TorchShelves shelves = real_shelves(known, python);
  try {
    return choose_release(like, std::nullopt, shelves);
  } catch (const std::runtime_error&) {
    if (needs_conda || plan.spec.source()) throw;
  }
  like.keys.erase("source");
  return choose_release(like, std::nullopt, shelves);
}

void replace_build(StackPlan& plan, const Package& build) {
  if (build.source != plan.source()) {
    plan.notes.push_back(fmt::format("its torch comes from {} in place of {}",
                                     name_of(build.source), name_of(plan.source())));
  }
  // A file lists all its packages itself.
  if (plan.on_disk && plan.spec.file.empty()) plan.replaced = plan.on_disk;
  plan.on_disk.reset();
  plan.release = build;
}

}  // namespace

std::string python_of(const LibTorch& libtorch) { return python_below(libtorch.root); }

void choose_python(StackPlan& plan, const EnvironmentFile& file, const KnownReleases& known) {
  const bool needs_conda = !file.packages.conda.empty();
  if (needs_conda && plan.spec.source() == PackageSource::pip) {
    throw BadInput(fmt::format("{} lists conda packages, so it cannot go with source=pip",
                               plan.spec.file.string()));
  }
  if (needs_conda && (plan.on_disk || plan.release->source != PackageSource::conda))
    replace_build(plan, build_like(plan, "", needs_conda, known));
  const std::string named = plan.spec.value("python");
  const std::string python = named.empty() ? file.python : named;
  if (python.empty()) return;
  const fs::path folder = plan.on_disk ? plan.on_disk->root : package_prefix(*plan.release);
  // Conda packages are solved for anew, and only a build for a named Python is sure to keep it.
  if (!needs_conda && plan.is_on_disk() && python_below(folder) == python) return;
  try {
    replace_build(plan, build_like(plan, python, needs_conda, known));
  } catch (const std::runtime_error& error) {
    const std::string cause =
        fmt::format("torch {} cannot be had for Python {}; for that Python, {}",
                    plan.torch_version(), python, error.what());
    if (!named.empty()) throw CannotMeasure(cause);
    plan.notes.push_back("the file's Python gives way, because " + cause);
  }
}

}  // namespace perfrepro
