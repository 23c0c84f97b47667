#pragma once

#include <string>
#include <vector>

#include "model/stack_text.hpp"

namespace perfrepro {

/// The facts that perfrepro itself records. Those of a file from a later release are kept too.
enum class Fact {
  torch,
  cuda,
  cudnn,
  driver,
  device,
  hardware,
  gpu,
  compute_capability,
  cpu,
  cpu_capability,
  threads,
  blas,
  onednn,
  openmp,
  allocator,
  system,
  /// A digest of the user's own Python files that were loaded.
  code
};

/// Their keys in a result file.
const Strings& names_of(Fact any);

/// What a measuring process had loaded, and where it ran.
struct Environment {
  /// By the name of each Fact, and for Python its version and those of a few packages.
  StringMap facts;
  /// Under a stack's keys, as read back from LibTorch, with `env.NAME` for tuning variables.
  StringMap settings;
  Strings libraries;
  /// The version of every installed Python package, and the sorted names of those that were loaded.
  StringMap packages = {};
  Strings imported = {};

  [[nodiscard]] std::string fact(Fact key) const { return lookup(facts, name_of(key)); }
  std::string& operator[](Fact key) { return facts[name_of(key)]; }
  [[nodiscard]] bool on_gpu() const { return fact(Fact::device) == "cuda"; }

  /// "torch 2.11.0, CUDA 13.0, cuDNN 9.19.0 on NVIDIA H200".
  [[nodiscard]] std::string headline() const;

  /// The versions, and the settings that apply to the device, under a stack's keys.
  [[nodiscard]] StringMap stack_keys() const;

  /// Records this process's variables that are known to change PyTorch's speed.
  void add_tuning_variables();
  /// Sets `hardware` from the processor and the number of threads.
  void name_cpu_hardware();
  void drop_empty_facts();
  /// A Python process sends its packages among its facts. This moves them to their own members.
  void separate_packages();

  /// Takes in another process's view of the same stack: each loads libraries as it needs them.
  void merge(const Environment& other);
};

struct EnvironmentDifference {
  std::string key;
  std::string base;
  std::string candidate;
  /// Neither a version under test nor asked for, so it may be the real cause of a change.
  bool unexpected = false;
  /// It is a package that either side loaded.
  bool is_imported = false;

  /// "numpy" for the key `pkg.numpy`, and empty if it is no package.
  [[nodiscard]] std::string package() const {
    return starts_with(key, kPackagePrefix) ? key.substr(std::string_view(kPackagePrefix).size())
                                            : "";
  }

  /// "cudnn 9.14.0 -> 9.19.0".
  [[nodiscard]] std::string text() const {
    return key + " " + (base.empty() ? "unset" : base) + " -> " +
           (candidate.empty() ? "unset" : candidate);
  }
};

/// `asked` holds the keys that either stack named. Packages come last, the imported ones first.
std::vector<EnvironmentDifference> differences_between(const Environment& base,
                                                       const Environment& candidate,
                                                       const Strings& asked);

}  // namespace perfrepro
