#include <fmt/format.h>

#include "matrix/environment_file.hpp"
#include "matrix/install/conda.hpp"
#include "matrix/install/cudnn.hpp"
#include "matrix/install/gpu_fit.hpp"
#include "matrix/install/package_cache.hpp"
#include "matrix/locked_environment.hpp"
#include "matrix/python_choice.hpp"
#include "matrix/stack.hpp"
#include "model/settings.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

void require_declared_versions(const StackSpec& spec, const LibTorch& libtorch) {
  const auto require = [&](const char* key, const Version& declared, const std::string& found) {
    if (declared.empty() || declared.covers(Version(found))) return;
    throw CannotMeasure(fmt::format("the stack declares {} {}, but {} has {}", key, declared.text(),
                                    libtorch.root.string(), found.empty() ? "none" : found));
  };
  if (spec.has_no_torch()) {
    throw CannotMeasure(fmt::format("the stack declares no torch, but {} has {}",
                                    libtorch.root.string(), libtorch.version));
  }
  require("torch", Version(spec.value("torch")).release(), libtorch.version);
  if (!libtorch.has_cuda || !libtorch.cuda.empty()) {
    require("cuda", Version(spec.value("cuda")).first_parts(2), libtorch.cuda);
  }
}

void require_real_cudnn(const std::string& wanted, const KnownReleases& known) {
  const Version version(wanted);
  if (version.empty() || newest_covered(version.first_parts(2), known.cudnn)) return;
  Strings versions = known.cudnn;
  versions += mapped(cudnn_copies_on_machine(), &CudnnCopy::version);
  if (newest_covered(version, versions)) return;
  versions += mapped(installable_cudnn(Version(known.cuda.back()).part(0)), &Package::version);
  if (newest_covered(version, versions)) return;
  throw BadInput(fmt::format("there is no cuDNN {}; the nearest are {}", wanted,
                             join(neighbouring_versions(version, versions), ", ")));
}

std::optional<std::string> why_plan_cannot_run(const StackPlan& plan,
                                               const std::optional<Gpu>& gpu) {
  if (plan.release) return why_package_cannot_run(*plan.release, gpu);
  // PyTorch's wheels bring NVIDIA's along. Any other build may have been made for this very card.
  const Version cuda(plan.cuda_version());
  return fs::exists(plan.on_disk->root.parent_path() / "nvidia" / "cudnn")
             ? why_wheel_cannot_run(Version(plan.torch_version()), cuda, gpu)
             : why_cuda_cannot_run(cuda, gpu);
}

/// It may have been installed for a stack that named no CUDA, or by an earlier perfrepro.
void require_own_cuda(const Package& release) {
  const std::string found = conda_cuda_in(package_prefix(release));
  if (found.empty() || found == release.cuda) return;
  throw CannotMeasure(fmt::format(
      "{0} was installed with CUDA {1}, not {2}; run `perfrepro stacks remove {0}` and try again",
      release.id(), found, release.cuda));
}

}  // namespace

StackResolver::StackResolver(const Installation& installation, std::optional<Device> device,
                             TorchNeed need)
    : installation_(installation),
      matrix_(installation.matrix),
      known_(KnownReleases::read(installation.resources / "matrix" / "releases.json")),
      device_(device),
      need_(need) {}

const std::optional<Gpu>& StackResolver::gpu() const {
  if (!asked_driver_ && (!device_ || device_->is_gpu()))
    gpu_ = find_gpu(device_ ? device_->gpu : 0);
  asked_driver_ = true;
  return gpu_;
}

StackResolver StackResolver::beside(const StackPlan& plan) const {
  StackResolver resolver = *this;
  resolver.project_lock_.reset();
  if (gpu()) resolver.device_ = plan.device;
  return resolver;
}

StackPlan StackResolver::plan(const std::string& text) const {
  return plan_on(matrix_.parse(text), device_);
}

