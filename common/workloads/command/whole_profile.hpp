#pragma once

#include "support/files.hpp"

namespace perfrepro {

/// Has every Python process that starts from now on profile its functions. The other side is
/// perfrepro_worker/process_profiles.py.
class WholeProfile {
 public:
  explicit WholeProfile(fs::path folder);

  /// Makes those that are still running write their profiles, and waits for them.
  void finish();

 private:
  fs::path folder_;
};

}  // namespace perfrepro
