#pragma once

#include <string>

#include "support/files.hpp"
#include "support/text.hpp"
#include "support/version.hpp"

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

}  // namespace perfrepro
