#pragma once

#include <cstdint>

#include "support/descriptor.hpp"
#include "support/files.hpp"

namespace perfrepro {

/// What a program tells when it pauses.
struct Pause {
  std::int32_t progress = 0;
  /// The one that it ran on, if the other side is to go on there.
  std::int32_t core = -1;
};

/// Two named pipes in a run's folder, through which its program says that it has paused and is told
/// to go on. perfrepro_worker/timeline/turns.py is the other side.
class TurnPipes {
 public:
  /// Throws CannotMeasure.
  explicit TurnPipes(const fs::path& folder);

  /// Nothing if it has not paused after `seconds`.
  [[nodiscard]] std::optional<Pause> await_pause(double seconds) const;
  void resume(std::int32_t core) const;

 private:
  Descriptor paused_;
  Descriptor resumed_;
};

}  // namespace perfrepro
