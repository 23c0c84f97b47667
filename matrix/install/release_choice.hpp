#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "machine/gpu.hpp"
#include "matrix/install/package_index.hpp"
#include "model/stack_text.hpp"

namespace perfrepro {

/// Whether an installed package is what a stack names; for `current,cudnn=9.14` that is a cuDNN.
bool is_package_of(const StackSpec& spec, const Package& package);

/// Where builds of torch come from.
struct TorchIndexes {
  Packages installed;
  /// The sources that have an installer on this machine, in order of preference.
  std::vector<PackageSource> sources;
  /// Takes a source, and a CUDA or "". May throw CannotMeasure.
  std::function<Packages(PackageSource, const std::string&)> offered;
  KnownReleases known;
  /// Corrects an offered build by its own metadata. That takes a request, so only those that might
  /// be chosen are passed through it.
  std::function<Package(Package)> checked = [](Package package) { return package; };
};

/// With `python`, they hold only builds for that release of Python.
TorchIndexes real_indexes(const KnownReleases& known, const std::string& python = "");

/// The build that a `torch=...` stack means. It downloads nothing but indexes.
///
/// A stack that names no CUDA gets the newest build that fits `gpu`, and failing that one for the
/// CPU. Throws BadInput with the nearest versions if there is no such release, and CannotRunHere if
/// the release exists but no source that this machine reaches has it for that CUDA.
Package choose_release(const StackSpec& spec, const std::optional<Gpu>& gpu,
                       const TorchIndexes& indexes);

}  // namespace perfrepro
