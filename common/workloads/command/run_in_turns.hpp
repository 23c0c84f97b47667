#pragma once

#include "workloads/command/run.hpp"

namespace perfrepro {

/// A run of a command that may share its round with one of the other side.
class RunInTurns {
 public:
  RunInTurns() = default;
  RunInTurns(const RunInTurns&) = delete;
  RunInTurns& operator=(const RunInTurns&) = delete;
  virtual ~RunInTurns() = default;

  /// Lets it run until its turn ends. Its last turn gives its samples. Throws CannotMeasure.
  virtual std::optional<ProcessSamples> take_turn() = 0;
  /// 0 while it starts. Whichever side has less is to go next.
  [[nodiscard]] virtual int progress() const = 0;
};

}  // namespace perfrepro