std::vector<StackPlan> StackResolver::plan_together(const Strings& texts) const {
  const auto specs = mapped(texts, [&](const std::string& text) { return matrix_.parse(text); });
  const auto plan_all = [&](std::optional<Device> device, std::optional<PackageSource> source) {
    std::vector<StackPlan> plans;
    for (StackSpec spec : specs) {
      const bool is_release = spec.origin == StackSpec::Origin::release;
      if (is_release && source) spec.keys.emplace("source", name_of(*source));
      plans.push_back(plan_on(spec, device));
    }
    return plans;
  };
  auto plans = plan_all(device_, std::nullopt);
  const auto on_cpu = find_if(plans, [](const auto& plan) { return !plan.device.is_gpu(); });
  Strings notes;
  if (!device_ && on_cpu != plans.end() && gpu()) {
    for (const auto& spec : specs) {
      if (!spec.wants_gpu()) continue;
      throw CannotRunHere(fmt::format(
          "{} runs only on the CPU here, and {} asks for a GPU; --device cpu compares them there",
          on_cpu->spec.text, spec.text));
    }
    notes.push_back(
        fmt::format("{} cannot use this GPU, so all stacks run on the CPU", on_cpu->spec.text));
    plans = plan_all(Device{}, std::nullopt);
  }
  std::vector<PackageSource> sources;
  for (const auto& plan : plans) {
    if (plan.spec.origin == StackSpec::Origin::release) add_once(sources, plan.release->source);
  }
  if (sources.size() == 1) sources.clear();
  for (const auto source : sources) {
    try {
      auto alike = plan_all(plans.front().device, source);
      const auto is_other = [&](const auto& plan) {
        return plan.release && plan.release->source != source;
      };
      if (any_of(alike, is_other)) continue;
      plans = std::move(alike);
      break;
    } catch (const std::runtime_error&) {
      continue;  // this source lacks one of them; the comparison will say what differs
    }
  }
  if (serves_python_ && plans.size() > 1) share_python(plans, known_);
  for (const auto& note : notes) plans.front().notes.push_back(note);
  return plans;
}

/// A file tells of another machine, so its CUDA and its Python are replaced where they are not
/// available.
StackPlan StackResolver::plan_on(StackSpec spec, std::optional<Device> device) const {
  spec.is_work_tree =
      has_revisions_ && spec.origin == StackSpec::Origin::current && spec.value("git").empty();
  if (project_lock_) project_lock_->give_to(spec);
  if (!spec.lock.empty()) spec.folder = provide_locked_environment(spec);
  const EnvironmentFile file =
      spec.file.empty() ? EnvironmentFile{} : read_environment_file(spec.file);
  std::optional<StackPlan> plan = plan_python_alone(spec, device);
  if (plan && !file.packages.conda.empty()) {
    throw BadInput(
        fmt::format("{} lists conda packages, which are installed only beside a torch: "
                    "create that environment, and give its path",
                    spec.file.string()));
  }
  Strings notes = file.notes;
  if (plan) {
    plan->notes.insert(plan->notes.begin(), notes.begin(), notes.end());
    return *plan;
  }
  if (spec.value("cuda").empty() && !file.cuda.empty() && file.cuda != kNoCuda) {
    StackSpec with_cuda = spec;
    with_cuda.keys["cuda"] = file.cuda;
    try {
      if (device && !device->is_gpu()) throw CannotRunHere("the stack runs on the CPU");
      plan = plan_libtorch(with_cuda, device);
    } catch (const std::runtime_error& error) {
      notes.push_back(
          fmt::format("the file's CUDA {} is not available: {}", file.cuda, gist_of(error.what())));
    }
  }
  if (!plan) plan = plan_libtorch(spec, device);
  plan->notes.insert(plan->notes.begin(), notes.begin(), notes.end());
  choose_python(*plan, file, known_);
  return *plan;
}

