#pragma once

#include <string>

#include "matrix/stack.hpp"

/// What lies between two versions of one thing. None of these installs anything.
namespace perfrepro {

struct Axis {
  /// From the good side to the bad one, with neither end. They may run backwards in time.
  Strings versions;
  /// Those of them that exist but are not available, with the reason.
  StringMap unavailable = {};
  /// What trying one takes, in words.
  std::string cost = {};
};

/// Nightlies and candidates count if both ends are nightlies, or if no release lies between the
/// two. `cuda` is the stack's key, and may be empty.
Axis torch_axis(const std::string& good, const std::string& bad, PackageSource source,
                const std::string& cuda, const KnownReleases& known);

Axis cudnn_axis(const std::string& good, const std::string& bad, int cuda_major,
                const KnownReleases& known);

Axis python_axis(const std::string& good, const std::string& bad);

/// The releases that pip's indexes have for that release of Python.
Axis package_axis(const std::string& name, const std::string& good, const std::string& bad,
                  const std::string& python);

/// By first parents. An empty end is the work tree, which follows HEAD. Throws CannotMeasure.
Axis commit_axis(const fs::path& work_tree, const std::string& good, const std::string& bad);

}  // namespace perfrepro
