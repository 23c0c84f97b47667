#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "machine/device.hpp"
#include "machine/gpu.hpp"
#include "matrix/git/checkout.hpp"
#include "matrix/git/project_lock.hpp"
#include "matrix/install/release_choice.hpp"
#include "matrix/libtorch.hpp"
#include "matrix/matrix_file.hpp"
#include "model/environment.hpp"

namespace perfrepro {

/// A stack with its device settled, before anything is downloaded.
struct StackPlan {
  StackSpec spec;
  Device device;
  /// Exactly one of these is set.
  std::optional<LibTorch> on_disk = {};
  std::optional<Package> release = {};
  Strings notes = {};
  /// Set if `release` stands in for the user's own LibTorch, which is for another Python or too
  /// new.
  std::optional<LibTorch> replaced = {};

  [[nodiscard]] const std::string& torch_version() const {
    return on_disk ? on_disk->version : release->version;
  }
  /// Empty for a build for the CPU, and for one that does not say.
  [[nodiscard]] const std::string& cuda_version() const {
    return on_disk ? on_disk->cuda : release->cuda;
  }
  /// Where its torch came from, or most likely did.
  [[nodiscard]] PackageSource source() const;
  /// It is the user's own build for the CPU, and the only wheels in reach are PyPI's, with CUDA.
  [[nodiscard]] bool lacks_like_wheels() const;
  /// conda-forge if so, and else its own source.
  [[nodiscard]] PackageSource source_of_like_builds() const;
  [[nodiscard]] bool is_for_cpu_alone() const {
    return on_disk ? !on_disk->has_cuda : release->cuda.empty();
  }
  /// Whether its LibTorch needs no download.
  [[nodiscard]] bool is_on_disk() const;
};

/// A stack that is ready to build against and to run.
struct Stack {
  StackSpec spec;
  Device device;
  LibTorch libtorch;
  std::optional<Package> release = {};
  std::optional<fs::path> preloaded_cudnn = {};
  /// As in StackPlan.
  std::optional<LibTorch> replaced = {};
  /// What `git=` means for one workload. Only the stack of a PythonLaunch has it.
  std::shared_ptr<const Checkout> checkout = {};
  /// It is on the CPU only because there is no GPU of NVIDIA's. A command may use another.
  bool may_use_other_gpus = false;

  /// The variables that its processes get.
  [[nodiscard]] StringMap environment() const;

  /// Why what a process loaded is not this stack, or nothing if it is.
  [[nodiscard]] std::optional<std::string> mismatch(const Environment& loaded) const;
};

/// Whether `current` may be the active Python though that has no torch, or gets one installed.
enum class TorchNeed { required, optional };

/// Turns the text of a STACK into a stack on disk.
class StackResolver {
 public:
  /// With no `device`, a stack runs on the GPU if it can, and else on the CPU.
  StackResolver(const Installation& installation, std::optional<Device> device,
                TorchNeed need = TorchNeed::required);

  /// Makes `plan` accept CUDA stacks that cannot run here, to install or compile them.
  void ignore_gpu() { ignore_gpu_ = true; }

  /// For stacks that are compared with a revision. With a lock, each that names no environment gets
  /// that of its own.
  void follow_revisions(std::optional<ProjectLock> lock) {
    has_revisions_ = true;
    project_lock_ = std::move(lock);
  }
  [[nodiscard]] const std::optional<ProjectLock>& project_lock() const { return project_lock_; }
  /// The stacks that are planned together then get one Python, where one fits all.
  void serve_python() { serves_python_ = true; }
  /// For further stacks beside this one.
  [[nodiscard]] StackResolver beside(const StackPlan& plan) const;

  [[nodiscard]] const Matrix& matrix() const { return matrix_; }
  [[nodiscard]] const KnownReleases& known() const { return known_; }
  [[nodiscard]] const std::optional<Gpu>& gpu() const;

  /// Installs a lock, whose torch is then on disk. Throws CannotRunHere with the reason for
  /// skipping the stack.
  [[nodiscard]] StackPlan plan(const std::string& text) const;

  /// Plans stacks that are to be compared: on one device and, if they name none, from one source.
  [[nodiscard]] std::vector<StackPlan> plan_together(const Strings& texts) const;

  /// Installs what is missing.
  [[nodiscard]] Stack provide(const StackPlan& plan) const;

 private:
  [[nodiscard]] StackPlan plan_on(StackSpec spec, std::optional<Device> device) const;
  [[nodiscard]] StackPlan plan_libtorch(const StackSpec& spec, std::optional<Device> device) const;
  [[nodiscard]] Package default_release(const StackSpec& spec, bool for_cpu) const;
  void require_runnable(const StackSpec& spec) const;
  [[nodiscard]] std::optional<StackPlan> plan_python_alone(const StackSpec& spec,
                                                           std::optional<Device> device) const;
  void choose_device(StackPlan& plan, std::optional<Device> device) const;

  const Installation& installation_;
  Matrix matrix_;
  KnownReleases known_;
  std::optional<Device> device_;
  TorchNeed need_;
  std::optional<ProjectLock> project_lock_;
  bool has_revisions_ = false;
  bool serves_python_ = false;
  bool ignore_gpu_ = false;
  mutable bool asked_driver_ = false;
  mutable std::optional<Gpu> gpu_;
};

}  // namespace perfrepro
