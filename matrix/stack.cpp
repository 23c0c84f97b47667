#include "matrix/stack.hpp"

#include <fmt/format.h>

#include "matrix/install/conda.hpp"
#include "matrix/install/package_cache.hpp"

namespace perfrepro {
namespace {

/// The first mapped library with this prefix that does not lie in `folder`.
std::optional<std::string> stray_library(const Strings& libraries, const std::string& prefix,
                                         const fs::path& folder) {
  for (const auto& library : libraries) {
    const fs::path path = library;
    if (starts_with(path.filename().string(), prefix) && path.parent_path() != folder)
      return library;
  }
  return std::nullopt;
}

/// perfrepro_worker/revision.py looks at the imported modules, and reports what it has against
/// them.
std::optional<std::string> python_mismatch(const Stack& stack, const Environment& loaded) {
  const std::string python = lookup(loaded.facts, "python");
  const std::string declared = stack.spec.value("python");
  if (python.empty()) {
    if (declared.empty() && stack.spec.packages().empty()) return std::nullopt;
    return "no Python process of the command reported, so the stack's Python and packages cannot "
           "be checked; it must start Python without -I, -E or -S, and keep what PYTHONPATH holds";
  }
  if (!declared.empty() && !Version(declared).covers(Version(python)))
    return fmt::format("the stack declares python {} but loaded {}", declared, python);
  // LibTorch gives a nightly the number of the release that it leads to.
  const std::string nightly = stack.spec.value("torch");
  if (const Version torch(lookup(loaded.packages, "torch"));
      is_nightly_or_candidate(nightly) && !torch.empty() && !Version(nightly).covers(torch))
    return fmt::format("the stack declares torch {} but loaded {}", nightly, torch.text());
  if (loaded.facts.count("stray_import") > 0) return loaded.facts.at("stray_import");
  if (stack.checkout && lookup(loaded.facts, "git") != stack.checkout->commit())
    return "the process did not confirm that it ran commit " + stack.checkout->commit();
  return std::nullopt;
}

}  // namespace

PackageSource StackPlan::source() const {
  if (release) return release->source;
  return fs::exists(on_disk->root / "conda-meta") ? PackageSource::conda : PackageSource::pip;
}

bool StackPlan::lacks_like_wheels() const {
  return on_disk && !on_disk->is_absent() && is_for_cpu_alone() &&
         environment_variable("PERFREPRO_PIP_INDEX").empty();
}

PackageSource StackPlan::source_of_like_builds() const {
  return lacks_like_wheels() && has_micromamba() ? PackageSource::conda : source();
}

bool StackPlan::is_on_disk() const { return on_disk || is_installed(*release); }

StringMap Stack::environment() const {
  StringMap variables = spec.environment();
  // They play no part on a CPU, so there a process reports CUDA and cuDNN only if they were named.
  if (!device.is_gpu() && spec.wants_gpu()) variables["PERFREPRO_REPORT_CUDA"] = "1";
  if (preloaded_cudnn) {
    // A wheel's RPATH beats LD_LIBRARY_PATH; only a preload replaces its cuDNN.
    const auto own = variables.find("LD_PRELOAD");
    const std::string others =
        own != variables.end() ? own->second : environment_variable("LD_PRELOAD");
    variables["LD_PRELOAD"] = trim(preloaded_cudnn->string() + " " + others);
  }
  return variables;
}

std::optional<std::string> Stack::mismatch(const Environment& loaded) const {
  // One that it does load is the workload's own business, as that of a command may be.
  if (libtorch.is_absent()) return python_mismatch(*this, loaded);
  for (const Fact fact : {Fact::torch, Fact::cuda, Fact::cudnn}) {
    if (loaded.fact(Fact::torch).empty()) break;  // a command need not load it
    const std::string& key = name_of(fact);
    const std::string declared =
        fact == Fact::torch && spec.value(key).empty() ? libtorch.version : spec.value(key);
    // With no GPU a runtime may not tell its release, and a build for the CPU has neither library.
    const bool may_be_unknown =
        !device.is_gpu() && (fact == Fact::cuda || (fact == Fact::cudnn && !libtorch.has_cuda));
    if (declared.empty() || declared == kNoCuda || (may_be_unknown && loaded.fact(fact).empty()))
      continue;
    if (Version(declared)
            .first_parts(fact == Fact::cuda ? 2 : 3)
            .covers(Version(loaded.fact(fact))))
      continue;
    return fmt::format("the stack declares {} {} but loaded {}", key, declared,
                       loaded.fact(fact).empty() ? "none" : loaded.fact(fact));
  }
  for (const char* name : {"libc10.so", "libtorch.so", "libtorch_cpu.so", "libtorch_cuda.so"}) {
    const fs::path own = fs::weakly_canonical(libtorch.root / "lib" / name);
    if (const auto stray = stray_library(loaded.libraries, name, own.parent_path())) {
      return fmt::format("the stack loaded {} in place of {}", *stray, own.string());
    }
  }
  // cuDNN is several libraries, and only the first of them tells its version.
  // Python also opens the wheel's first one by its path, but a preloaded copy takes all its calls.
  for (const auto& library : loaded.libraries) {
    if (!starts_with(fs::path(library).filename().string(), "libcudnn.")) continue;
    if (preloaded_cudnn && library != fs::weakly_canonical(*preloaded_cudnn) &&
        contains(loaded.libraries, fs::weakly_canonical(*preloaded_cudnn)))
      continue;
    if (const auto stray =
            stray_library(loaded.libraries, preloaded_cudnn ? "libcudnn_" : "libcudnn",
                          fs::path(library).parent_path())) {
      return fmt::format("the stack loaded parts of two cuDNNs: {} and {}", library, *stray);
    }
  }
  return python_mismatch(*this, loaded);
}

}  // namespace perfrepro
