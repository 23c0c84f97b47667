#pragma once

#include "matrix/install/package.hpp"
#include "support/version.hpp"

/// What conda-forge and the wheel indexes offer. Answers are kept for a day, and for longer when
/// the index cannot be reached. Each function throws CannotMeasure if it has no answer at all.
namespace perfrepro {

/// matrix/releases.json: what is known without asking an index. Newer releases need no entry.
struct KnownReleases {
  Strings torch;
  Strings cuda;
  Strings cudnn;
  /// From each torch release on, the CUDA that its wheel on PyPI is built for.
  StringMap wheel_cuda_since;

  static KnownReleases read(const fs::path& file);

  [[nodiscard]] std::string wheel_cuda(const Version& release) const;
};

/// torch.compile refuses the newest Python that a release is built for, so that one is avoided.
bool compiles_with(const Version& torch, const Version& python);

/// One package for each version and CUDA, nightlies and candidates included. `cuda` is empty or the
/// one wanted, which selects the index when PERFREPRO_PIP_INDEX holds `{cuda}`. With `python`, only
/// builds for that release.
Packages offered_torch(PackageSource source, const std::string& cuda, const KnownReleases& known,
                       const std::string& python = "");

/// A wheel whose version has no label, such as +cu118, is listed with the CUDA that
/// matrix/releases.json expects. This puts in the one that the wheel itself names, where the index
/// lets a part of it be read. It does not throw.
Package with_own_cuda(Package wheel);

Packages offered_cudnn(PackageSource source, int cuda_major);

/// The builds of a `micromamba search --json` answer, with MKL preferred as in PyTorch's own
/// wheels.
Packages read_conda_torch(const JsonNode& answer, const std::string& named_python = "");

/// The builds of such an answer that hold cuDNN's libraries. From 9.10 on those are in `libcudnn`,
/// and `cudnn` only depends on it.
Packages read_conda_cudnn(const JsonNode& answer, const std::string& cuda_major);

}  // namespace perfrepro