std::optional<StackPlan> StackResolver::plan_python_alone(const StackSpec& spec,
                                                          std::optional<Device> device) const {
  const bool is_given_by_path = spec.origin == StackSpec::Origin::folder;
  if (is_given_by_path) {
    if (locate_libtorch(spec.folder)) return std::nullopt;
  } else if (!spec.has_no_torch() &&
             (need_ == TorchNeed::required || spec.is_known_good || spec.keys.count("torch") > 0 ||
              locate_current_libtorch(installation_))) {
    return std::nullopt;
  }
  auto plan = plan_without_torch(spec);
  if (!plan) return plan;
  if (spec.wants_gpu() || (spec.keys.count("torch") > 0 && !spec.has_no_torch())) {
    throw CannotMeasure(fmt::format(
        "{} has no torch, so it can declare neither that nor a CUDA or a cuDNN", spec.text));
  }
  const bool asks_for_gpu = device && device->is_gpu();
  if (asks_for_gpu && spec.value("cuda") == kNoCuda)
    throw CannotRunHere("the stack is one for the CPU");
  if (asks_for_gpu && !gpu() && !ignore_gpu_)
    throw CannotRunHere(why_cuda_cannot_run({}, gpu()).value());
  const bool can_use_gpu = plan->on_disk->has_cuda && spec.value("cuda") != kNoCuda && gpu();
  plan->device = device.value_or(can_use_gpu ? Device{0} : Device{});
  return plan;
}

StackPlan StackResolver::plan_libtorch(const StackSpec& spec, std::optional<Device> device) const {
  const bool for_cpu = device ? !device->is_gpu() : spec.value("cuda") == kNoCuda;
  require_real_cudnn(spec.value("cudnn"), known_);
  if (!for_cpu && !ignore_gpu_ && (device || spec.wants_gpu())) require_runnable(spec);

  StackPlan plan{spec, {}};
  if (spec.origin == StackSpec::Origin::folder) {
    plan.on_disk = locate_libtorch(spec.folder);
    if (!plan.on_disk) {
      throw BadInput(
          fmt::format("{} holds no LibTorch: give a LibTorch folder or a Python environment",
                      spec.folder.string()));
    }
  } else if (spec.origin == StackSpec::Origin::current) {
    if (!spec.is_known_good) plan.on_disk = locate_current_libtorch(installation_);
    if (!plan.on_disk) plan.release = default_release(spec, spec.value("cuda") == kNoCuda);
  } else {
    plan.release = choose_release(spec, for_cpu ? std::nullopt : gpu(), real_indexes(known_));
  }
  if (plan.on_disk) require_declared_versions(spec, *plan.on_disk);
  if (!for_cpu) choose_device(plan, device);
  for (const auto& [key, value] : spec.keys) {
    if (setting_applies(key, plan.device.is_gpu()) || ignore_gpu_) continue;
    plan.notes.push_back(fmt::format("{}={} has no effect on the {}", key, value,
                                     plan.device.is_gpu() ? "GPU" : "CPU"));
  }
  return plan;
}

/// Skips early, before even an index is fetched, unless a version may be a slip worth reporting.
void StackResolver::require_runnable(const StackSpec& spec) const {
  if (spec.value("cuda") == kNoCuda) throw CannotRunHere("the stack is one for the CPU");
  for (const auto& [key, versions] :
       {std::pair("torch", known_.torch), std::pair("cuda", known_.cuda)}) {
    const Version version(spec.value(key));
    if (!version.empty() && !newest_covered(version, versions)) return;
  }
  if (const auto reason = why_stack_cannot_run(spec, gpu())) {
    throw CannotRunHere(*reason);
  }
}

void StackResolver::choose_device(StackPlan& plan, std::optional<Device> device) const {
  auto reason = why_plan_cannot_run(plan, gpu());
  if (!reason && plan.is_for_cpu_alone())
    reason = fmt::format("this torch {} is a build for the CPU", plan.torch_version());
  if (!reason) {
    plan.device = device.value_or(Device{0});
  } else if ((device || plan.spec.wants_gpu()) && !ignore_gpu_) {
    throw CannotRunHere(*reason);
  } else if (gpu()) {
    plan.notes.push_back("the GPU is not used: " + *reason);
  } else if (plan.on_disk && fs::exists(plan.on_disk->root / "lib" / "libc10_hip.so")) {
    plan.spec.notes.emplace_back(
        "its torch is for ROCm: a command may use that GPU, but its steps are timed by the host's "
        "clock, and other workloads run on the CPU");
  }
}

