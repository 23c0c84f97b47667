#pragma once

#include "support/descriptor.hpp"
#include "support/files.hpp"

namespace perfrepro {

/// Two named pipes in a run's folder, through which its program says that it has paused and is told
/// to go on. perfrepro_worker/timeline/turns.py is the other side.
class TurnPipes {
 public:
  /// Throws CannotMeasure.
  explicit TurnPipes(const fs::path& folder);

  /// False if it has not paused after `seconds`.
  [[nodiscard]] bool await_pause(double seconds) const;
  void resume() const;

 private:
  Descriptor paused_;
  Descriptor resumed_;
};

}  // namespace perfrepro
