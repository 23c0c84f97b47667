#include "matrix/python_choice.hpp"

#include <fmt/format.h>

#include "matrix/inherited_packages.hpp"
#include "matrix/install/installers.hpp"
#include "matrix/install/package_cache.hpp"
#include "matrix/install/package_index.hpp"
#include "matrix/probe.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

/// From the same source if that has one, since builds from two differ in their BLAS and OpenMP. A
/// build for the CPU is never replaced by one that brings CUDA along.
Package build_like(const StackPlan& plan, const std::string& torch, const std::string& python,
                   bool needs_conda, const KnownReleases& known) {
  StackSpec like{plan.spec.text, StackSpec::Origin::release, {}, {{"torch", torch}}};
  const bool keeps_cuda = plan.device.is_gpu() || plan.spec.wants_gpu();
  like.keys["cuda"] = keeps_cuda ? Version(plan.cuda_version()).first_parts(2).text() : kNoCuda;
  // Another release was built for another CUDA.
  if (keeps_cuda && torch != plan.torch_version() && !plan.spec.wants_gpu())
    like.keys.erase("cuda");
  const auto gpu = like.keys.count("cuda") > 0 ? std::nullopt : find_gpu(plan.device.gpu);
  const PackageSource source = needs_conda ? PackageSource::conda : plan.source_of_like_builds();
  like.keys["source"] = name_of(source);
  const TorchIndexes indexes = real_indexes(known, python);
  try {
    return choose_release(like, gpu, indexes);
  } catch (const std::runtime_error&) {
    if (needs_conda || plan.spec.source()) throw;
    like.keys.erase("source");
    Package other = choose_release(like, gpu, indexes);
    if (plan.is_for_cpu_alone() && !other.cuda.empty()) throw;
    return other;
  }
}

std::string python_of(const StackPlan& plan) {
  if (!plan.is_on_disk()) return plan.release->python;
  return python_of_torch(plan.on_disk ? plan.on_disk->root : package_prefix(*plan.release));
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

void choose_python(StackPlan& plan, const EnvironmentFile& file, const KnownReleases& known) {
  const bool needs_conda = !file.packages.conda.empty();
  if (needs_conda && plan.spec.source() == PackageSource::pip) {
    throw BadInput(fmt::format("{} lists conda packages, so it cannot go with source=pip",
                               plan.spec.file.string()));
  }
  if (needs_conda && (plan.on_disk || plan.release->source != PackageSource::conda))
    replace_build(plan, build_like(plan, plan.torch_version(), "", needs_conda, known));
  const std::string named = plan.spec.value("python");
  const std::string python = named.empty() ? file.python : named;
  if (const std::string date = plan.spec.value("date");
      !date.empty() && plan.spec.keys.count("torch") == 0) {
    const std::string own = python.empty() ? python_of(plan) : python;
    const std::string torch =
        own.empty() ? plan.torch_version() : torch_on(date, plan.torch_version(), own);
    if (torch != plan.torch_version())
      return replace_build(plan, build_like(plan, torch, own, needs_conda, known));
  }
  if (python.empty()) return;
  // Conda packages are solved for anew, and only a build for a named Python is sure to keep it.
  if (!needs_conda && plan.is_on_disk() && python_of(plan) == python) return;
  try {
    replace_build(plan, build_like(plan, plan.torch_version(), python, needs_conda, known));
  } catch (const std::runtime_error& error) {
    const std::string cause =
        fmt::format("torch {} is not available for Python {}; for that Python, {}",
                    plan.torch_version(), python, error.what());
    if (!named.empty()) throw CannotMeasure(cause);
    plan.notes.push_back("the file's Python is replaced, because " + cause);
  }
}

void share_python(std::vector<StackPlan>& plans, const KnownReleases& known) {
  const auto is_free = [](const StackPlan& plan) {
    return plan.spec.origin == StackSpec::Origin::release && plan.spec.file.empty() &&
           plan.spec.value("python").empty();
  };
  const auto fixed = std::find_if_not(plans.begin(), plans.end(), is_free);
  for (const auto& python :
       fixed == plans.end() ? pythons_by_nearness() : Strings{python_of(*fixed)}) {
    const auto fits = [&](const StackPlan& plan) {
      return !is_free(plan) ||
             (!python.empty() && compiles_with(Version(plan.torch_version()), Version(python)));
    };
    if (!all_of(plans, fits)) continue;
    try {
      std::vector<StackPlan> shared = plans;
      for (StackPlan& plan : shared) {
        if (!is_free(plan) || python_of(plan) == python) continue;
        StackPlan alike = plan;
        alike.spec.keys["source"] = name_of(plan.source());
        plan.release =
            build_like(alike, plan.torch_version(), python, /*needs_conda=*/false, known);
      }
      plans = shared;
      return;
    } catch (const CannotMeasure&) {
      return;  // with no index, each keeps the build that it has
    } catch (const std::runtime_error&) {
      continue;
    }
  }
}

Strings pythons_by_nearness() {
  constexpr int kOldest = 6;
  constexpr int kMostSteps = 8;
  const int own = std::max(Version(host_python_version()).part(1), 8);
  Strings pythons;
  for (int step = 0; step < kMostSteps; ++step) {
    for (const int minor : {std::max(own - step, kOldest), own + step})
      add_once(pythons, fmt::format("3.{}", minor));
  }
  return pythons;
}

std::optional<fs::path> interpreter_without_torch(const StackSpec& spec) {
  if (spec.origin != StackSpec::Origin::folder)
    return spec.has_no_torch() ? std::nullopt : find_program("python3");
  if (fs::is_directory(spec.folder)) return spec.folder / "bin" / "python";
  return spec.folder;
}

std::optional<StackPlan> plan_without_torch(const StackSpec& spec) {
  StackPlan plan{spec, {}, LibTorch{}};
  const bool is_given_by_path = spec.origin == StackSpec::Origin::folder;
  if (spec.has_no_torch() && !is_given_by_path) return plan;
  const auto program = interpreter_without_torch(spec);
  if (!program || !is_named_python(*program)) return std::nullopt;
  const auto python = probe_interpreter(*program);
  if (!python || !python->torch.empty() || !(is_given_by_path || python->has_other_framework))
    return std::nullopt;
  plan.on_disk->has_cuda = python->has_cuda_packages;
  return plan;
}

}  // namespace perfrepro