Package StackResolver::default_release(const StackSpec& spec, bool for_cpu) const {
  // Asked afresh, so that `current` is one release whichever device a command chooses.
  const auto card = for_cpu ? std::nullopt : find_gpu(0);
  std::vector<StackSpec> candidates;
  for (const auto& name : matrix_.defaults()) {
    StackSpec candidate = matrix_.parse(name);
    if (candidate.wants_gpu() && why_stack_cannot_run(candidate, card)) continue;
    candidates.push_back(std::move(candidate));
  }
  // Builds from two sources differ in their BLAS and OpenMP, so a gate keeps to that of `current`.
  if (const auto own = spec.is_known_good ? locate_current_libtorch(installation_) : std::nullopt) {
    const auto is_alike = [&,
                           source = StackPlan{spec, {}, own}.source()](const StackSpec& candidate) {
      return candidate.source().value_or(source) == source &&
             candidate.wants_gpu() == candidates.front().wants_gpu();
    };
    std::vector<StackSpec> alike = filtered(candidates, is_alike);
    if (!alike.empty()) candidates = alike;
  }
  // One that is installed stays the choice, even when a new installer would allow an earlier one.
  const Packages installed = installed_packages();
  for (const auto& candidate : candidates) {
    if (candidate.wants_gpu() != candidates.front().wants_gpu()) break;
    for (const auto& package : installed) {
      if (is_package_of(candidate, package)) return package;
    }
  }
  std::string failure = "the matrix names no default that suits this machine";
  for (const auto& candidate : candidates) {
    try {
      return choose_release(candidate, card, real_indexes(known_));
    } catch (const std::runtime_error& error) {
      failure = error.what();
    }
  }
  throw CannotMeasure(
      fmt::format("{}: no LibTorch is in Torch_DIR, CMAKE_PREFIX_PATH or the active Python, and "
                  "none could be installed: {}",
                  spec.text, failure));
}

Stack StackResolver::provide(const StackPlan& plan) const {
  std::optional<LibTorch> libtorch = plan.on_disk;
  if (plan.release) {
    if (plan.spec.origin == StackSpec::Origin::current && !plan.spec.is_known_good &&
        !plan.is_on_disk() && !plan.replaced && !plan.release->has_named_python) {
      progress("no LibTorch is in Torch_DIR, CMAKE_PREFIX_PATH or the active Python");
    }
    const bool names_cuda = !Version(plan.spec.value("cuda")).empty();
    install_package(*plan.release, names_cuda ? CudaPin::required : CudaPin::preferred);
    if (names_cuda) require_own_cuda(*plan.release);
    libtorch = locate_libtorch(package_prefix(*plan.release));
    if (!libtorch)
      throw CannotMeasure(plan.release->id() + " holds no LibTorch that perfrepro can use");
    require_declared_versions(plan.spec, *libtorch);
  }
  Stack stack{plan.spec, plan.device, *libtorch, plan.release, {}, plan.replaced};
  stack.may_use_other_gpus = !device_ && !gpu() && plan.spec.value("cuda") != kNoCuda;
  const std::string cudnn = plan.spec.value("cudnn");
  if (cudnn.empty() || !libtorch->has_cuda) return stack;
  stack.preloaded_cudnn = provide_cudnn(*libtorch, cudnn);
  if (stack.preloaded_cudnn &&
      stack.preloaded_cudnn->string().find_first_of(" :") != std::string::npos) {
    throw CannotMeasure(
        fmt::format("{} cannot be preloaded, because its path holds a space or a colon",
                    stack.preloaded_cudnn->string()));
  }
  return stack;
}

}  // namespace perfrepro
